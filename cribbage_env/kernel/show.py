"""What a hand or a crib counts in the show."""

import functools
import itertools
import math

import numpy as np
from numpy.typing import NDArray

from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    JACK,
    KEPT,
    MAX_HAND,
    MAX_VALUE,
    NO_CARD,
    RANKS,
    of_rank,
    of_suit,
    rank_of,
    suit_of,
    without_lowest,
)
from cribbage_env.kernel.jit import inlined

MAX_SHOW = 29


@functools.cache
def subsets(cards: int) -> NDArray[np.int32]:
    """A row of zeros and ones for each way to pick two or more of so many cards."""
    picks = [pick for pick in itertools.product((1, 0), repeat=cards) if sum(pick) >= 2]
    return np.array(picks, np.int32)


def combinations(ranks: NDArray[np.int32]) -> dict[str, NDArray[np.int32]]:
    """For hands of ranks, the points that each of their `subsets` scores, by kind."""
    picks = subsets(ranks.shape[1]).T
    length = picks.sum(axis=0, dtype=np.int32)
    # With one bit for each rank, a pair adds up to a single bit and a run to a solid block.
    bits = (1 << ranks) @ picks
    block = bits // (bits & -bits)
    run = length * ((length >= 3) & (block == (1 << length) - 1))
    two = np.int32(2)
    return {
        "fifteen": two * (np.minimum(ranks + 1, MAX_VALUE) @ picks == 15),
        "pair": two * ((length == 2) & (block == 1)),
        "run": run * (run == run.max(axis=1, keepdims=True)),
    }


def rank_sets(cards: int) -> NDArray[np.int32]:
    """Every hand of so many ranks, each ascending, in the order of `rank_index`.

    Hands with nothing under a given rank come first, so a go only shortens the list of those that
    a seat may hold. Stored strategies, books and lookahead tables depend on this order.
    """
    hands = list(itertools.combinations_with_replacement(range(RANKS), cards))
    return np.array(hands[::-1], np.int32)


def _count_higher_hands() -> NDArray[np.int32]:
    """By cards held, place from the lowest and rank: the ways to fill the hand from that place on
    with higher ranks only.
    """
    ways = np.zeros((MAX_HAND + 1, 8, 16), np.int32)  # Powers of two are quicker to index.
    for held, place, rank in np.ndindex(MAX_HAND + 1, MAX_HAND, RANKS):
        if place < held:
            higher_ranks = RANKS - 1 - rank
            ways[held, place, rank] = math.comb(higher_ranks + held - place - 1, held - place)
    return ways


_HIGHER_HANDS = _count_higher_hands()


@inlined
def rank_index(cards: int) -> int:
    """The number of a hand: the row of `rank_sets` that has these cards' ranks."""
    held = size(cards)
    index = 0
    place = 0
    while cards:
        index += int(_HIGHER_HANDS[held, place, rank_of(lowest(cards))])
        cards = without_lowest(cards)
        place += 1
    return index


def rank_indexes(ranks: NDArray[np.integer]) -> NDArray[np.int64]:
    """`rank_index` for each row of ranks, which must be in order."""
    held = ranks.shape[1]
    return _HIGHER_HANDS[held, np.arange(held), ranks].sum(axis=1)


def _tabulate() -> NDArray[np.int8]:
    hands = rank_sets(KEPT)
    starters = np.tile(np.arange(RANKS, dtype=np.int32), len(hands))
    points = combinations(np.column_stack([hands.repeat(RANKS, axis=0), starters]))
    return np.sum([kind.sum(axis=1) for kind in points.values()], 0, np.int8).reshape(-1, RANKS)


# Fifteens, pairs and runs, by the `rank_index` of four cards and the starter's rank.
RANK_POINTS = _tabulate()


@inlined
def flush_points(hand: int, starter: int, crib: bool) -> int:
    if hand == 0:
        return 0
    suit = suit_of(lowest(hand))
    if size(hand & of_suit(suit)) < KEPT:
        return 0
    if starter != NO_CARD and suit_of(starter) == suit:
        return KEPT + 1
    return 0 if crib else KEPT


@inlined
def nobs(hand: int, starter: int) -> int:
    """The set that holds the hand's jack of the starter's suit, if it has it."""
    return hand & of_rank(JACK) & of_suit(suit_of(starter))


@inlined
def suit_points(hand: int, starter: int, crib: bool, flushes: bool) -> int:
    return size(nobs(hand, starter)) + (flush_points(hand, starter, crib) if flushes else 0)


@inlined
def show_points(hand: int, starter: int, crib: bool, flushes: bool) -> int:
    by_rank = int(RANK_POINTS[rank_index(hand), rank_of(starter)])
    return by_rank + suit_points(hand, starter, crib, flushes)
