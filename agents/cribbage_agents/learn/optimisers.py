"""The optimisers, and their state as the plain arrays that a checkpoint holds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from pytorch_optimizer import SOAP

from cribbage_agents.util import nested_state
from cribbage_env.kernel.state import Array

_BETAS = (0.9, 0.99)
_STEPS_BETWEEN_BASES = 20


def _moved(matrices: Any, device: torch.device) -> Any:
    """SOAP has a matrix for each dimension of a parameter, or an empty list where it needs none."""
    # Contiguous, as they are when read from a checkpoint: the layout decides a product's last bits.
    return [matrix.to(device).contiguous() if len(matrix) else [] for matrix in matrices]


class Soap(SOAP):
    """SOAP that finds its bases on the CPU, since `mps` lacks those decompositions and float64."""

    def get_orthogonal_matrix(self, mat: Any) -> Any:  # type: ignore[override]
        bases = super().get_orthogonal_matrix(_moved(mat, torch.device("cpu")))
        return _moved(bases, self._device())

    def get_orthogonal_matrix_qr(self, state: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        on_cpu = {name: _moved(state[name], torch.device("cpu")) for name in ("GG", "Q")}
        on_cpu["exp_avg_sq"] = state["exp_avg_sq"].cpu()
        bases = super().get_orthogonal_matrix_qr(on_cpu, *args, **kwargs)
        state["exp_avg_sq"] = on_cpu["exp_avg_sq"].to(self._device())  # It has been put in order.
        return _moved(bases, self._device())

    def _device(self) -> torch.device:
        return self.param_groups[0]["params"][0].device


def new_optimiser(
    name: str, parameters: Sequence[torch.nn.Parameter], weight_decay: float
) -> torch.optim.Optimizer:
    if name == "soap":
        return Soap(
            parameters,
            betas=_BETAS,
            weight_decay=weight_decay,
            precondition_frequency=_STEPS_BETWEEN_BASES,
        )
    return torch.optim.AdamW(parameters, betas=_BETAS, weight_decay=weight_decay, fused=True)


def optimiser_arrays(optimiser: torch.optim.Optimizer) -> dict[str, Array]:
    """What it has learned. Its settings come from the config, and are not stored."""
    arrays = nested_state.flatten(optimiser.state_dict()["state"])
    if "step" in optimiser.param_groups[0]:  # SOAP counts its steps there.
        arrays["step"] = np.array(optimiser.param_groups[0]["step"])
    return arrays


def restore_optimiser(optimiser: torch.optim.Optimizer, arrays: Mapping[str, Array]) -> None:
    state_dict = optimiser.state_dict()
    state_dict["state"] = nested_state.unflatten(arrays) if arrays else {}
    if "step" in arrays:
        state_dict["param_groups"][0]["step"] = int(arrays["step"])
    optimiser.load_state_dict(state_dict)
    # Neither `load_state_dict` nor the fused update checks any shape.
    for parameter in optimiser.param_groups[0]["params"]:
        state = optimiser.state.get(parameter)
        if state and not state["exp_avg"].shape == state["exp_avg_sq"].shape == parameter.shape:
            raise ValueError("the optimiser's state has the wrong shape")
