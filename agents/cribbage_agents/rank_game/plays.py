"""Arrays by play and by hand at one node, and the steps between the two.

A play is a rank with the rest of the hand that plays it, so an array by play is [rank, rest]. That
is also the order of a node's entries in a strategy. Rows are padded to whole vectors.
"""

import numpy as np

from cribbage_agents.rank_game.hands import AFTER_A_CARD, ALL_HANDS, FITTING, RANKS_IN, WITH_RANK
from cribbage_agents.rank_game.tree import first_entry, hands_after, hands_at, open_ranks
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.jit import inlined
from cribbage_env.kernel.simd import (
    LANES,
    Vector,
    bits_of,
    gather,
    lane_numbers,
    load,
    load_first,
    maximum,
    store,
    where,
    zeros,
)
from cribbage_env.kernel.state import Array, Record


def _padded(length: int) -> int:
    return -(-length // LANES) * LANES


BY_HAND = (_padded(ALL_HANDS),)
_ROW = _padded(AFTER_A_CARD)
BY_PLAY = (RANKS + 1, _ROW)  # The last row is for `_NO_PLAY`.
_NO_PLAY = RANKS * _ROW
_LEAST_WEIGHT = 1e-30
_LEAST_PROBABILITY = 1e-8  # Products of smaller ones would be denormal, and so slow.


def _plays_of_hands() -> Array:
    plays = np.full((KEPT + 1, KEPT, *BY_HAND), _NO_PLAY, np.int32)
    for held in range(1, KEPT + 1):
        rests = np.arange(FITTING[held - 1, 0])
        for rank in range(RANKS):
            hands = WITH_RANK[held - 1, rank, rests]
            places = np.argmax(RANKS_IN[held, hands] == rank, axis=1)
            plays[held, places, hands] = rank * _ROW + rests
    return plays


# By cards held, place and hand: where a flattened array by play has that card. Of two cards of one
# rank, only the first has a play.
_PLAY_OF = _plays_of_hands()
# By cards left, rank and rest: the hand that makes the play.
_HAND_OF = np.pad(WITH_RANK, [(0, 0), (0, 0), (0, _ROW - AFTER_A_CARD)]).astype(np.int32)


@inlined
def first_lanes(count: int, vector: Vector) -> Vector:
    """A vector with zeros in all lanes but the first so many."""
    return where(lane_numbers() < count, vector, 0)


@inlined
def add_to(array: Array, at: int, vector: Vector) -> None:
    store(load(array, at) + vector, array, at)


@inlined
def any_reach(reach: Array, hands: int) -> bool:
    for hand in range(0, hands, LANES):
        if bits_of(first_lanes(hands - hand, load(reach, hand)) > 0):
            return True
    return False


@inlined
def of_holders(node: Record, by_hand: Array, rank: int, rest: int) -> Vector:
    """For the plays of a rank from `rest` on: what an array has for the hand that makes each."""
    left = node["held"][node["turn"]] - 1
    return gather(by_hand, load(_HAND_OF[left, rank], rest))


@inlined
def sum_by_hand(node: Record, by_play: Array, sums: Array) -> None:
    """Add up the plays of each hand of the seat in turn."""
    held = node["held"][node["turn"]]
    hands = hands_at(node, node["turn"])
    too_high = open_ranks(node)[1] * _ROW
    for hand in range(0, hands, LANES):
        total = zeros()
        for place in range(held):
            plays = load(_PLAY_OF[held, place], hand)
            total += where(plays < too_high, gather(by_play, plays), 0)
        store(first_lanes(hands - hand, total), sums, hand)


@inlined
def best_by_hand(node: Record, by_play: Array, bests: Array) -> None:
    """The most that any play of each hand has, or 0 if it has no play."""
    held = node["held"][node["turn"]]
    hands = hands_at(node, node["turn"])
    too_high = open_ranks(node)[1] * _ROW
    for hand in range(0, hands, LANES):
        lowest_cards = load(_PLAY_OF[held, 0], hand)
        best = where(lowest_cards < too_high, gather(by_play, lowest_cards), 0)
        for place in range(1, held):
            plays = load(_PLAY_OF[held, place], hand)
            best = where(plays < too_high, maximum(best, gather(by_play, plays)), best)
        store(first_lanes(hands - hand, best), bests, hand)


@inlined
def read_weights(node: Record, weights: Array, by_play: Array) -> None:
    """A node's entries, raised to just above 0 so that a hand with none plays its ranks alike."""
    low, high = open_ranks(node)
    rests = hands_after(node, node["turn"])
    for rank in range(low, high):
        first = first_entry(node, rank)
        for rest in range(0, rests, LANES):
            entries = load_first(rests - rest, weights, first + rest)
            store(first_lanes(rests - rest, maximum(entries, _LEAST_WEIGHT)), by_play[rank], rest)


@inlined
def normalise(node: Record, by_play: Array, totals: Array) -> None:
    """Scale each hand's weights to add up to 1. `totals` is scratch, by hand."""
    low, high = open_ranks(node)
    rests = hands_after(node, node["turn"])
    sum_by_hand(node, by_play, totals)
    for rank in range(low, high):
        for rest in range(0, rests, LANES):
            share = load(by_play[rank], rest) / of_holders(node, totals, rank, rest)
            store(where(share > _LEAST_PROBABILITY, share, 0), by_play[rank], rest)


@inlined
def play_lowest(node: Record, probability: Array) -> None:
    """The probabilities of playing one's lowest card, from a hand of two at most."""
    low, high = open_ranks(node)
    rests = hands_after(node, node["turn"])
    for rank in range(low, high):
        no_lower = min(rests, RANKS - rank)
        store(first_lanes(no_lower, zeros() + 1), probability[rank], 0)


@inlined
def clear(node: Record, by_play: Array) -> None:
    low, high = open_ranks(node)
    rests = hands_after(node, node["turn"])
    for rank in range(low, high):
        for rest in range(0, rests, LANES):
            store(zeros(), by_play[rank], rest)


@inlined
def multiply(node: Record, first: Array, second: Array, products: Array) -> None:
    low, high = open_ranks(node)
    rests = hands_after(node, node["turn"])
    for rank in range(low, high):
        for rest in range(0, rests, LANES):
            store(load(first[rank], rest) * load(second[rank], rest), products[rank], rest)


@inlined
def reach_by_play(node: Record, reach: Array, probability: Array, after: Array) -> None:
    """From the reach of the seat in turn, by hand, to its reach after each play."""
    low, high = open_ranks(node)
    rests = hands_after(node, node["turn"])
    for rank in range(low, high):
        for rest in range(0, rests, LANES):
            before = of_holders(node, reach, rank, rest)
            store(before * load(probability[rank], rest), after[rank], rest)
