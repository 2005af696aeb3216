"""Tables of hands of ranks, by the kernel's `rank_index`.

Hands with nothing under a given rank come first. A go puts such a floor under a seat's cards, and
so only shortens the list of its possible hands.
"""

import math
from collections.abc import Iterable

import numpy as np

from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.show import MAX_SHOW, RANK_POINTS, rank_index, rank_sets
from cribbage_env.kernel.state import Array
from cribbage_env.notation import RANK_LETTERS

PONE, DEALER = range(2)
ROLES = ("pone", "dealer")
KING = RANKS - 1

# By cards held and floor: how many hands there are.
FITTING = np.array(
    [[math.comb(KING - floor + held, held) for floor in range(RANKS)] for held in range(KEPT + 1)]
)
ALL_HANDS = int(FITTING[KEPT, 0])
AFTER_A_CARD = int(FITTING[KEPT - 1, 0])


def _tables() -> tuple[Array, Array]:
    ranks = np.zeros((KEPT + 1, ALL_HANDS, KEPT), np.int8)
    added = np.zeros((KEPT, RANKS, AFTER_A_CARD), np.int16)
    smaller: list[list[int]] = [[]]
    for held in range(1, KEPT + 1):
        hands = rank_sets(held).tolist()
        ranks[held, : len(hands), :held] = hands
        number = {tuple(hand): i for i, hand in enumerate(hands)}
        for rank in range(RANKS):
            added[held - 1, rank, : len(smaller)] = [
                number[tuple(sorted([*hand, rank]))] for hand in smaller
            ]
        smaller = hands
    return ranks, added


# By cards held and hand: its ranks, lowest first. By cards held, rank and hand: the hand with both.
RANKS_IN, WITH_RANK = _tables()


@inlined
def without_rank(held: int, hand: int, rank: int) -> int:
    """What is left of a hand once it has played this rank, or -1 if it has none."""
    rest = kept = 0
    for position in range(held):
        other = RANKS_IN[held, hand, position]
        if other != rank or kept < position:
            if kept == held - 1:
                return -1
            rest, kept = int(WITH_RANK[kept, other, rest]), kept + 1
    return rest


def rank_counts(held: int = KEPT) -> Array:
    """By hand and rank: how many cards of the rank it holds."""
    return (RANKS_IN[held, : FITTING[held, 0], :held, None] == np.arange(RANKS)).sum(axis=1)


def _by_cards_held() -> tuple[Array, Array]:
    counts = np.zeros((KEPT + 1, RANKS, ALL_HANDS), np.int8)
    for held in range(KEPT + 1):
        counts[held, :, : FITTING[held, 0]] = rank_counts(held).T
    return counts, np.array([1, 1, 2, 6, 24])[counts].prod(axis=1)


# By cards held, rank and hand: how many of the rank it has. By cards held and hand: in how many
# orders its cards spell the same ranks.
OF_RANK, ORDERS = _by_cards_held()
# By hand of four cards and the starter's rank: its fifteens, pairs and runs. The clip is for
# five of a kind.
SHOW_POINTS = RANK_POINTS.clip(0, MAX_SHOW)


@compiled
def number_hands(hands: Array, numbers: Array) -> None:
    for i in range(len(hands)):
        numbers[i] = rank_index(hands[i])


def joined(held: int, hands: Array, ranks: Iterable[int]) -> Array:
    """These hands of so many cards, each with more ranks added."""
    for more, rank in enumerate(ranks):
        hands = WITH_RANK[held + more, rank, hands]
    return hands


def spelled(held: int, hand: int) -> str:
    return " ".join(RANK_LETTERS[rank] for rank in RANKS_IN[held, hand, :held])
