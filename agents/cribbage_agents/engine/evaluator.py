"""`Evaluator`, the one interface of everything that says what a seat's moves are worth.

A `Policy` answers "what would you play?". An `Evaluator` answers "what is each move worth, and how
sure is that?".
"""

import abc
import dataclasses
import enum
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cribbage_env.kernel.state import Array, Games


class Position(NamedTuple):
    """A decision. One that was typed in may leave out things that its seat would know."""

    game: Games  # An array of one game, as compiled code takes it.
    knows_discards: bool = True
    knows_starter: bool = True
    suitless: int = 0  # Cards whose suits were made up.
    tens: int = 0  # Cards that were typed as x.


class Measure(enum.Enum):
    """A way to count what a move is worth to the side that makes it."""

    WIN_CHANCE = enum.auto()
    MATCH_POINTS = enum.auto()  # Those won less those lost.
    SKUNK_CHANCE = enum.auto()
    SKUNKED_CHANCE = enum.auto()
    POINTS = enum.auto()  # For a play, the net pegging from here. A discard adds hand and crib.
    PEGGED = enum.auto()
    CONCEDED = enum.auto()
    HAND = enum.auto()
    CRIB = enum.auto()  # Below zero when it is another side's.
    OWN_SCALE = enum.auto()  # Roughly in points, and only good for comparing the moves.


class Estimate(NamedTuple):
    """One measure of every move. A margin is half the width of a 95% interval."""

    means: Array  # [move]
    margins: Array  # [move]
    gap_margins: Array  # [move, move]: of the difference, from which shared luck has cancelled.

    @classmethod
    def with_margin(cls, means: Array, margin: float) -> "Estimate":
        """One margin for every mean and gap. It is infinite if the error is not known."""
        gap_margins = np.full((len(means), len(means)), margin)
        np.fill_diagonal(gap_margins, 0.0)
        return cls(means, np.full(len(means), margin), gap_margins)


class Range(NamedTuple):
    """What a seat probably still holds."""

    held: int  # How many cards.
    chances: Array  # [hand of so many ranks]


class Replies(NamedTuple):
    """What follows each play. A reply is the next seat's rank, or last of all no card."""

    chances: Array  # [move, reply]
    means: Mapping[Measure, Array]  # [move, reply]


class Convergence(NamedTuple):
    iterations: int
    exploitability: float


@dataclasses.dataclass(frozen=True)
class MoveValues:
    """What an evaluator found. Each gives the first three fields, and such others as it can."""

    method: str
    moves: Array  # The seat's distinct moves, each as a set of cards.
    estimates: Mapping[Measure, Estimate]
    ranges: Mapping[int, Range] = dataclasses.field(default_factory=dict)  # By other seat.
    replies: Replies | None = None
    spreads: Mapping[Measure, Array] = dataclasses.field(default_factory=dict)  # [move, points]
    mix: Array | None = None  # [move]: how often a solved strategy makes it.
    convergence: Convergence | None = None
    sampled: bool = False  # From a sample of deals, so that other deals would give other means.
    note: str = ""


class Evaluator(abc.ABC):
    @abc.abstractmethod
    def applies(self, position: Position) -> bool:
        """Whether it can value this position."""

    @abc.abstractmethod
    def evaluate(self, position: Position) -> MoveValues:
        """Value each distinct move of the seat in turn, from that seat's view alone."""
