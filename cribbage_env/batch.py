"""Thousands of games a call."""

import os
import threading
from collections.abc import Mapping
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from cribbage_env import position, spaces
from cribbage_env.errors import CribbageError, IllegalMove, choose, switch, whole_number
from cribbage_env.kernel import batch, outcome
from cribbage_env.kernel.batch import Step
from cribbage_env.kernel.state import NOBODY, Array, Games
from cribbage_env.moves import action_refusal
from cribbage_env.rules import Rules, as_rules

MAX_GAMES = 2**22
_GAMES_PER_THREAD = 128  # With fewer, waking a thread costs more than it saves.

# numba's threads may serve one caller at a time, and do not survive a fork.
_THREADS_FREE = threading.Lock()
_OWNER = os.getpid()


class BatchEnv:
    """Many games with the observations, actions and rewards of the PettingZoo environment.

    A game that ends is followed by the next in the same step. With `skip_forced`, a seat that
    has just one legal card plays it without being asked.
    """

    def __init__(
        self,
        games: int,
        rules: Rules | str | None = None,
        seed: int | None = None,
        *,
        reward: str = "win",
        task: str = "game",
        skip_forced: bool = False,
        threads: int | None = None,
    ) -> None:
        self._size = whole_number("games", games, 1, MAX_GAMES)
        self.rules = as_rules(rules)
        self.observation_space = spaces.observation_space(self.rules)
        self.action_space = spaces.action_space(self.rules)
        self.state_space = spaces.state_space(self.rules)
        self._reward = choose("reward", reward, outcome.REWARDS)
        self._task = task
        self._skip_forced = switch("skip_forced", skip_forced)
        self._threads = None if threads is None else whole_number("threads", threads, 1, 1024)
        self._seed = position.kernel_seed(seed)
        self._blank = position.blank(self.rules, task)
        self._games: Games | None = None
        self._numbers = np.arange(self._size, dtype=np.int64)
        self._observation_size, self._action_count = spaces.sizes(self.rules)

    def __len__(self) -> int:
        return self._size

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start a game in every slot. `options` set the first deal of each, as in `env.reset`."""
        blank = position.blank_from_options(self.rules, self._task, options or {})
        if seed is not None:
            self._seed = position.kernel_seed(seed)
            self._numbers = np.arange(self._size, dtype=np.int64)
        elif self._games is not None:
            self._numbers += batch.NEXT_GAME
        self._games = blank.repeat(self._size)
        step = self._new_step()
        batch.start_numbered(self._games, self._seed, self._numbers, step)
        return step

    def step(self, actions: ArrayLike) -> Step:
        """Take one action in each game. If any is illegal, no game moves."""
        games = self._started()
        chosen = self._checked(games, actions)
        step = self._new_step()
        settings = (self._numbers, self._blank, self._seed, self._reward, self._skip_forced)
        cores = numba.config.NUMBA_NUM_THREADS
        parts = min(self._threads or cores, cores, self._size // _GAMES_PER_THREAD)
        if parts > 1 and os.getpid() == _OWNER and _THREADS_FREE.acquire(blocking=False):
            try:
                batch.step_in_parts(games, *settings, chosen, *step, parts)
            finally:
                _THREADS_FREE.release()
        else:
            batch.step_range(games, *settings, chosen, step, 0, self._size)
        return step

    def state(self) -> Array:
        """The `state()` of every game, with all the cards."""
        states = np.empty((self._size, *self.state_space.shape), np.uint8)
        batch.write_states(self._started(), states)
        return states

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game, decided by the seed."""
        actions = np.empty(self._size, np.int64)
        batch.write_random_actions(self._started(), actions)
        return actions

    def _started(self) -> Games:
        if self._games is None:
            raise CribbageError("call reset() before using the environment")
        return self._games

    def _checked(self, games: Games, actions: ArrayLike) -> Array:
        given = np.asarray(actions)
        if given.shape != (self._size,) or given.dtype.kind not in "iu":
            raise IllegalMove(
                f"actions must be {self._size} whole numbers, one for each game, "
                f"not {given.dtype} of shape {given.shape}"
            )
        chosen = given.astype(np.int64)
        if (i := batch.first_illegal(games, chosen)) != NOBODY:
            raise IllegalMove(f"game {i}: {action_refusal(games[i], int(given[i]))}")
        return chosen

    def _new_step(self) -> Step:
        size, rules = self._size, self.rules
        return Step(
            observation=np.empty((size, self._observation_size), np.uint8),
            action_mask=np.empty((size, self._action_count), np.int8),
            seat=np.empty(size, np.int64),
            rewards=np.zeros((size, rules.players), np.float32),
            terminated=np.zeros(size, np.bool_),
            scores=np.empty((size, rules.sides), np.int16),
        )
