"""The luck of the deal and of the cut, in chances of winning.

Each term is a frozen guess at the position's worth after a chance event, less that guess's exact
mean over the event. So luck averages zero whoever plays, and a poor guess costs only precision.
"""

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
from cribbage_env.kernel.state import MAX_SIDES, NOBODY, Array, Record, after, side_after, side_of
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
    """A hand is worth the show and the crib of its best discard, by ranks alone."""
    hands = rank_sets(rules.hand_size)
    mean_show = RANK_POINTS.mean(axis=1)
    mean_crib = (CRIB_OF_ONE if rules.hand_size == KEPT + 1 else CRIB_OF_TWO).mean(axis=-1)
    crib_share = np.array([[-1 / (rules.sides - 1)], [1]])  # As pone, and as dealer.
    best = np.full((2, len(hands)), -np.inf)
    for kept in itertools.combinations(range(rules.hand_size), KEPT):
        thrown = np.delete(hands, kept, axis=1)
        show = mean_show[rank_indexes(hands[:, kept])]
        crib = mean_crib[tuple(thrown.T)]
        best = np.maximum(best, show + crib_share * crib)

    held_of_each_rank = (hands[:, :, None] == np.arange(RANKS)).sum(axis=1)
    ways_to_hold = np.array([math.comb(SUITS, held) for held in range(rules.hand_size + 1)])
    ways_to_deal = ways_to_hold[held_of_each_rank].prod(axis=1)
    return best - np.average(best, axis=1, weights=ways_to_deal, keepdims=True)


@inlined
def _first_out(dealer_needs: int, pone_needs: int, third_needs: int) -> int:
    """The side that has won, counted from the dealer's, who is the last to count."""
    if pone_needs <= 0:
        return 1
    if third_needs <= 0:
        return 2
    if dealer_needs <= 0:
        return 0
    return NOBODY


@compiled
def _average_pegging(board: Array, pegged: Array, shown: Array) -> None:
    """Fill `shown` with the board's mean value after each of these peggings."""
    sides = board.shape[3]
    for i, j, k in np.ndindex(shown.shape[0], shown.shape[1], shown.shape[2]):
        for points in pegged:
            dealer_needs = i - points[0]
            pone_needs = j - points[1]
            third_needs = k - points[2] if sides == MAX_SIDES else 1
            winner = _first_out(dealer_needs, pone_needs, third_needs)
            for side in range(sides):
                if winner == NOBODY:
                    value = after_deal(board, dealer_needs, pone_needs, third_needs, side)
                else:
                    value = 1.0 if side == winner else 0.0
                shown[i, j, k, side] += value / len(pegged)


@functools.lru_cache(maxsize=4)
def frozen_luck(rules: Rules) -> Luck:
    """The tables for these rules, fitted to fixed deals between `greedy` players."""
    blank = position.blank(rules, dealer=0)
    games = play_deals(blank, Baseline("greedy"), _DEALS[rules.sides], _SEED)
    board = fit_board_values(rules, WIN, deal_points(games)).value
    pegged = games["scores"].astype(np.int64)
    # Each side that plays gets one more row, for a need of 0.
    lengths = [length + 1 if length > 1 else 1 for length in board.shape[:MAX_SIDES]]
    shown = np.zeros([*lengths, rules.sides], np.float32)
    _average_pegging(board, pegged[: _PEGGINGS[rules.sides]], shown)
    lasts = (pegged.T[:, :, None] < np.arange(32)).mean(axis=1)
    return Luck(_hand_quality(rules), board, shown, lasts)


@inlined
def _show_matters(luck: Luck, dealer_needs: int, pone_needs: int, third_needs: int) -> float:
    """The chance that nobody pegs out."""
    last = luck.lasts.shape[1] - 1
    chance = luck.lasts[0, min(dealer_needs, last)]
    chance *= luck.lasts[1, min(pone_needs, last)]
    return chance * luck.lasts[2, min(third_needs, last)]


@inlined
def _credit(g: Record, dealer: float, pone: float, out: Array) -> None:
    """Share out luck, which sums to zero. With two sides, `pone` makes no difference."""
    out[side_of(g, g["dealer"])] += dealer
    out[side_after(g, g["dealer"], 1)] += pone
    out[side_after(g, g["dealer"], g["sides"] - 1)] -= dealer + pone


@inlined
def _rise(board: Array, need: tuple[int, int, int], scorer: int, side: int) -> float:
    """A side's chance with the scorer _REACH points further on, less that with it so far back."""
    x = _REACH if scorer == 0 else 0
    y = _REACH if scorer == 1 else 0
    z = _REACH if scorer == 2 else 0
    ahead = lookup(board, need[0] - x, need[1] - y, need[2] - z, side)
    behind = lookup(board, need[0] + x, need[1] + y, need[2] + z, side)
    return ahead - behind


@inlined
def add_deal_luck(g: Record, luck: Luck, out: Array) -> None:
    """Add each side's luck in the hands just dealt."""
    need = needs(g)
    dealer = pone = 0.0
    for steps in range(g["players"]):
        side = side_of(g, steps)
        owns_the_crib = int(side == 0)
        hand = g["hand"][after(g, g["dealer"], steps)]
        points = luck.hand[owns_the_crib, rank_index(hand)]
        dealer += points * _rise(luck.board, need, side, 0)
        if g["sides"] == MAX_SIDES:
            pone += points * _rise(luck.board, need, side, 1)
    scale = _show_matters(luck, need[0], need[1], need[2]) / (2 * _REACH)
    _credit(g, scale * dealer, scale * pone, out)


@inlined
def _add_show(g: Record, shows: tuple[int, int], cards: int, crib: bool) -> tuple[int, int]:
    flush = flush_points(cards, NO_CARD, crib) * _EVERY_BYTE if g["flushes"] else 0
    row = rank_index(cards)
    return shows[0] + _PACKED[row, 0] + flush, shows[1] + _PACKED[row, 1] + flush


@inlined
def _shows(g: Record, side: int) -> tuple[int, int]:
    """What a side shows, as a byte for each rank of starter. Suits count only for a flush."""
    shows = (0, 0)
    for steps in range(side, g["players"], g["sides"]):
        shows = _add_show(g, shows, g["kept"][after(g, g["dealer"], steps)], False)
    if side == 0:
        shows = _add_show(g, shows, g["crib"], True)
    return shows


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
    dealer_shows = _shows(g, 0)
    pone_shows = _shows(g, 1)
    third_shows = _shows(g, 2) if three else (0, 0)
    dealer = pone = 0.0
    for rank in range(RANKS):
        # The rank that was cut, less the mean over all that could be, times the number of those.
        weight = -size(starters & of_rank(rank))
        if rank == rank_of(g["starter"]):
            weight += size(starters)
        heels = heels_points(g, rank * SUITS)
        dealer_row = opening[0] + 1 - _with_rank(dealer_shows, rank) - heels
        pone_row = opening[1] + 1 - _with_rank(pone_shows, rank)
        if three:
            third_row = opening[2] + 1 - _with_rank(third_shows, rank)
            dealer += weight * lookup(luck.shown, dealer_row, pone_row, third_row, 0)
            pone += weight * lookup(luck.shown, dealer_row, pone_row, third_row, 1)
        else:
            dealer += weight * lookup(luck.shown, dealer_row, pone_row, 1, 0)
    scale = _show_matters(luck, opening[0], opening[1], opening[2]) / size(starters)
    _credit(g, scale * dealer, scale * pone, out)
