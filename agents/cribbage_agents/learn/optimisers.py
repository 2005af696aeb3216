"""The optimisers, and their state as the plain arrays that a checkpoint holds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from pytorch_optimizer import SOAP

from cribbage_agents.neural.torch_state import to_arrays
from cribbage_env.kernel.state import Array

_BETAS = (0.9, 0.99)


def new_optimiser(
    name: str, parameters: Sequence[torch.nn.Parameter], weight_decay: float
) -> torch.optim.Optimizer:
    if name == "soap":
        return SOAP(parameters, betas=_BETAS, weight_decay=weight_decay, precondition_frequency=20)
    return torch.optim.AdamW(parameters, betas=_BETAS, weight_decay=weight_decay, fused=True)


def _tensors(tree: Any, prefix: str = "") -> Iterator[tuple[str, torch.Tensor]]:
    """The tensors in nested dicts and lists, named by their paths."""
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if isinstance(value, dict | list):
            yield from _tensors(value, f"{prefix}{key}.")
        elif isinstance(value, torch.Tensor):
            yield f"{prefix}{key}", value


def optimiser_arrays(optimiser: torch.optim.Optimizer) -> dict[str, Array]:
    arrays = to_arrays(dict(_tensors(optimiser.state_dict()["state"])))
    if "step" in optimiser.param_groups[0]:  # SOAP counts its steps there.
        arrays["step"] = np.array(optimiser.param_groups[0]["step"])
    return arrays


def restore_optimiser(optimiser: torch.optim.Optimizer, arrays: Mapping[str, Array]) -> None:
    """An optimiser makes its state at its first step, so take one that moves nothing."""
    group, stepped = optimiser.param_groups[0], {name.partition(".")[0] for name in arrays}
    for index, parameter in enumerate(group["params"]):
        parameter.grad = torch.zeros_like(parameter) if str(index) in stepped else None
    group["lr"] = 0.0
    optimiser.step()
    for name, tensor in _tensors(optimiser.state_dict()["state"]):
        if tensor.shape != arrays[name].shape:
            raise ValueError(f"the optimiser's {name} has the wrong shape")
        tensor.copy_(torch.tensor(arrays[name]))
    if "step" in group:
        group["step"] = int(arrays.get("step", 0))
