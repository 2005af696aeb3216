"""What every batched environment is made of: slots that each play one game after another."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cribbage_env import position, spaces
from cribbage_env.errors import CribbageError, IllegalMove, choose, switch
from cribbage_env.kernel import outcome
from cribbage_env.kernel.batch import NEXT_GAME
from cribbage_env.kernel.state import Array, Games
from cribbage_env.notation import Cards
from cribbage_env.rules import Rules

MAX_GAMES = 2**22


class Slots:
    """The checked settings, the games in progress, and the seed and number of each."""

    def __init__(
        self,
        size: int,
        rules: Rules,
        reward: str,
        task: str,
        ranks: Cards | None,
        skip_forced: bool,
        start_scores: position.StartScores | None,
    ) -> None:
        self.size, self.rules, self._task, self._ranks = size, rules, task, ranks
        self.reward = choose("reward", reward, outcome.REWARDS)
        self.skip_forced = switch("skip_forced", skip_forced)
        self.blank = position.blank(rules, task, ranks=ranks)
        self.start_scores = position.read_start_scores(rules, task, start_scores)
        self.observation_size, self.action_count = spaces.sizes(rules)
        self.games: Games | None = None
        self.seeds = np.zeros(size, np.int64)
        self.numbers = np.zeros(size, np.int64)

    def rewind(self, seed: int | None, rows: Array) -> None:
        """Make the seed's first game the next one in these slots."""
        self.seeds[rows] = position.kernel_seed(seed)
        self.numbers[rows] = rows - NEXT_GAME  # Each start moves on by one game.

    def blank_with(self, options: Mapping[str, Any]) -> Games:
        return position.blank_from_options(self.rules, self._task, self._ranks, options)

    def started(self) -> Games:
        if self.games is None:
            raise CribbageError("call reset() before using the environment")
        return self.games

    def whole_numbers(self, actions: ArrayLike) -> Array:
        """The actions as an array, if there is one for each game."""
        given = np.asarray(actions)
        if given.shape != (self.size,) or given.dtype.kind not in "iu":
            raise IllegalMove(
                f"actions must be {self.size} whole numbers, one for each game, "
                f"not {given.dtype} of shape {given.shape}"
            )
        return given
