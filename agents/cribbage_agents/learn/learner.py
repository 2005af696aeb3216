"""What the training loop needs from a learner, and the optimiser step that learners share."""

import dataclasses
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Protocol

import numpy as np
import torch
from torch import nn

from cribbage_agents import tensor_files
from cribbage_agents.agent.weights import Weights
from cribbage_agents.bots.player import Player
from cribbage_agents.learn.config import Config
from cribbage_agents.learn.tensors import optimiser_arrays, restore_optimiser, to_arrays, to_tensors
from cribbage_agents.processes import Ranks
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import Array

_WARM_UP = 0.01


@dataclasses.dataclass(frozen=True)
class Setting:
    """All that a learner is built from."""

    config: Config
    device: torch.device
    ranks: Ranks
    pool: Executor
    opponent: Player | None
    start_from: Weights | None

    def random(self, *address: int) -> np.random.Generator:
        """This rank's generator for one piece of work, so none has state to save."""
        return np.random.default_rng([self.config.seed, self.ranks.rank, *address])


class Learner(Protocol):
    def improve(self, step: int, progress: float) -> dict[str, float]:
        """Learn for a second or so, with `progress` from 0 to 1. Returns metrics to log."""

    def weights(self) -> Weights:
        """The agent as it stands."""

    def state(self) -> dict[str, Array]:
        """All that `restore` needs to carry on exactly."""

    def restore(self, state: Mapping[str, Array]) -> None: ...


class Optimised:
    """A network with its optimiser. Under torchrun, gradients are averaged over the ranks."""

    def __init__(self, network: nn.Module, setting: Setting, weight_decay: float = 0.0) -> None:
        self.network = network.to(setting.device)
        self._parameters = list(network.parameters())
        self._optimiser = torch.optim.AdamW(
            self._parameters, betas=(0.9, 0.99), weight_decay=weight_decay, fused=True
        )
        # A group of its own, because networks train side by side on threads.
        self._group = torch.distributed.new_group() if setting.ranks.size > 1 else None

    def anneal(self, learning_rate: float, progress: float) -> None:
        warm = min(0.1 + progress / _WARM_UP, 1.0)
        self._optimiser.param_groups[0]["lr"] = learning_rate * warm * (1 - progress)

    def descend(self, loss: torch.Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        if self._group is not None:
            gradients = [p.grad for p in self._parameters if p.grad is not None]
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            torch.distributed.all_reduce(flat, group=self._group)
            flat /= self._group.size()
            for gradient, mean in zip(
                gradients, flat.split([g.numel() for g in gradients]), strict=True
            ):
                gradient.copy_(mean.view_as(gradient))
        self._optimiser.step()

    def arrays(self) -> dict[str, Array]:
        return to_arrays(self.network.state_dict())

    def start_from(self, arrays: Mapping[str, Array]) -> None:
        try:
            self.network.load_state_dict(to_tensors(arrays))
        except RuntimeError:
            raise CribbageError(
                "the stored networks are not of the kind and size in the config"
            ) from None

    def state(self) -> dict[str, Array]:
        optimiser = tensor_files.prefixed("optimiser", optimiser_arrays(self._optimiser))
        return tensor_files.prefixed("network", self.arrays()) | optimiser

    def restore(self, state: Mapping[str, Array]) -> None:
        self.start_from(tensor_files.under("network", state))
        restore_optimiser(self._optimiser, tensor_files.under("optimiser", state))


def fast_precision(device: torch.device) -> torch.autocast:
    """bfloat16 products on a CPU that has the instructions: they are about four times as fast."""
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=device.type == "cpu" and native)
