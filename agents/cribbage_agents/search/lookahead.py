"""Expectimax over the last cards of a two-player play, for the `replies` encoding.

Once the other seat holds two cards or fewer, each hand that it may hold is played out after each
move, and the show is counted. That is a few hundred endings for one decision, so they are played
on bare ranks and not on the kernel's records, and no house rule changes their gos.
"""

import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import RANK_SET, own_show, to_go
from cribbage_agents.rank_game import book
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import MAX_COUNT, RANKS, of_rank, rank_of, value_of, without_lowest
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import (
    EMPTY_PILE,
    count_points,
    laid_on,
    pair_points,
    peg_points,
    under_top,
)
from cribbage_env.kernel.show import RANK_POINTS
from cribbage_env.kernel.state import Array, Record

NONE = RANKS  # In place of a rank: no card, or no reply.
POINT_WEIGHT = 2e-4  # Beside the table's values. It settles their ties.
_GREED = 1.5  # The log odds by which the other seat prefers a card, for each point that it pegs.
_NEGLIGIBLE = 5e-4  # A hand that is less likely is not played out.

Ranks = tuple[int, int]  # A seat's last cards, in the order that it would play them.
Points = tuple[int, int]  # Ours, and theirs.


class LookaheadTables(NamedTuple):
    """What the lookahead knows. lookahead_fit.py fits them, and a weights file keeps them."""

    kept: Array  # [deals, set of four ranks]: how much likelier it is to be kept than drawn.
    value: Array  # [dealer's need, pone's need]: the dealer's, when only the crib is left to count.
    slope: Array  # Likewise: about what a point is worth.
    book: Array  # book.py's, or `NO_BOOK`.


class Scratch(NamedTuple):
    chance: Array  # [rank, rank]: that the other seat holds these two, in this order.
    show: Array  # [rank, rank]: its hand's points if so.
    by_rank: Array  # [2, rank]: the unseen cards, and how much it would like to play one.


def new_scratch() -> Scratch:
    pairs = (RANKS + 1, RANKS + 1)
    return Scratch(np.zeros(pairs), np.zeros(pairs, np.int64), np.zeros((2, RANKS + 1)))


@inlined
def applies(g: Record) -> bool:
    return size(g["hand"][1 - g["turn"]]) <= 2 and size(g["hand"][g["turn"]]) <= 3


@inlined
def _lowest_rank(cards: int) -> int:
    return rank_of(lowest(cards)) if cards else NONE


@inlined
def _fits(rank: int, count: int) -> bool:
    return rank != NONE and count + value_of(rank) <= MAX_COUNT


@inlined
def _choose(ranks: Ranks, count: int) -> tuple[int, Ranks]:
    """The first that fits, and what is left."""
    if _fits(ranks[0], count):
        return ranks[0], (ranks[1], NONE)
    return (ranks[1], (ranks[0], NONE)) if _fits(ranks[1], count) else (NONE, ranks)


@inlined
def _peg_points(pile: int, count: int, rank: int, ordered: bool) -> int:
    """Most of the last cards fall on piles too short for a run, which is slow to look for."""
    if under_top(pile):
        return peg_points(pile, count, rank, ordered)
    return count_points(count + value_of(rank)) + pair_points(pile, rank)


@inlined
def play_out(
    pile: int, count: int, we_played: bool, ours: Ranks, theirs: Ranks, needs: Points, ordered: bool
) -> Points:
    """What each seat pegs from here, until the cards run out or one of them has pegged out."""
    we = they = 0
    while we < needs[0] and they < needs[1]:
        our_rank, our_rest = _choose(ours, count)
        their_rank, their_rest = _choose(theirs, count)
        if our_rank == NONE and their_rank == NONE:
            go = int(0 < count < MAX_COUNT)
            we, they = we + go * we_played, they + go * (not we_played)
            if ours[0] == NONE and theirs[0] == NONE:
                break
            pile, count = EMPTY_PILE, 0
            continue
        we_played = their_rank == NONE or (our_rank != NONE and not we_played)
        rank = our_rank if we_played else their_rank
        points = _peg_points(pile, count, rank, ordered)
        pile, count = laid_on(pile, rank), count + value_of(rank)
        if we_played:
            we, ours = we + points, our_rest
        else:
            they, theirs = they + points, their_rest
    return we, they


@inlined
def _value(table: Array, dealing: bool, needs: Points, shows: Points, pegged: Points) -> float:
    """Ours, after this pegging and the two hands. The pone's is counted first."""
    dealer, pone = (0, 1) if dealing else (1, 0)
    dealer_need, pone_need = needs[dealer] - pegged[dealer], needs[pone] - pegged[pone]
    pone_need -= shows[pone] * (dealer_need > 0)
    dealer_need -= shows[dealer] * (pone_need > 0)
    value = float(table[max(dealer_need, 0), max(pone_need, 0)])
    return (value if dealing else -value) + POINT_WEIGHT * (pegged[0] - pegged[1])


@inlined
def _ranks_of_card(nth: int, held: int) -> range:
    """What a seat's first or second card may be."""
    return range(NONE * (nth > held), RANKS + (nth > held))


@inlined
def needs_of(g: Record, tables: LookaheadTables, use_scores: bool) -> Points:
    most = len(tables.value) - 1
    return min(to_go(g, 0, use_scores), most), min(to_go(g, 1, use_scores), most)


@compiled
def weigh_hands(
    g: Record,
    use_scores: bool,
    tables: LookaheadTables,
    pool: int,
    passed_up: Array,
    scratch: Scratch,
) -> None:
    """The other seat's range: by the unseen cards, by what gets kept, and by how it has played."""
    other, left, total = 1 - g["turn"], scratch.by_rank[0], 0.0
    held, shown = size(g["hand"][other]), g["kept"][other] & g["played"]
    dealing = int(other == g["dealer"])
    share = book.share_of(g, use_scores) if len(tables.book) else 0.0
    plays = book.nth_play(g, 1 + dealing), book.nth_play(g, 3 + dealing)
    for rank in range(RANKS):
        left[rank] = size(pool & of_rank(rank))
        scratch.by_rank[1, rank] = math.exp(-2 * passed_up[rank])
    left[NONE] = scratch.by_rank[1, NONE] = 1
    a, shown = _lowest_rank(shown), without_lowest(shown)
    b, shown = _lowest_rank(shown), without_lowest(shown)
    c, d = _lowest_rank(shown), _lowest_rank(without_lowest(shown))
    for first in _ranks_of_card(1, held):
        for second in _ranks_of_card(2, held):
            unknown = (first, second) if held == 2 else (c, min(d, first))
            hand = RANK_SET[a, b, unknown[0], unknown[1]]
            chance = left[first] * max(left[second] - (held == 2 and first == second), 0)
            chance *= tables.kept[dealing, hand]
            if share:
                chance *= book.likelihood(tables.book, share, plays[0], plays[1], hand)
            chance *= scratch.by_rank[1, first] * scratch.by_rank[1, second]
            scratch.chance[first, second], total = chance, total + chance
            scratch.show[first, second] = RANK_POINTS[hand, rank_of(g["starter"])]
    for first in _ranks_of_card(1, held):
        for second in _ranks_of_card(2, held):
            scratch.chance[first, second] /= total


@compiled
def try_move(
    g: Record, card: int, tables: LookaheadTables, needs: Points, scratch: Scratch, out: Array
) -> None:
    """After `weigh_hands`. `out` gets, by reply: its chance, and that times what the move gains.

    There is a gain for each order of our last two cards, since we may choose after the reply.
    """
    me, rank, ordered, liking = g["turn"], rank_of(card), g["ordered_runs"], scratch.by_rank[1]
    held, dealing = size(g["hand"][1 - me]), me == g["dealer"]
    shown = own_show(g)
    pegged = peg_points(g["pile"], g["count"], rank, ordered)
    pile, count = laid_on(g["pile"], rank), g["count"] + value_of(rank)
    left = g["hand"][me] & ~(1 << card)
    low, high = _lowest_rank(left), _lowest_rank(without_lowest(left))
    for reply in range(RANKS + 1):
        out[0, reply] = out[1, reply] = out[2, reply] = 0.0
        fits = _fits(reply, count) and pegged < needs[0]
        liking[reply] = math.exp(_GREED * peg_points(pile, count, reply, ordered)) if fits else 0.0
    tie = 0.5 if held == 2 else 1.0  # Of two cards that do not fit, either may be led next.
    for first in _ranks_of_card(1, held):
        reply, conceded, next_pile, next_count = NONE, 0, pile, count
        if liking[first]:
            reply, conceded = first, peg_points(pile, count, first, ordered)
            next_pile, next_count = laid_on(pile, first), count + value_of(first)
        have_choice = high not in (NONE, low) and _fits(low, next_count) == _fits(high, next_count)
        needs_left = needs[0] - pegged, needs[1] - conceded
        for second in _ranks_of_card(2, held):
            both = liking[first] + liking[second]
            chance = scratch.chance[first, second] * (liking[first] / both if both else tie)
            if chance < _NEGLIGIBLE * (held == 2) or not chance:
                continue
            theirs = (first, second) if reply == NONE else (second, NONE)
            shows = shown, scratch.show[first, second]
            before, gain = _value(tables.value, dealing, needs, shows, (0, 0)), 0.0
            out[0, reply] += chance
            for order in range(2):
                if order == 0 or have_choice:
                    ours = (high, low) if order else (low, high)
                    we, they = play_out(
                        next_pile, next_count, reply == NONE, ours, theirs, needs_left, ordered
                    )
                    total = pegged + we, conceded + they
                    gain = _value(tables.value, dealing, needs, shows, total) - before
                out[1 + order, reply] += chance * gain
