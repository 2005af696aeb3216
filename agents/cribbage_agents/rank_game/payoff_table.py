"""A payoff laid out for the walk: one float32 for each starter, pegging and pair of shows.

Hands that show alike share a place in it, so it is small enough to stay in the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.hands import (
    AFTER_A_CARD,
    ALL_HANDS,
    DEALER,
    KING,
    PONE,
    WITH_RANK,
)
from cribbage_agents.rank_game.payoff import Payoff, with_starter
from cribbage_agents.rank_game.start import MOST_PEGGED
from cribbage_agents.rank_game.tree import Tree, held_after, unplayed, whole_hands
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.simd import LANES
from cribbage_env.kernel.state import Array, Record


def _final_hands() -> Array:
    hands = np.zeros((AFTER_A_CARD + ALL_HANDS, LANES), np.int64)
    hands[:AFTER_A_CARD, :RANKS] = WITH_RANK[KEPT - 1, KING::-1].T
    hands[AFTER_A_CARD:] = np.arange(ALL_HANDS)[:, None]
    return hands


# By the cards that a seat has played, first hands of three and then of four, and by its last card:
# the four that it kept.
_FINAL_HANDS = _final_hands()


class PayoffTable(NamedTuple):
    # [starter, pone's pegging, dealer's pegging, pone's show, dealer's show], flattened. A cell's
    # index is the sum of each seat's `show_index`, and of its pegging times its stride.
    cells: Array
    show_index: Array  # [starter, seat, cards played, last card]
    strides: tuple[int, int]
    needs: tuple[int, int]  # No seat pegs more.
    # Taken from every cell, so that float32 keeps small differences where the game is all but won.
    baseline: float
    unseen_starters: Array  # The ranks that may be cut. There are none if it is known or no matter.
    cards_to_cut: int


@inlined
def cards_played(node: Record, rank: int, seat: int) -> int:
    """A seat's row of `show_index`, in an ending that starts with a rank."""
    played = int(node["shown"][seat])
    if seat == node["turn"]:
        played = int(WITH_RANK[KEPT - node["held"][seat], rank, played])
    if held_after(node, seat) == 0:
        played += AFTER_A_CARD
    return played


@inlined
def pegged_out(table: PayoffTable, node: Record) -> float:
    """The cell of a node at which the game is over, whatever the hands."""
    index = 0
    for seat in (PONE, DEALER):
        index += min(node["pegged"][seat], table.needs[seat]) * table.strides[seat]
    return float(table.cells[index])


@compiled
def _write_cells(
    payoff: Payoff, starter: int, rows: Array, columns: Array, baseline: float, cells: Array
) -> None:
    for pones in range(cells.shape[0]):
        for dealers in range(cells.shape[1]):
            for row in range(len(rows)):
                for column in range(len(columns)):
                    places = (int(rows[row]), int(columns[column]))
                    value = with_starter(payoff, starter, places, (pones, dealers))
                    cells[pones, dealers, row, column] = value - baseline


def _shows(tree: Tree, payoff: Payoff, starter: int, seat: int) -> tuple[Array, Array]:
    """The places in the payoff that a seat's hands can have, and by hand which of them it has."""
    numbers = np.zeros(ALL_HANDS, np.int64)
    if not len(payoff.starters):
        return np.zeros(1, payoff.place.dtype), numbers
    hands = whole_hands(tree, seat)
    places, numbers[hands] = np.unique(payoff.place[seat, hands, starter], return_inverse=True)
    return places, numbers


def _baseline(tree: Tree, payoff: Payoff) -> float:
    """The payoff of a deal with middling shows and no more pegging."""
    pone, dealer = tree.nodes[tree.root]["pegged"].tolist()
    if not len(payoff.starters):
        return float(payoff.finals[pone, dealer])
    row, column = np.sort(payoff.place[:, :, 0])[:, ALL_HANDS // 2].tolist()
    return float(with_starter(payoff, 0, (row, column), (pone, dealer)))


def tabulate_payoff(tree: Tree, payoff: Payoff) -> PayoffTable:
    starters = range(max(len(payoff.starters), 1))
    needs = (min(payoff.needs[PONE], MOST_PEGGED), min(payoff.needs[DEALER], MOST_PEGGED))
    pones = [_shows(tree, payoff, starter, PONE) for starter in starters]
    dealers = [_shows(tree, payoff, starter, DEALER) for starter in starters]
    height = max(len(rows) for rows, _ in pones)
    width = max(len(columns) for columns, _ in dealers)

    baseline = _baseline(tree, payoff)
    cells = np.zeros((len(starters), needs[PONE] + 1, needs[DEALER] + 1, height, width), np.float32)
    show_index = np.empty((len(starters), 2, *_FINAL_HANDS.shape), np.int32)
    for starter in starters:
        rows, row_of = pones[starter]
        columns, column_of = dealers[starter]
        _write_cells(payoff, starter, rows, columns, baseline, cells[starter])
        show_index[starter, PONE] = starter * cells[0].size + width * row_of[_FINAL_HANDS]
        show_index[starter, DEALER] = column_of[_FINAL_HANDS]

    deck = int(tree.nodes[0]["deck"])
    return PayoffTable(
        cells=cells.ravel(),
        show_index=show_index,
        strides=(cells[0, 0].size, cells[0, 0, 0].size),
        needs=needs,
        baseline=baseline,
        unseen_starters=payoff.starters if len(starters) > 1 else payoff.starters[:0],
        cards_to_cut=sum(unplayed(deck, rank) for rank in range(RANKS)) - 2 * KEPT,
    )
