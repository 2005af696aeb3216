"""Between torch's modules and the plain arrays that files hold."""

from collections.abc import Mapping

import torch
from torch import nn

from cribbage_agents.neural.features import Features, Forward
from cribbage_agents.util import plugins
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import Array


def to_arrays(tensors: Mapping[str, torch.Tensor]) -> dict[str, Array]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def to_tensors(arrays: Mapping[str, Array]) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def torch_forward(name: str, module: nn.Module, arrays: Mapping[str, Array]) -> Forward:
    """Play with a network that has no compiled twin."""
    module.load_state_dict(to_tensors(arrays))
    module.eval()

    @torch.no_grad()
    def forward(features: Features) -> Array:
        with plugins.blamed("network", name):
            inputs = torch.from_numpy(features.context), torch.from_numpy(features.moves)
            values = module(*inputs).numpy()
        if values.shape != features.cards.shape:
            raise CribbageError(
                f"network {name!r} gave scores of shape {values.shape}, not {features.cards.shape}"
            )
        return values

    return forward
