"""What an agent believes of the other hand near the end, where the scores decide what is kept.

A seat that needs 2 keeps cards to peg with, and one that needs 10 keeps cards to show.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import may_hold, need
from cribbage_agents.rank_game.hands import (
    ALL_HANDS,
    FITTING,
    ORDERS,
    RANKS_IN,
    SHOW_POINTS,
    WITH_RANK,
)
from cribbage_agents.search.lookahead_ending import NONE, Points
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import KEPT, RANKS, of_rank, rank_of, without_lowest
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.show import MAX_SHOW
from cribbage_env.kernel.simd import LANES, load, store, zeros
from cribbage_env.kernel.state import Array, Record

# A table is fitted at each of these needs, and serves the needs that are nearest to it.
KEEPERS_NEEDS = np.array([1, 2, 3, 4, 6, 8, 10, 13, 17, 26])
RIVALS_NEEDS = np.array([1, 3, 6, 12, 24])
# [the keeper's need, its rival's, whether it deals, hand]: as `LookaheadTables.kept`.
SHAPE = (len(KEEPERS_NEEDS), len(RIVALS_NEEDS), 2, ALL_HANDS)


def _hidden_hands() -> tuple[Array, Array]:
    """By cards held and hand: its ranks, padded with `NONE`, and how many like each precede it."""
    is_held = np.arange(KEPT) < np.arange(KEPT + 1)[:, None, None]
    ranks = np.where(is_held, RANKS_IN, NONE).astype(np.uint8)
    repeats = np.tril(ranks[..., None] == ranks[..., None, :], -1).sum(axis=-1)
    return ranks, np.where(is_held, repeats, 0).astype(np.float32)


_RANKS, _REPEATS = _hidden_hands()
_PER_ORDER = (1 / ORDERS).astype(np.float32)
_SHOW_POINTS = np.ascontiguousarray(SHOW_POINTS.T, np.uint8)  # [starter, hand]


class Belief(NamedTuple):
    """About the other seat."""

    show: Array  # [points]: the chance that its hand has them.
    held: Array  # [points, rank]: that chance, times how many of the rank it then still holds.
    copies: Array  # [rank]: how many unseen cards fit its gos. That of `NONE` stays 1.


def new_belief() -> Belief:
    return Belief(
        show=np.zeros(MAX_SHOW + 1, np.float32),
        held=np.zeros((MAX_SHOW + 1, LANES), np.float32),
        copies=np.ones(RANKS + 1, np.float32),
    )


@inlined
def needs_when_dealt(g: Record) -> Points:
    """For the seat in turn."""
    ours = need(g, 0)
    theirs = need(g, 1)
    for event in range(g["logged"]):
        if g["log_seat"][event] == g["turn"]:
            ours += g["log_points"][event]
        else:
            theirs += g["log_points"][event]
    return Points(ours, theirs)


@inlined
def _nearest(needs: Array, wanted: int) -> int:
    at = 0
    while at + 1 < len(needs) and needs[at + 1] - wanted < wanted - needs[at]:
        at += 1
    return at


@inlined
def other_seats_table(g: Record) -> tuple[int, int]:
    """The first two indexes of the table for the other seat's hands."""
    needs = needs_when_dealt(g)
    return _nearest(KEEPERS_NEEDS, needs.theirs), _nearest(RIVALS_NEEDS, needs.ours)


@inlined
def _with_shown(held: int, hand: int, shown: int) -> int:
    """The number of the four cards that a seat kept."""
    for cards in range(held, KEPT):
        hand = int(WITH_RANK[cards, rank_of(lowest(shown)), hand])
        shown = without_lowest(shown)
    return hand


@compiled
def write_belief(g: Record, kept: Array, belief: Belief) -> None:
    """From the unseen cards and the other seat's table."""
    other = 1 - g["turn"]
    held = size(g["hand"][other])
    shown = g["kept"][other] & g["played"]
    preference = kept[int(other == g["dealer"])]
    show_points = _SHOW_POINTS[rank_of(g["starter"])]
    ranks = _RANKS[held]
    repeats = _REPEATS[held]
    pool = may_hold(g, other)
    for rank in range(RANKS):
        belief.copies[rank] = size(pool & of_rank(rank))
    for points in range(len(belief.show)):
        belief.show[points] = 0
        store(zeros(), belief.held[points], 0)

    total = 0.0
    for hand in range(FITTING[held, 0]):
        whole = np.uint64(
            _with_shown(held, hand, shown)
        )  # Unsigned, it needs no check for wrapping.
        weight = preference[whole] * _PER_ORDER[held, hand]
        for place in range(KEPT):
            weight *= belief.copies[ranks[hand, place]] - repeats[hand, place]
        points = show_points[whole]
        belief.show[points] += weight
        for place in range(KEPT):
            belief.held[points, ranks[hand, place]] += weight
        total += weight

    for points in range(len(belief.show)):
        belief.show[points] /= total
        store(load(belief.held[points], 0) * (1 / total), belief.held[points], 0)
