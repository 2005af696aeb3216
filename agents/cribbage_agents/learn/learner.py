"""What the training loop needs from a learner."""

import dataclasses
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Protocol

import numpy as np
import torch

from cribbage_agents.agent.weights import Weights
from cribbage_agents.bots.player import Player
from cribbage_agents.learn.config import Config
from cribbage_agents.processes import Ranks
from cribbage_env.kernel.state import Array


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
        """Learn for a second or so, with `progress` from 0 to 1. Returns metrics to log.

        They include `deals`, the number played. Under torchrun, every rank must make the same
        number of optimiser updates.
        """

    def weights(self) -> Weights:
        """The agent as it stands."""

    def state(self) -> dict[str, Array]:
        """All that `restore` needs to carry on exactly."""

    def restore(self, state: Mapping[str, Array]) -> None: ...
