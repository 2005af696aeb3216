"""Thousands of games a call."""

import functools
import os
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from cribbage_env import position, spaces, starts
from cribbage_env.errors import IllegalMove, switch, whole_number
from cribbage_env.kernel import batch
from cribbage_env.kernel.batch import Step
from cribbage_env.kernel.state import GAME, NOBODY, Array, Games
from cribbage_env.moves import action_refusal
from cribbage_env.notation import Cards
from cribbage_env.rules import Rules, as_rules
from cribbage_env.slots import MAX_GAMES, Slots

_GAMES_PER_THREAD = 128  # With fewer, waking a thread costs more than it saves.

# numba's threads may serve one caller at a time, and do not survive a fork.
_THREADS_FREE = threading.Lock()
_OWNER = os.getpid()


@functools.cache
def _launch_threads() -> None:
    """Launching sets OpenMP's thread count, which is torch's too, for the thread that does it."""
    with ThreadPoolExecutor(1) as spare:
        spare.submit(numba.get_num_threads).result()


class BatchEnv:
    """Many games with the observations, actions and rewards of the PettingZoo environment.

    A game that ends is followed by the next in the same step. Each game draws its scores from
    `start_scores`: a range for every side, or rows of scores. With `skip_forced`, a seat that
    has just one legal card plays it without being asked. With `copy=False`, every call returns
    the same arrays, and overwrites them.
    """

    def __init__(
        self,
        games: int,
        rules: Rules | str | None = None,
        seed: int | None = None,
        *,
        players: int | None = None,
        reward: str = "win",
        task: str = "game",
        ranks: Cards | None = None,
        start_scores: position.StartScores | None = None,
        skip_forced: bool = False,
        threads: int | None = None,
        copy: bool = True,
    ) -> None:
        self._size = whole_number("games", games, 1, MAX_GAMES)
        self.rules = as_rules(rules, players)
        self.observation_space = spaces.observation_space(self.rules)
        self.action_space = spaces.action_space(self.rules)
        self.state_space = spaces.state_space(self.rules)
        self._slots = Slots(self._size, self.rules, reward, task, ranks, skip_forced, start_scores)
        cores = numba.config.NUMBA_NUM_THREADS
        threads = cores if threads is None else whole_number("threads", threads, 1, 1024)
        self._parts = min(threads, cores, self._size // _GAMES_PER_THREAD)
        self._allowed = np.zeros((self._size, 2), np.int64)
        self._reused = None if switch("copy", copy) else self._new_step()
        self._seeded = seed is not None
        self._slots.rewind(seed, np.arange(self._size))

    def __len__(self) -> int:
        return self._size

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """Start a game in every slot. `options` set the first deal of each, as in `env.reset`.

        `scores` may also have a row for each slot, or `games` may list a `Game` for each.
        """
        slots = self._slots
        blanks, resumed = starts.from_options(slots, options or {})
        if seed is not None or not self._seeded:  # Copies made before now must deal differently.
            slots.rewind(seed, np.arange(self._size))
            self._seeded = True
        slots.numbers += batch.NEXT_GAME
        start_scores = position.start_scores_with(slots.start_scores, options)
        games, rows = np.zeros(self._size, GAME), np.arange(self._size)
        batch.start_rows(games, rows, blanks, start_scores, slots.seeds, slots.numbers)
        if resumed is not None:
            resumed["noise"] = games["noise"]  # Copies of one game get different random actions.
        slots.games = games if resumed is None else resumed
        step = self._reused or self._new_step()
        batch.show_all(slots.games, self._allowed, step)
        return step

    def step(self, actions: ArrayLike) -> Step:
        """Take one action in each game. If any is illegal, no game moves."""
        slots = self._slots
        games, given = slots.started(), slots.whole_numbers(actions)
        as_compiled = given.dtype == np.int64 and given.flags.carray
        chosen = given if as_compiled else given.astype(np.int64)
        step = self._reused or self._new_step()
        next_games = (slots.numbers, slots.blank, slots.start_scores, slots.seeds[0])
        settings = (*next_games, slots.reward, slots.skip_forced, self._allowed)
        arguments = (games, chosen, settings, tuple(step))
        if self._parts > 1 and os.getpid() == _OWNER and _THREADS_FREE.acquire(blocking=False):
            try:
                _launch_threads()
                i = batch.step_in_parts(*arguments, self._parts)
            finally:
                _THREADS_FREE.release()
        else:
            i = batch.step_all(*arguments)
        if i != NOBODY:
            raise IllegalMove(f"game {i}: {action_refusal(games[i], int(given[i]))}")
        return step

    def state(self) -> Array:
        """The `state()` of every game, with all the cards."""
        states = np.empty((self._size, *self.state_space.shape), np.uint8)
        batch.write_states(self._slots.started(), states)
        return states

    def random_actions(self) -> Array:
        """A uniformly random legal action for each game, decided by the seed."""
        actions = np.empty(self._size, np.int64)
        batch.write_random_actions(self._slots.started(), actions)
        return actions

    def _new_step(self) -> Step:
        size, rules = self._size, self.rules
        return Step(
            observation=np.empty((size, self._slots.observation_size), np.uint8),
            action_mask=np.empty((size, self._slots.action_count), np.int8),
            seat=np.empty(size, np.int64),
            rewards=np.empty((size, rules.players), np.float32),
            terminated=np.empty(size, np.bool_),
            scores=np.empty((size, rules.sides), np.int16),
        )


def positions_of(env: BatchEnv) -> Games:
    """The kernel's records of the games in progress. They are the environment's own, not copies."""
    return env._slots.started()
