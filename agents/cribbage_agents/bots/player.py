"""The one interface through which the arena and the trainer see every kind of bot."""

import abc

import numpy as np

from cribbage_agents.baselines.choose import BASELINES, baseline_moves
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DISCARD, PLAY, Array, Games
from cribbage_env.kernel.turns import true_count

NOT_COMPILED = -1


@compiled
def _count_correctly(games: Games, rows: Array, points: Array) -> None:
    for i in range(len(rows)):
        points[i] = true_count(games[rows[i]], games[rows[i]]["claims"])


class Player(abc.ABC):
    baselines: tuple[int, int] = (NOT_COMPILED, NOT_COMPILED)
    """The baselines that make its discards and its plays, which compiled loops call directly."""

    outside: bool = False
    """It is another program, and may be slow."""

    @abc.abstractmethod
    def decide(self, games: Games, rows: Array) -> Array:
        """The cards to move in each of these games, which are all in one phase."""

    def claim(self, games: Games, rows: Array) -> Array:
        """The points to claim in each of these games, under muggins. By default, the true count."""
        points = np.empty(len(rows), np.int64)
        _count_correctly(games, rows, points)
        return points

    def idle_nanoseconds(self) -> int:
        """How long this thread has spent in `decide` on things other than the bot's thinking."""
        return 0

    def close(self) -> None:  # noqa: B027
        """Release whatever it has started."""


class Baseline(Player):
    def __init__(self, name: str) -> None:
        self.baselines = (BASELINES.index(name),) * 2

    def decide(self, games: Games, rows: Array) -> Array:
        moves = np.empty(len(rows), np.int64)
        baseline_moves(self.baselines[0], games, rows, moves)
        return moves


class Composite(Player):
    """One bot's discards and another's pegging and claims."""

    def __init__(self, discard: Player, pegging: Player) -> None:
        self._parts = {DISCARD: discard, PLAY: pegging}
        self.baselines = (discard.baselines[DISCARD], pegging.baselines[PLAY])
        self.outside = discard.outside or pegging.outside

    def decide(self, games: Games, rows: Array) -> Array:
        return self._parts[int(games[rows[0]]["phase"])].decide(games, rows)

    def claim(self, games: Games, rows: Array) -> Array:
        return self._parts[PLAY].claim(games, rows)

    def idle_nanoseconds(self) -> int:
        return sum(part.idle_nanoseconds() for part in self._parts.values())

    def close(self) -> None:
        for part in self._parts.values():
            part.close()
