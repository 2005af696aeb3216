"""The luck of the deal and of the cut, in chances of winning.

Each term is a frozen guess at the position's worth after a chance event, less that guess's exact
mean over the event. So luck averages zero whoever plays, and a poor guess costs only precision.
"""

import dataclasses
import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import CRIB_OF_ONE, CRIB_OF_TWO
from cribbage_agents.engine.board_fit import fit_board_values
from cribbage_agents.engine.board_values import (
    after_deal,
    deal_points,
    lookup,
    needs,
)
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_env import position
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import DECK, KEPT, NO_CARD, RANKS, SUITS, of_rank, rank_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.show import RANK_POINTS, flush_points, rank_index, rank_indexes, rank_sets
from cribbage_env.kernel.state import MAX_SIDES, Array, Record, after, side_after, side_of
from cribbage_env.kernel.turns import heels_points
from cribbage_env.rules import Rules

_SEED = -1
# Any table leaves luck a mean of zero, so that of three sides, which is slow to fit, may be short.
_LONGEST_FOR_THREE = 121
_DEALS = {2: 1024, 3: 64}  # By sides. Enough for a guess, and quick to fit.
_PEGGINGS = {2: 128, 3: 12}
_REACH = 2  # Points each way over which the board's slope is taken.

# The show table with eight starters' ranks to a word, so that one addition serves them all.
_PACKED = np.pad(RANK_POINTS, ((0, 0), (0, 16 - RANKS))).view("<i8").astype(np.int64)
_EVERY_BYTE = 0x0101010101010101


class Luck(NamedTuple):
    """Sides are numbered from the dealer's, and tables are indexed as the board's are."""

    hand: Array  # [owns the crib, rank_index]: a dealt hand's points above the average hand's.
    board: Array
    shown: Array  # The board with the show counted and the pegging to come; need 0 is at 1.
    lasts: Array  # [side, need]: the chance that the side does not peg out.


def _hand_quality(rules: Rules) -> Array:
    hands = rank_sets(rules.hand_size)
    counts = (hands[:, :, None] == np.arange(RANKS)).sum(axis=1)
    ways = np.array([math.comb(SUITS, n) for n in range(rules.hand_size + 1)])[counts].prod(axis=1)
    best = np.full((2, len(hands)), -np.inf)
    signs = np.array([[-1 / (rules.sides - 1)], [1]])
    shows, cribs = RANK_POINTS.mean(axis=1), (CRIB_OF_ONE.mean(-1), CRIB_OF_TWO.mean(-1))
    for kept in itertools.combinations(range(rules.hand_size), KEPT):
        thrown = np.delete(hands, kept, axis=1).T
        shown = shows[rank_indexes(hands[:, kept])]
        best = np.maximum(best, shown + signs * cribs[len(thrown) - 1][tuple(thrown)])
    return best - np.average(best, axis=1, weights=ways, keepdims=True)


@compiled
def _average_pegging(board: Array, pegged: Array, shown: Array) -> None:
    sides = board.shape[3]
    for i, j, k in np.ndindex(shown.shape[0], shown.shape[1], shown.shape[2]):
        for points in pegged:
            first, second, third = i - points[0], j - points[1], k - points[2] if sides == 3 else 1
            # The pone counts first, and the dealer last.
            winner = 1 if second <= 0 else 2 if third <= 0 else 0 if first <= 0 else -1
            for side in range(sides):
                value = after_deal(board, first, second, third, side)
                shown[i, j, k, side] += (value if winner < 0 else 1.0 * (side == winner)) / len(
                    pegged
                )


@functools.lru_cache(maxsize=4)
def frozen_luck(rules: Rules) -> Luck:
    """The tables for these rules, fitted to fixed deals between `greedy` players."""
    blank = position.blank(rules, dealer=0)
    games = play_deals(blank, Baseline("greedy"), _DEALS[rules.sides], _SEED)
    length = rules.target if rules.sides == 2 else min(rules.target, _LONGEST_FOR_THREE)
    board = fit_board_values(
        dataclasses.replace(rules, target=length), WIN, deal_points(games)
    ).value
    pegged = games["scores"].astype(np.int64)
    shown = np.zeros([n + (n > 1) for n in board.shape[:3]] + [rules.sides], np.float32)
    _average_pegging(board, pegged[: _PEGGINGS[rules.sides]], shown)
    lasts = (pegged.T[:, :, None] < np.arange(32)).mean(axis=1)
    return Luck(_hand_quality(rules), board, shown, lasts)


@inlined
def _show_matters(luck: Luck, first: int, second: int, third: int) -> float:
    last = luck.lasts.shape[1] - 1
    lasts = luck.lasts[0, min(first, last)] * luck.lasts[1, min(second, last)]
    return lasts * luck.lasts[2, min(third, last)]


@inlined
def _credit(g: Record, dealer: float, pone: float, out: Array) -> None:
    """Share out luck, which sums to zero. With two sides, `pone` makes no difference."""
    out[side_of(g, g["dealer"])] += dealer
    out[side_after(g, g["dealer"], 1)] += pone
    out[side_after(g, g["dealer"], g["sides"] - 1)] -= dealer + pone


@inlined
def add_deal_luck(g: Record, luck: Luck, out: Array) -> None:
    """Add each side's luck in the hands just dealt."""
    a, b, c = needs(g)
    dealer = pone = 0.0
    for steps in range(g["players"]):
        side, board = side_of(g, steps), luck.board
        points = luck.hand[int(side == 0), rank_index(g["hand"][after(g, g["dealer"], steps)])]
        x, y, z = _REACH * (side == 0), _REACH * (side == 1), _REACH * (side == 2)
        dealer += points * (
            lookup(board, a - x, b - y, c - z, 0) - lookup(board, a + x, b + y, c + z, 0)
        )
        if g["sides"] == MAX_SIDES:
            pone += points * (
                lookup(board, a - x, b - y, c - z, 1) - lookup(board, a + x, b + y, c + z, 1)
            )
    scale = _show_matters(luck, a, b, c) / (2 * _REACH)
    _credit(g, scale * dealer, scale * pone, out)


@inlined
def _shows(g: Record, side: int) -> tuple[int, int]:
    """What a side shows, as a byte for each rank of starter. Suits count only for a flush."""
    low = high = 0
    for steps in range(side, g["players"] + (side == 0), g["sides"]):
        crib = steps == g["players"]
        cards = g["crib"] if crib else g["kept"][after(g, g["dealer"], steps)]
        flush = flush_points(cards, NO_CARD, crib) * _EVERY_BYTE if g["flushes"] else 0
        row = rank_index(cards)
        low, high = low + _PACKED[row, 0] + flush, high + _PACKED[row, 1] + flush
    return low, high


@inlined
def _with_rank(shows: tuple[int, int], rank: int) -> int:
    return int(shows[rank // 8] >> (8 * (rank % 8))) & 0xFF


@inlined
def add_cut_luck(g: Record, luck: Luck, opening: Array, out: Array) -> None:
    """Add each side's luck in the starter. `opening` has the needs from before the cut."""
    starters = DECK & ~g["crib"]
    for seat in range(g["players"]):
        starters &= ~g["kept"][seat]
    three = g["sides"] == MAX_SIDES
    first, second, third = _shows(g, 0), _shows(g, 1), _shows(g, 2) if three else (0, 0)
    dealer = pone = 0.0
    for rank in range(RANKS):
        heels = heels_points(g, rank * SUITS)
        a = opening[0] + 1 - _with_rank(first, rank) - heels
        b = opening[1] + 1 - _with_rank(second, rank)
        excess = size(starters) * (rank == rank_of(g["starter"])) - size(starters & of_rank(rank))
        if three:
            c = opening[2] + 1 - _with_rank(third, rank)
            dealer += excess * lookup(luck.shown, a, b, c, 0)
            pone += excess * lookup(luck.shown, a, b, c, 1)
        else:
            dealer += excess * lookup(luck.shown, a, b, 1, 0)
    scale = _show_matters(luck, opening[0], opening[1], opening[2]) / size(starters)
    _credit(g, scale * dealer, scale * pone, out)
