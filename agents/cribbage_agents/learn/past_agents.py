"""The pool of a learner's past selves, against which it plays some of its self-play."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn.config import Section
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.util import tensor_files
from cribbage_env.kernel.state import Array


class PoolSettings(Section):
    pool_size: int = Field(8, ge=1, le=256)
    pool_every: int = Field(50, ge=1)
    pool_shards: int = Field(0, ge=0, le=256)


class PastAgents:
    def __init__(self, context: LearnerContext, settings: PoolSettings) -> None:
        self._context = context
        self._settings = settings
        self._tensors: list[dict[str, Array]] = []  # Of each agent, the oldest first.

    def opponents(
        self, step: int, shards: int, now: Weights, random: np.random.Generator
    ) -> list[Policy | None]:
        """Each shard's opponent in this step, where None is the agent itself.

        Call it once a step. `now` is the agent as it would play from the pool, and joins if due.
        """
        settings = self._settings
        opponents = [self._context.opponent(step * shards + shard) for shard in range(shards)]
        if not settings.pool_shards:
            return opponents
        if step % settings.pool_every == 0:
            self._tensors = [*self._tensors, now.tensors][-settings.pool_size :]
        drawn = self._tensors[random.integers(len(self._tensors))]
        past_agent = dataclasses.replace(now, tensors=drawn).policy()
        for shard, opponent in enumerate(opponents[: settings.pool_shards]):
            if opponent is None:
                opponents[shard] = past_agent
        return opponents

    def state(self) -> dict[str, Array]:
        state: dict[str, Array] = {}
        for place, tensors in enumerate(self._tensors):
            state |= tensor_files.prefixed(f"pool.{place}", tensors)
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        places = range(self._settings.pool_size)
        stored = [tensor_files.under(f"pool.{place}", state) for place in places]
        self._tensors = [tensors for tensors in stored if tensors]
