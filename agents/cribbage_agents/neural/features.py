"""A batch of decisions as a network's input, and the writers that fill it in.

Every writer takes the place to write at and returns the next free one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import RANKS, of_rank, only, rank_of, without_lowest
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import Array


class Features(NamedTuple):
    """A batch of decisions. Each has its moves first and padding after."""

    context: Array  # [decision, feature]
    moves: Array  # [decision, move, feature]
    prior: Array  # [decision, move]: a heuristic value in points. Networks learn the residual.
    cards: Array  # [decision, move], and no cards for padding.


Forward = Callable[[Features], Array]  # A network's output, as [decision, move].


@inlined
def scalar(out: Array, at: int, value: float) -> int:
    out[at] = value
    return at + 1


@inlined
def one_hot(out: Array, at: int, choice: int, choices: int) -> int:
    if choice >= 0:
        out[at + min(choice, choices - 1)] = 1
    return at + choices


@compiled
def two_hot(out: Array, at: int, value: int, knots: Array) -> int:
    """Share a 1 between the two knots on either side of the value, by how near each is."""
    upper = 1
    while upper < len(knots) - 1 and knots[upper] < value:
        upper += 1
    share = min(max((value - knots[upper - 1]) / (knots[upper] - knots[upper - 1]), 0.0), 1.0)
    out[at + upper - 1] = 1 - share
    out[at + upper] = share
    return at + len(knots)


@compiled
def rank_counts(out: Array, at: int, cards: int) -> int:
    while cards:
        out[at + rank_of(lowest(cards))] += 1
        cards = without_lowest(cards)
    return at + RANKS


@compiled
def hand_ranks(out: Array, at: int, cards: int) -> int:
    """Ranks, and apart from them the ranks held twice."""
    firsts, rest = 0, cards
    while rest:
        firsts |= only(lowest(rest))
        rest &= ~of_rank(rank_of(lowest(rest)))
    return rank_counts(out, rank_counts(out, at, firsts), cards & ~firsts)


def blank_features(decisions: int, moves: int, context_width: int, move_width: int) -> Features:
    return Features(
        np.zeros((decisions, context_width), np.float32),
        np.zeros((decisions, moves, move_width), np.float32),
        np.zeros((decisions, moves), np.float32),
        np.zeros((decisions, moves), np.int64),
    )
