"""A user's learner: a batched policy that can also improve itself and save its state."""

import itertools
import random
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from cribbage_agents.agent.weights import Weights
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.util import nested_state, plugins, user_code
from cribbage_env.batch import BatchEnv
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import Array
from cribbage_env.position import read_ranks

_METHODS = ("improve", "probabilities", "state_dict", "load_state_dict")
_BUILD, _STEP, _CARDS = range(3)  # Streams of random numbers.


def _own_tag(tag: str) -> str:
    """The clocks and the step are the run's to fill in."""
    return f"learner/{tag}" if tag in ("step", "seconds", "cpu_seconds") else tag


class OutsideLearner:
    def __init__(self, context: LearnerContext) -> None:
        self._context = context
        self._name = context.config.learner_name
        if any(context.opponents) or context.ranks.size > 1:
            raise CribbageError(
                "an outside learner plays its own games in one process, so it takes no opponent "
                "and does not run under torchrun"
            )
        self._settings = context.config.learner.model_dump(mode="json", exclude={"name"})
        self._code_digest = user_code.digest(self._name)
        self._class = plugins.load_class("learner", self._name)
        self._seed(_BUILD)
        with plugins.blamed("learner", self._name):
            self._learner = self._class(**self._settings)
        if missing := [method for method in _METHODS if not hasattr(self._learner, method)]:
            raise CribbageError(f"learner {self._name!r} has no method {' or '.join(missing)}")

    def _seed(self, *address: int) -> None:
        """So that a resumed run goes on exactly, with no generator's state to save."""
        seed = int(self._context.random(*address).integers(2**32))
        for seeder in (random.seed, np.random.seed, torch.manual_seed):
            seeder(seed)

    def prepare(self) -> None:
        """It starts with nothing but its first weights."""

    def improve(self, step: int, progress: float) -> dict[str, float]:
        context = self._context
        made = itertools.count()

        def make_env(games: int, **options: Any) -> BatchEnv:
            seed = context.seed(_CARDS, step, next(made))
            return context.batch_env(games, **{"seed": seed} | options)

        self._seed(_STEP, step)
        with plugins.blamed("learner", self._name), self._class.imports.by_default():
            metrics = self._learner.improve(make_env, progress) or {}
            return {_own_tag(str(tag)): float(value) for tag, value in metrics.items()}

    def weights(self) -> Weights:
        config = self._context.config
        return Weights(
            rules=config.rules,
            task=config.task,
            reward=config.reward,
            encoding="",
            network="",
            hidden={},
            tensors=self.state(),
            learner=self._name,
            settings=self._settings,
            classes={self._name: self._class},
            code_digests={"learner": self._code_digest},
            ranks=read_ranks(config.ranks or None),
        )

    def state(self) -> dict[str, Array]:
        with plugins.blamed("learner", self._name), self._class.imports.by_default():
            return nested_state.flatten(self._learner.state_dict())

    def restore(self, state: Mapping[str, Array]) -> None:
        with plugins.blamed("learner", self._name), self._class.imports.by_default():
            self._learner.load_state_dict(nested_state.unflatten(state))
