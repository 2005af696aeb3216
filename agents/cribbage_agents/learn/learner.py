"""What the training loop needs from a learner."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Protocol, TypeVar

import numpy as np
import torch

from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn.config import Config
from cribbage_agents.learn.counting import CountingEnv, PlayCounter
from cribbage_agents.util.processes import ProcessGroup
from cribbage_env.batch import BatchEnv
from cribbage_env.kernel.state import Array

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class LearnerContext:
    """All that a learner is built from."""

    config: Config
    device: torch.device
    ranks: ProcessGroup  # torchrun's processes, not the ranks of cards.
    pool: Executor
    opponents: Sequence[Policy | None]  # None is the agent itself.
    start_from: Weights | None
    resumed: bool
    played: PlayCounter  # The learner adds what it plays outside a `batch_env`.

    def batch_env(self, games: int, **options: Any) -> BatchEnv:
        """The game that the run is to learn."""
        config = self.config
        own: dict[str, Any] = {"rules": config.rules, "task": config.task, "reward": config.reward}
        own["ranks"] = config.ranks or None
        return CountingEnv(self.played, games, **own | options)

    def start_torch(self, work: Callable[..., T], *args: object) -> Callable[[], T]:
        """Start work that calls torch. Returns a function that waits for its result.

        Off the CPU it is done by the thread that waits, since not every back end allows others.
        """
        if self.device.type == "cpu":
            return self.pool.submit(work, *args).result
        return functools.partial(work, *args)

    def opponent(self, shard: int) -> Policy | None:
        """The opponents take the shards in turn, which are counted from the start of the run."""
        return self.opponents[shard % len(self.opponents)]

    def random(self, *address: int) -> np.random.Generator:
        """This rank's generator for one piece of work, so none has state to save."""
        return np.random.default_rng([self.config.seed, self.ranks.rank, *address])

    def seed(self, *address: int) -> int:
        """A seed for the cards of one piece of work."""
        return int(self.random(*address).integers(2**63))


class Learner(Protocol):
    def prepare(self) -> None:
        """Compute what the agent has without learning, so that step 0 shows it as it starts."""

    def improve(self, step: int, progress: float) -> dict[str, float]:
        """Learn for a second or so, with `progress` from 0 to 1. Returns metrics to log.

        Any `deals` or `decisions` among them stand in for the step's count in `played`. Under
        torchrun, every rank must make the same number of optimiser updates.
        """

    def weights(self) -> Weights:
        """The agent as it stands."""

    def state(self) -> dict[str, Array]:
        """All that `restore` needs to carry on exactly."""

    def restore(self, state: Mapping[str, Array]) -> None: ...
