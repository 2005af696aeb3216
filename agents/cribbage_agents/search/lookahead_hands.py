"""The lookahead's own cheap weights for the other seat's last two cards, or fewer.

They rest on the unseen cards, on what gets kept, and on how that seat has played so far.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import RANK_SET, may_hold, write_passed_up
from cribbage_agents.engine.evaluator import Range
from cribbage_agents.rank_game import book
from cribbage_agents.search.lookahead_ending import NONE, lowest_two
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import RANKS, of_rank, rank_of, without_lowest
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.show import RANK_POINTS, rank_indexes
from cribbage_env.kernel.state import Array, Record


class HiddenCards(NamedTuple):
    """The other seat's cards, as a first rank and a second. One that it lacks is `NONE`."""

    chance: Array  # [first, second]: that it holds these, in this order.
    show: Array  # [first, second]: its hand's points if so.
    copies: Array  # [rank]: how many unseen cards fit its gos.
    credence: Array  # [rank]: under 1 if it would have scored more by playing one.


def new_hidden_cards() -> HiddenCards:
    pairs = (RANKS + 1, RANKS + 1)
    return HiddenCards(
        chance=np.zeros(pairs),
        show=np.zeros(pairs, np.int64),
        copies=np.ones(RANKS + 1),
        credence=np.ones(RANKS + 1),
    )


@inlined
def ranks_of_card(nth: int, held: int) -> range:
    """What a seat's first or second card may be, if it holds so many."""
    if nth > held:
        return range(NONE, NONE + 1)
    return range(RANKS)


@inlined
def _weigh_ranks(g: Record, other: int, hidden: HiddenCards) -> None:
    pool = may_hold(g, other)
    write_passed_up(g, other, hidden.credence)
    for rank in range(RANKS):
        hidden.copies[rank] = size(pool & of_rank(rank))
        hidden.credence[rank] = math.exp(-hidden.credence[rank])


@compiled
def weigh_hands(
    g: Record, use_scores: bool, kept: Array, opening_book: Array, hidden: HiddenCards
) -> None:
    other = 1 - g["turn"]
    held = size(g["hand"][other])
    dealing = int(other == g["dealer"])
    _weigh_ranks(g, other, hidden)

    book_share = book.share_of(g, use_scores) if len(opening_book) else 0.0
    first_play = book.nth_play(g, 1 + dealing)
    second_play = book.nth_play(g, 3 + dealing)

    shown = g["kept"][other] & g["played"]
    low = lowest_two(shown)
    high = lowest_two(without_lowest(without_lowest(shown)))

    total = 0.0
    for first in ranks_of_card(1, held):
        for second in ranks_of_card(2, held):
            third_rank = high.first if second == NONE else second
            fourth_rank = high.second if first == NONE else first
            hand = RANK_SET[low.first, low.second, third_rank, fourth_rank]
            second_copies = hidden.copies[second]
            if held == 2 and first == second:
                second_copies = max(second_copies - 1, 0)
            chance = hidden.copies[first] * second_copies * kept[dealing, hand]
            if book_share:
                chance *= book.likelihood(opening_book, book_share, first_play, second_play, hand)
            chance *= hidden.credence[first] * hidden.credence[second]
            hidden.chance[first, second] = chance
            hidden.show[first, second] = RANK_POINTS[hand, rank_of(g["starter"])]
            total += chance
    for first in ranks_of_card(1, held):
        for second in ranks_of_card(2, held):
            hidden.chance[first, second] /= total


def as_range(hidden: HiddenCards, held: int) -> Range:
    """The weights by hand, whatever the order of its cards."""
    orders = np.array(list(itertools.product(range(RANKS), repeat=held)), np.int64)
    first, second = np.pad(orders, ((0, 0), (0, 2 - held)), constant_values=NONE).T
    hands = rank_indexes(np.sort(orders))
    return Range(held, np.bincount(hands, hidden.chance[first, second]))
