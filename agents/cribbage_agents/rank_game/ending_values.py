"""What an ending is worth to one seat, for each last card that it may hold.

Nearly all of a walk's pairs of hands meet here, so this is where it spends its time.
"""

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


@inlined
def _with_starter(
    table: PayoffTable,
    starter: int,
    node: Record,
    rank: int,
    seat: int,
    points: Array,
    cards: Vector,
    other_reach: Vector,
) -> Vector:
    other = 1 - seat
    turn = node["turn"]
    own_shows = load(table.show_index[starter, seat, cards_played(node, rank, seat)], 0)
    other_shows = table.show_index[starter, other, cards_played(node, rank, other)]
    weights = other_reach * _ways_to_hold(node, other, cards)
    ways = _ways_to_hold(node, seat, cards)
    ways_if_shared = _ways_to_hold(node, seat, cards - 1) if held_after(node, other) else ways
    value = zeros()
    held = bits_of(weights > 0)  # Most strategies bring few hands here.
    while held:
        theirs = lowest(held)
        held = without_lowest(held)
        movers, others = pegged_in_all(node, points[theirs], table.needs)
        pegging = movers * table.strides[turn] + others * table.strides[1 - turn]
        payoffs = first_lanes(RANKS, gather(table.cells, pegging + own_shows + other_shows[theirs]))
        value += weights[theirs] * where(lane_numbers() == theirs, ways_if_shared, ways) * payoffs
    return value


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
    ways = node["ways"] * unplayed(node["deck"], rank)
    cards = _without(cards, KING - rank)
    if len(table.unseen_starters) == 0:
        value = _with_starter(table, 0, node, rank, seat, points, cards, other_reach)
    else:
        value = zeros()
        for starter in range(len(table.unseen_starters)):
            cut = KING - table.unseen_starters[starter]
            reach = other_reach * (cards[cut] / table.cards_to_cut)
            left = _without(cards, cut)
            if cards[cut] > 0:
                value += _with_starter(table, starter, node, rank, seat, points, left, reach)
    return value * (ways if seat == DEALER else -ways)
