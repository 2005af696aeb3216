"""The moves of a position, in which cards without suits can make two discards the same."""

import numpy as np

from cribbage_agents.engine.evaluator import Position
from cribbage_agents.engine.moves import distinct_moves
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import DECK, in_first_suits, rank_of
from cribbage_env.kernel.state import DISCARD, Array


def _identity(position: Position, cards: int) -> tuple[int, int]:
    """Two moves are the same if this is: their cards that have suits, and the others' ranks."""
    discarding = position.game[0]["phase"] == DISCARD
    suitless = position.suitless if discarding else DECK
    return cards & ~suitless, in_first_suits(cards & suitless)


def choices(position: Position) -> Array:
    """The moves that the seat in turn can tell apart."""
    first_of_each: dict[tuple[int, int], int] = {}
    for move in distinct_moves(position.game[0]).tolist():
        first_of_each.setdefault(_identity(position, move), move)
    return np.array(list(first_of_each.values()))


def place_of(position: Position, moves: Array, cards: int) -> int:
    """Which of the moves these cards amount to."""
    identities = [_identity(position, move) for move in moves.tolist()]
    return identities.index(_identity(position, cards))


def ranks_of(plays: Array) -> Array:
    return np.array([rank_of(lowest(card)) for card in plays.tolist()])
