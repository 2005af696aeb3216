"""What an ending is worth to one seat, for each last card that it may hold.

Nearly all of a walk's pairs of hands meet here, so this is where it spends its time.
"""

from typing import NamedTuple

from cribbage_agents.rank_game.endings import pegged_in_all
from cribbage_agents.rank_game.hands import DEALER, KING
from cribbage_agents.rank_game.payoff_table import PayoffTable, cards_played
from cribbage_agents.rank_game.plays import first_lanes
from cribbage_agents.rank_game.tree import hands_after, held_after, unplayed
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import RANKS, without_lowest
from cribbage_env.kernel.jit import inlined
from cribbage_env.kernel.simd import Vector, bits_of, gather, lane_numbers, load, where, zeros
from cribbage_env.kernel.state import Array, Record


@inlined
def unplayed_cards(node: Record, scratch: Array) -> Vector:
    """By last card: how many the deck has of it."""
    for rank in range(RANKS):
        scratch[KING - rank] = unplayed(node["deck"], rank)
    return load(scratch, 0)


@inlined
def _without(cards: Vector, card: int) -> Vector:
    return where(lane_numbers() == card, cards - 1, cards)


@inlined
def _ways_to_hold(node: Record, seat: int, cards: Vector) -> Vector:
    """By a seat's last card: the ways to draw it, if its gos allow it."""
    if held_after(node, seat) == 0:
        cards = zeros() + 1
    return first_lanes(hands_after(node, seat), cards)


class _Hands(NamedTuple):
    """The two hands in an ending, but for the walking seat's last card."""

    seat: int
    own_played: int  # As `cards_played` numbers them.
    other_played: int
    other_last: int


@inlined
def _payoffs(table: PayoffTable, starter: int, hands: _Hands, pegging: Vector) -> Vector:
    """By last card. `pegging` is the part of each cell's index that the play decides."""
    own_shows = load(table.show_index[starter, hands.seat, hands.own_played], 0)
    other_show = table.show_index[starter, 1 - hands.seat, hands.other_played, hands.other_last]
    return first_lanes(RANKS, gather(table.cells, pegging + own_shows + other_show))


@inlined
def _mean_payoffs(
    table: PayoffTable, node: Record, hands: _Hands, pegging: Vector, cards: Vector
) -> Vector:
    """`_payoffs` over the starters, of which `cards` has all that the last card may leave."""
    holds_a_card = held_after(node, hands.seat) > 0
    total = zeros()
    for starter in range(len(table.unseen_starters)):
        cut = KING - table.unseen_starters[starter]
        ways = zeros() + cards[cut]
        if holds_a_card:
            ways = _without(ways, cut)
        total += ways * _payoffs(table, starter, hands, pegging)
    return total / table.cards_to_cut


@inlined
def ending_value(
    table: PayoffTable,
    node: Record,
    rank: int,
    seat: int,
    points: Array,
    cards: Vector,
    other_reach: Vector,
) -> Vector:
    """A seat's counterfactual value after a rank is played. `cards` are unplayed before that."""
    other = 1 - seat
    turn = node["turn"]
    own_played = cards_played(node, rank, seat)
    other_played = cards_played(node, rank, other)
    cards = _without(cards, KING - rank)
    weights = other_reach * _ways_to_hold(node, other, cards)
    ways = _ways_to_hold(node, seat, cards)
    ways_if_shared = _ways_to_hold(node, seat, cards - 1) if held_after(node, other) else ways

    value = zeros()
    held = bits_of(weights > 0)  # A strategy brings only some hands here.
    while held:
        theirs = lowest(held)
        held = without_lowest(held)
        hands = _Hands(seat, own_played, other_played, theirs)
        movers, others = pegged_in_all(node, points[theirs], table.needs)
        pegging = movers * table.strides[turn] + others * table.strides[1 - turn]
        if len(table.unseen_starters):
            left = _without(cards, theirs) if held_after(node, other) else cards
            payoffs = _mean_payoffs(table, node, hands, pegging, left)
        else:
            payoffs = _payoffs(table, 0, hands, pegging)
        value += weights[theirs] * where(lane_numbers() == theirs, ways_if_shared, ways) * payoffs

    ways_here = node["ways"] * unplayed(node["deck"], rank)
    return value * (ways_here if seat == DEALER else -ways_here)
