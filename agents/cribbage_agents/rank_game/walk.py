"""One walk of the tree for one seat, with an array over each seat's hands at every node.

This is the vector form of a best response, and of counterfactual regret minimisation (CFR). Going
down, a hand's reach is its prior times the chance that it plays its way to the node. Coming up, a
hand's counterfactual value is its payoff summed over the other seat's hands, each by its reach.

Two hands are as likely as the product of a weight for each and the ways to draw all eight cards.
Those ways are public by the end of the play, so no walk ever needs a matrix of hand against hand.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.card_removal import counterfactual_reaches
from cribbage_agents.rank_game.ending_values import ending_value, unplayed_cards
from cribbage_agents.rank_game.endings import Endings, table_for
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER
from cribbage_agents.rank_game.leaks import Turn, note_response
from cribbage_agents.rank_game.payoff_table import PayoffTable, pegged_out
from cribbage_agents.rank_game.plays import (
    BY_HAND,
    BY_PLAY,
    add_to,
    any_reach,
    best_by_hand,
    clear,
    multiply,
    normalise,
    play_lowest,
    reach_by_play,
    read_weights,
    sum_by_hand,
)
from cribbage_agents.rank_game.regrets import Discounts, update_average, update_regrets
from cribbage_agents.rank_game.tree import (
    DEPTHS,
    choice_matters,
    hands_at,
    is_ending,
    open_ranks,
    unplayed,
)
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.simd import LANES, load, zeros
from cribbage_env.kernel.state import Array, Record

# What the walking seat does: keep to the strategy, answer it as well as can be, or learn.
FOLLOW, RESPOND, LEARN = range(3)

# A thread's working space. A seat plays once with each number of cards on the way down, so that
# number tells apart the arrays that are in use at one time.
WORKSPACE = np.dtype(
    [
        ("probability", np.float32, (2, KEPT + 1, *BY_PLAY)),
        ("reach", np.float32, (2, KEPT + 1, *BY_PLAY)),  # After each play.
        ("outcome", np.float32, (KEPT + 1, *BY_PLAY)),  # The walking seat's value after each play.
        ("by_play", np.float32, BY_PLAY),  # Scratch, like all that follow.
        ("by_hand", np.float32, BY_HAND),
        ("cards", np.float32, LANES),
        ("sums", np.float64, (KEPT + 1, ALL_HANDS)),
        ("meetings", np.float64, ALL_HANDS),
        ("path", np.int64, DEPTHS),
    ],
    align=True,
)


class Walk(NamedTuple):
    mode: int
    seat: int
    nodes: Array
    endings: Endings
    payoffs: PayoffTable
    # The strategy is in proportion to the entries above zero of whichever of these two has any.
    weights: Array  # float32. To LEARN, they are the regrets.
    rounded: Array  # As strategies are stored.
    average: Array  # To LEARN: the other seat's average strategy.
    discounts: Discounts
    response: Array  # To RESPOND: gets a 1 for each best play, unless it is empty.
    leaks: Array  # By node, with `response`.
    first_shared: int  # Nodes from here on are not entered, since threads have walked them.
    shared: Array  # [node, hand]: the values that they found.


@inlined
def _add(values: Array, hands: int, total: Array) -> None:
    for hand in range(0, hands, LANES):
        add_to(total, hand, load(values, hand))


@inlined
def _read_strategy(walk: Walk, space: Record, node: Record) -> None:
    """The probability of each play. To LEARN, this is regret matching."""
    probability = space["probability"][node["turn"], node["held"][node["turn"]]]
    if not choice_matters(node):
        play_lowest(node, probability)
        return
    if len(walk.rounded):
        read_weights(node, walk.rounded, probability)
    else:
        read_weights(node, walk.weights, probability)
    normalise(node, probability, space["by_hand"])


@inlined
def _peg_out(walk: Walk, space: Record, node: Record, other_reach: Array, total: Array) -> None:
    """The value of a leaf, which is the same whatever cards are still held."""
    payoff = pegged_out(walk.payoffs, node)
    if walk.seat != DEALER:
        payoff = -payoff
    meetings = space["meetings"]
    counterfactual_reaches(node, walk.seat, other_reach, space["sums"], meetings)
    for hand in range(hands_at(node, walk.seat)):
        total[hand] += payoff * meetings[hand]


@inlined
def _end(walk: Walk, space: Record, at: int, other_reach: Array, total: Array) -> None:
    """The values of the plays at a node that has endings in place of children."""
    node = walk.nodes[at]
    held = node["held"][node["turn"]]
    own_turn = node["turn"] == walk.seat
    cards = unplayed_cards(node, space["cards"])
    low, high = open_ranks(node)
    for rank in range(low, high):
        reach = other_reach if own_turn else space["reach"][node["turn"], held, rank]
        if unplayed(node["deck"], rank) and any_reach(reach, LANES):
            points = walk.endings.points[table_for(walk.endings, node, at, rank, walk.seat)]
            value = ending_value(walk.payoffs, node, rank, walk.seat, points, cards, load(reach, 0))
            add_to(space["outcome"][held, rank] if own_turn else total, 0, value)


@inlined
def _end_without_cards(walk: Walk, space: Record, at: int, total: Array) -> None:
    """`_end` for a seat with no card left, which is quicker as the other seat's loss."""
    node = walk.nodes[at]
    turn = node["turn"]
    reach = space["reach"][turn, node["held"][turn]]
    cards = unplayed_cards(node, space["cards"])
    lost = zeros()
    low, high = open_ranks(node)
    for rank in range(low, high):
        if unplayed(node["deck"], rank) and any_reach(reach[rank], LANES):
            points = walk.endings.points[table_for(walk.endings, node, at, rank, turn)]
            value = ending_value(walk.payoffs, node, rank, turn, points, cards, zeros() + 1)
            lost += load(reach[rank], 0) * value
    for card in range(RANKS):
        total[0] -= lost[card]


@inlined
def _choose(walk: Walk, space: Record, node: Record, total: Array) -> None:
    """From the value of each of the walking seat's plays to the value of each of its hands."""
    held = node["held"][walk.seat]
    outcome = space["outcome"][held]
    value = space["by_hand"]
    if walk.mode == RESPOND:
        best_by_hand(node, outcome, value)
    else:
        multiply(node, space["probability"][walk.seat, held], outcome, space["by_play"])
        sum_by_hand(node, space["by_play"], value)
    if walk.mode == LEARN and choice_matters(node):
        update_regrets(node, walk.weights, outcome, value, walk.discounts)
    _add(value, hands_at(node, walk.seat), total)


@compiled
def walk_node(
    walk: Walk, space: Record, at: int, own_reach: Array, other_reach: Array, total: Array
) -> None:
    """Add the walking seat's counterfactual values at a node to `total`, by hand."""
    node = walk.nodes[at]
    if at >= walk.first_shared:
        _add(walk.shared[at - walk.first_shared], hands_at(node, walk.seat), total)
        return
    if node["over"]:
        _peg_out(walk, space, node, other_reach, total)
        return

    turn = node["turn"]
    own_turn = turn == walk.seat
    held = node["held"][turn]
    probability = space["probability"][turn, held]
    reach_after = space["reach"][turn, held]
    outcome = space["outcome"][held]
    finds_leaks = len(walk.leaks) > 0

    if not own_turn or walk.mode != RESPOND or finds_leaks:
        _read_strategy(walk, space, node)
    if not own_turn or finds_leaks:
        reach_by_play(node, own_reach if own_turn else other_reach, probability, reach_after)
    if own_turn:
        clear(node, outcome)

    if is_ending(node) and node["held"][walk.seat] == 0:
        _end_without_cards(walk, space, at, total)
    elif is_ending(node):
        _end(walk, space, at, other_reach, total)
    for child in range(node["child"], node["child"] + node["children"]):
        rank = walk.nodes[child]["rank"]
        other_hands = hands_at(walk.nodes[child], 1 - walk.seat)
        if own_turn and any_reach(other_reach, other_hands):
            walk_node(walk, space, child, reach_after[rank], other_reach, outcome[rank])
        if not own_turn and any_reach(reach_after[rank], other_hands):
            walk_node(walk, space, child, own_reach, reach_after[rank], total)

    if own_turn:
        _choose(walk, space, node, total)
    if own_turn and finds_leaks and choice_matters(node):
        faced = Turn(probability, outcome, own_reach, other_reach)
        note_response(node, faced, walk.response, walk.leaks[at])
    if not own_turn and walk.mode == LEARN and choice_matters(node):
        update_average(node, walk.average, reach_after, probability, walk.discounts.weight)


@compiled
def _descend(walk: Walk, space: Record, root: int, at: int, reaches: Array) -> None:
    """Turn each seat's reach at the root into its reach at a node below."""
    path = space["path"]
    steps = 0
    while at != root:
        path[steps] = at
        steps += 1
        at = walk.nodes[at]["parent"]
    for step in range(steps - 1, -1, -1):
        child = walk.nodes[path[step]]
        node = walk.nodes[child["parent"]]
        turn = node["turn"]
        _read_strategy(walk, space, node)
        probability = space["probability"][turn, node["held"][turn]]
        reach_by_play(node, reaches[turn], probability, space["by_play"])
        for hand in range(hands_at(child, turn)):
            reaches[turn, hand] = space["by_play"][child["rank"], hand]


@compiled
def walk_subtrees(
    walk: Walk, space: Record, root: int, tops: Array, reaches: Array, values: Array
) -> None:
    """Walk the subtree of each node in `tops`, and add its values to that row of `values`.

    `reaches` is [top, seat, hand]. It comes with the root's, and is left with each top's.
    """
    other = 1 - walk.seat
    for i in range(len(tops)):
        at = int(tops[i])
        _descend(walk, space, root, at, reaches[i])
        if any_reach(reaches[i, other], hands_at(walk.nodes[at], other)):
            walk_node(walk, space, at, reaches[i, walk.seat], reaches[i, other], values[i])
