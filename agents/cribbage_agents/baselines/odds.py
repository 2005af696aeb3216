"""What the seat in turn can work out from its own view. Baselines and agents both draw on it."""

import itertools

import numpy as np

from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    DECK,
    JACK,
    KEPT,
    MAX_COUNT,
    RANKS,
    SUITS,
    of_rank,
    of_suit,
    only,
    playable,
    rank_of,
    suit_of,
    value_of,
    without_lowest,
)
from cribbage_env.kernel.hidden import ruled_out
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import EMPTY_PILE, laid_on, peg_points
from cribbage_env.kernel.show import RANK_POINTS, rank_index, rank_sets, show_points, suit_points
from cribbage_env.kernel.state import (
    PLAYED,
    RESET,
    Array,
    Record,
    after,
    side_after,
    side_of,
    starter_is_up,
)

FAR = 121  # The points to go, for an agent that is not shown the scores.
_MOST_PASSED_UP = 4  # In points.
_OVER_ALL_STARTERS = SUITS * RANK_POINTS.sum(axis=1, dtype=np.int32)


def _rank_set_table() -> Array:
    rows, sets = np.zeros((RANKS,) * KEPT, np.int16), rank_sets(KEPT)
    for order in itertools.permutations(range(KEPT)):
        rows[tuple(sets[:, order].T)] = np.arange(len(sets))
    return rows


RANK_SET = _rank_set_table()  # The `rank_index` of four ranks in any order.


def _crib_table() -> Array:
    """A crib's mean points by rank, given two ranks thrown, the starter's, and two random cards."""
    a, b, c, d, s = np.indices((RANKS,) * 5, sparse=True)
    ways = (4 - (c == a) - (c == b) - (c == s)) * (4 - (d == a) - (d == b) - (d == s) - (d == c))
    return (RANK_POINTS[RANK_SET] * ways).sum(axis=(2, 3)) / ways.sum(axis=(2, 3))


CRIB_OF_TWO = _crib_table()
CRIB_OF_ONE = CRIB_OF_TWO.mean(axis=1)
_NOBS_CHANCE = 0.24  # For a jack that is thrown.
_FLUSH_CHANCE = 0.0084  # That three more cards follow the suit of two.


@inlined
def unseen(g: Record) -> int:
    seen = g["hand"][g["turn"]] | g["discards"][g["turn"]] | g["played"]
    return DECK & ~(seen | (only(g["starter"]) if starter_is_up(g) else 0))


@inlined
def may_hold(g: Record, seat: int) -> int:
    """The unseen cards that fit another seat's gos."""
    return unseen(g) & ~ruled_out(g, seat)


@inlined
def write_passed_up(g: Record, seat: int, out: Array) -> None:
    """By rank: how much more it would have pegged than a card that the seat chose to play.

    The seat is unlikely to hold a rank that it has passed up in this way.
    """
    for rank in range(RANKS):
        out[rank] = 0
    pile = EMPTY_PILE
    count = 0
    for event in range(g["logged"]):
        if g["log_kind"][event] == RESET:
            pile = EMPTY_PILE
            count = 0
        if g["log_kind"][event] != PLAYED:
            continue
        if count and g["log_seat"][event] == seat:
            for rank in range(RANKS):
                if of_rank(rank) & playable(count):
                    more = peg_points(pile, count, rank, g["ordered_runs"]) - g["log_points"][event]
                    out[rank] = max(out[rank], min(more, _MOST_PASSED_UP))
        played = rank_of(g["log_card"][event])
        pile = laid_on(pile, played)
        count += value_of(played)


@inlined
def own_show(g: Record) -> int:
    """The points of the hand that the seat in turn kept, once the starter is up."""
    return show_points(g["kept"][g["turn"]], g["starter"], False, g["flushes"])


@inlined
def need(g: Record, steps: int) -> int:
    """The points that the side so many seats on still needs."""
    return int(g["target"] - g["scores"][side_after(g, g["turn"], steps)])


@inlined
def to_go(g: Record, steps: int, use_scores: bool) -> int:
    """`need`, for an agent that may have been trained without the scores."""
    return need(g, steps) if use_scores else FAR


@inlined
def nearest_rival(g: Record) -> int:
    return min(need(g, 1), need(g, g["sides"] - 1))


@inlined
def point_worth(g: Record, seat: int, scorer: int) -> float:
    """What a point of the scorer's is worth to a seat."""
    return 1.0 if side_of(g, seat) == side_of(g, scorer) else -1.0 / (g["sides"] - 1)


@inlined
def crib_sign(g: Record) -> float:
    """What a point in the crib is worth to the seat in turn."""
    return point_worth(g, g["turn"], g["dealer"])


@compiled
def show_total(g: Record, kept: int) -> int:
    """What four cards of the dealt hand show, summed over every unseen starter."""
    hand, row = g["hand"][g["turn"]], rank_index(kept)
    total = int(_OVER_ALL_STARTERS[row])
    cards = hand
    while cards:
        total -= int(RANK_POINTS[row, rank_of(lowest(cards))])
        cards = without_lowest(cards)
    for suit in range(SUITS):  # The ace stands for its suit.
        total += size(of_suit(suit) & ~hand) * suit_points(kept, suit, False, g["flushes"])
    return total


@compiled
def crib_with(g: Record, thrown: int, starter_rank: int) -> float:
    """The crib's mean with these cards in it, leaving out what other seats' cards add by suit."""
    first = lowest(thrown)
    points = _NOBS_CHANCE * size(thrown & of_rank(JACK))
    if size(thrown) == 1:
        return points + CRIB_OF_ONE[rank_of(first), starter_rank]
    second = lowest(without_lowest(thrown))
    if g["flushes"] and suit_of(first) == suit_of(second):
        points += 5 * _FLUSH_CHANCE
    return points + CRIB_OF_TWO[rank_of(first), rank_of(second), starter_rank]


@compiled
def crib_mean(g: Record, thrown: int) -> float:
    """`crib_with`, over the unseen starters."""
    starters, total = unseen(g), 0.0
    for rank in range(RANKS):
        total += size(starters & of_rank(rank)) * crib_with(g, thrown, rank)
    return total / size(starters)


@inlined
def chance_of_none(cards: int, pool: int, held: int) -> float:
    """That `held` cards drawn from the pool miss all of these."""
    chance = 1.0
    for drawn in range(held):
        chance *= max(size(pool & ~cards) - drawn, 0) / (size(pool) - drawn)
    return chance


@compiled
def best_peg(g: Record, pile: int, count: int, cards: int) -> int:
    """The most that one of these cards pegs on a pile."""
    best = 0
    cards &= playable(count)
    while cards:
        rank = rank_of(lowest(cards))
        best = max(best, peg_points(pile, count, rank, g["ordered_runs"]))
        cards &= ~of_rank(rank)
    return best


@compiled
def reply_odds(g: Record, card: int) -> tuple[float, float, float]:
    """If the next seat takes the most it can after this card, from a random hand that fits its gos.

    Returns its mean points, the mean of our best answer to them, and its chance of having no play.
    """
    count = g["count"] + value_of(rank_of(card))
    if count == MAX_COUNT:
        return 0.0, 0.0, 0.0
    pile = laid_on(g["pile"], rank_of(card))
    rival = after(g, g["turn"], 1)
    held, pool = size(g["hand"][rival]), may_hold(g, rival)
    scoring = 0
    for rank in range(RANKS):
        if of_rank(rank) & playable(count) and peg_points(pile, count, rank, g["ordered_runs"]):
            scoring |= of_rank(rank)
    reply = answer = 0.0
    better, none_better = 0, 1.0
    while scoring:
        points = best_peg(g, pile, count, scoring)
        for rank in range(RANKS):
            if (
                scoring & of_rank(rank)
                and peg_points(pile, count, rank, g["ordered_runs"]) == points
            ):
                scoring &= ~of_rank(rank)
                better |= of_rank(rank)
                chance = none_better - chance_of_none(better, pool, held)
                none_better -= chance
                left = g["hand"][g["turn"]] & ~only(card)
                reply += chance * points
                answer += chance * best_peg(g, laid_on(pile, rank), count + value_of(rank), left)
    return reply, answer, chance_of_none(playable(count), pool, held)
