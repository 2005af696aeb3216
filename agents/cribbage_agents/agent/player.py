"""A pair of networks at the table."""

from collections.abc import Callable, Sequence

import numpy as np

from cribbage_agents.agent.sight import Sight
from cribbage_agents.bots.player import Player
from cribbage_env.kernel.state import Array, Games

Look = Callable[[Games, Array, int, bool], Sight]
Scorer = Callable[[Sight], Array]

_AT_ONCE = 256  # Decisions whose features fit in a core's cache.


class Agent(Player):
    """Takes the move whose prior plus learned correction is highest."""

    def __init__(self, look: Look, scorers: Sequence[Scorer], aware: bool) -> None:
        self._look = look
        self.scorers = scorers  # One for each phase.
        self._aware = aware

    def weigh(self, games: Games, rows: Array) -> tuple[Sight, Array]:
        """The decisions in these games, and the value of each move."""
        phase = int(games[rows[0]]["phase"])
        sight = self._look(games, rows, phase, self._aware)
        return sight, np.where(sight.cards != 0, sight.prior + self.scorers[phase](sight), -np.inf)

    def decide(self, games: Games, rows: Array) -> Array:
        moves = np.empty(len(rows), np.int64)
        for first in range(0, len(rows), _AT_ONCE):
            sight, values = self.weigh(games, rows[first : first + _AT_ONCE])
            moves[first : first + _AT_ONCE] = sight.cards[np.arange(len(values)), values.argmax(1)]
        return moves
