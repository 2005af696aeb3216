"""One walk of the tree for one seat, with a vector over each seat's hands at every node.

This is the vector form of a best response, and of counterfactual regret minimisation (CFR).

Two hands are as likely as the product of a weight for each and the ways to draw all eight cards.
Those ways are public by the end of the play, so no walk ever needs a matrix of hand against hand.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.card_removal import counterfactual_reach, counterfactual_reaches
from cribbage_agents.rank_game.endings import Endings, kept_by, pegged_by, standing
from cribbage_agents.rank_game.hands import (
    AFTER_A_CARD,
    ALL_HANDS,
    DEALER,
    KING,
    PONE,
    WITH_RANK,
    without_rank,
)
from cribbage_agents.rank_game.payoff import Payoff, after_show
from cribbage_agents.rank_game.tree import (
    DEPTHS,
    drawn,
    first_entry,
    hands_after,
    hands_at,
    is_ending,
    open_ranks,
    unplayed,
)
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import Array, Record

# What the walking seat does: keep to the strategy, answer it as well as can be, or learn.
FOLLOW, RESPOND, LEARN = range(3)
_OFF_PATH = 1e-6  # Lets the average settle even where a seat's own play never takes it.

LEAK = np.dtype(
    [
        ("points", np.float64),  # Lost at this node, over all hands. Not yet divided by all deals.
        ("gain", np.float32),  # With the hand that loses most, each time that it comes up.
        ("hand", np.int16),
        ("played", np.int8),
        ("better", np.int8),
    ],
    align=True,
)


class Walk(NamedTuple):
    mode: int
    seat: int
    nodes: Array
    root: int
    endings: Endings
    payoff: Payoff
    prior: Array  # [seat, hand], at the root.
    weights: Array  # The strategy, in proportion to the entries above zero. Regrets, to LEARN.
    average: Array  # To LEARN: the other seat's average strategy.
    discounts: Array  # To LEARN: for regrets above and below zero, and this walk's weight.
    response: Array  # To RESPOND: gets a 1 for each best play.
    leaks: Array  # To RESPOND: for each node.
    shared: Array  # [node, hand]: the values of the subtrees that threads have walked.


class Stack(NamedTuple):
    """A thread's working space, by depth."""

    node: Array
    next_child: Array
    reach: Array  # [seat, hand]: its prior, times the chance that it plays its way here.
    probability: Array  # [rank, hand left]: of the seat in turn playing the rank.
    outcome: Array  # [rank, hand left]: the walking seat's value after the rank.
    value: Array  # [hand]
    scratch: Array


def new_stack() -> Stack:
    return Stack(
        np.zeros(DEPTHS, np.int64),
        np.zeros(DEPTHS, np.int64),
        np.zeros((DEPTHS, 2, ALL_HANDS)),
        np.zeros((DEPTHS, RANKS, AFTER_A_CARD)),
        np.zeros((DEPTHS, RANKS, AFTER_A_CARD)),
        np.zeros((DEPTHS, ALL_HANDS)),
        np.zeros((KEPT + 1, ALL_HANDS)),
    )


@compiled
def read_probabilities(node: Record, weights: Array, probability: Array, scratch: Array) -> None:
    """Scale each hand's weights to add up to 1. A hand with none plays its ranks alike."""
    low, high = open_ranks(node)
    left, width = node["held"][node["turn"]] - 1, hands_after(node, node["turn"])
    for hand in range(hands_at(node, node["turn"]) if high else 0):
        scratch[0, hand] = 0.0
    for rank in range(low, high):
        first = first_entry(node, rank)
        for rest in range(width):
            probability[rank, rest] = max(float(weights[first + rest]), 1e-30)
            scratch[0, WITH_RANK[left, rank, rest]] += probability[rank, rest]
    for rank in range(low, high):
        for rest in range(width):
            share = probability[rank, rest] / scratch[0, WITH_RANK[left, rank, rest]]
            probability[rank, rest] = share if share > 1e-15 else 0.0


@inlined
def _update_reach(walk: Walk, stack: Stack, depth: int, node: Record) -> bool:
    """Work out the reach of a node from its parent's. False if the other seat never comes here."""
    reach, reached = stack.reach, False
    for seat in range(2):
        moved = depth > walk.root and walk.nodes[node["parent"]]["turn"] == seat
        for hand in range(hands_at(node, seat)):
            if moved:
                before = WITH_RANK[node["held"][seat], node["rank"], hand]
                share = (
                    reach[depth - 1, seat, before]
                    * stack.probability[depth - 1, node["rank"], hand]
                )
            else:
                share = (
                    reach[depth - 1, seat, hand] if depth > walk.root else walk.prior[seat, hand]
                )
            reach[depth, seat, hand] = share
            reached |= seat != walk.seat and share > 0
    return reached


@inlined
def _end(walk: Walk, stack: Stack, depth: int, at: int, rank: int) -> None:
    """The outcome of a rank that leaves each seat one card at most. Hand h is then KING - h."""
    node, seat, other = walk.nodes[at], walk.seat, 1 - walk.seat
    own_hands, other_hands = hands_after(node, seat), hands_after(node, other)
    own_left = node["held"][seat] - int(seat == node["turn"])
    other_left = node["held"][other] - int(other == node["turn"])
    start = walk.endings.start[at] + (rank - open_ranks(node)[0]) * own_hands * other_hands
    own_step, other_step = (other_hands, 1) if seat == PONE else (1, own_hands)
    ways = node["ways"] * unplayed(node["deck"], rank) * (1.0 if seat == DEALER else -1.0)
    total = stack.outcome[depth, rank] if seat == node["turn"] else stack.value[depth]
    payoff, points, before = walk.payoff, walk.endings.points, standing(walk.payoff.needs, node)
    for theirs in range(other_hands):
        deck = drawn(node["deck"], rank)
        if other == node["turn"]:
            held = WITH_RANK[other_left, rank, theirs]
            weight = ways * stack.reach[depth, other, held] * stack.probability[depth, rank, theirs]
        else:
            weight = ways * stack.reach[depth, other, theirs]
        if other_left:
            weight *= unplayed(deck, KING - theirs)
            deck = drawn(deck, KING - theirs)
        first = start + theirs * other_step
        if weight and len(payoff.starters):
            other_hand = kept_by(node, other, rank, theirs)
            for ours in range(own_hands):
                if cards := (unplayed(deck, KING - ours) if own_left else 1):
                    pegged = pegged_by(before, points[np.uint64(first + ours * own_step)])
                    own_hand = kept_by(node, seat, rank, ours)
                    hands = (own_hand, other_hand) if seat == PONE else (other_hand, own_hand)
                    rest = drawn(deck, KING - ours) if own_left else deck
                    total[ours] += weight * cards * after_show(payoff, rest, hands, pegged)
        elif weight:  # The same without the show, as a loop of its own because it is so short.
            for ours in range(own_hands):
                cards = unplayed(deck, KING - ours) if own_left else 1
                pegged = pegged_by(before, points[np.uint64(first + ours * own_step)])
                total[ours] += weight * (cards * payoff.finals[pegged])


@inlined
def _peg_out(walk: Walk, stack: Stack, depth: int, node: Record) -> None:
    """The value of a leaf, which is the same whatever cards are still held."""
    seat, value = walk.seat, stack.value[depth]
    payoff = walk.payoff.finals[node["pegged"][PONE], node["pegged"][DEALER]]
    if payoff:
        counterfactual_reaches(node, seat, stack.reach[depth, 1 - seat], stack.scratch, value)
    for hand in range(hands_at(node, seat)):
        value[hand] *= payoff if seat == DEALER else -payoff


@compiled
def _open(walk: Walk, stack: Stack, depth: int, at: int) -> bool:
    node = walk.nodes[at]
    if not _update_reach(walk, stack, depth, node):
        return False
    stack.node[depth], stack.next_child[depth] = at, node["child"]
    read_probabilities(node, walk.weights, stack.probability[depth], stack.scratch)
    low, high = open_ranks(node)
    for rank in range(low, high):
        for hand in range(hands_after(node, walk.seat) if node["turn"] == walk.seat else 0):
            stack.outcome[depth, rank, hand] = 0.0
    for hand in range(hands_at(node, walk.seat)):
        stack.value[depth, hand] = 0.0
    if node["over"]:
        _peg_out(walk, stack, depth, node)
    for rank in range(low, high if is_ending(node) else low):
        if unplayed(node["deck"], rank):
            _end(walk, stack, depth, at, rank)
    return True


@inlined
def _respond(walk: Walk, stack: Stack, depth: int, node: Record) -> None:
    """Take each hand's best rank, and note what the strategy loses here by not doing so."""
    low, high = open_ranks(node)
    held, leak, worst = node["held"][walk.seat], walk.leaks[stack.node[depth]], 0.0
    best, usual = stack.scratch[0], stack.value[depth]
    choice = stack.scratch[1]
    for hand in range(hands_at(node, walk.seat)):
        best[hand], choice[hand] = 0.0, -1.0
    for rank in range(low, high):
        for rest in range(hands_after(node, walk.seat)):
            hand, outcome = WITH_RANK[held - 1, rank, rest], stack.outcome[depth, rank, rest]
            if choice[hand] < 0 or outcome > best[hand]:
                best[hand], choice[hand] = outcome, rank
    for hand in range(hands_at(node, walk.seat)):
        gap, usual[hand] = best[hand] - usual[hand], best[hand]
        if choice[hand] >= 0:
            rank = int(choice[hand])
            walk.response[first_entry(node, rank) + without_rank(held, hand, rank)] = 1
            lost = gap * stack.reach[depth, walk.seat, hand]
            leak["points"] += lost
            if lost > worst:
                worst, leak["hand"], leak["better"], leak["gain"] = lost, hand, rank, gap
    if worst > 0:
        other_reach = stack.reach[depth, 1 - walk.seat]
        leak["gain"] /= counterfactual_reach(node, walk.seat, leak["hand"], other_reach)
        most = 0.0
        for rank in range(low, high):
            rest = without_rank(held, leak["hand"], rank)
            if rest >= 0 and rank != leak["better"] and stack.probability[depth, rank, rest] > most:
                most, leak["played"] = stack.probability[depth, rank, rest], rank


@compiled
def _close(walk: Walk, stack: Stack, depth: int) -> None:
    node = walk.nodes[stack.node[depth]]
    low, high = open_ranks(node)
    turn, value, probability = node["turn"], stack.value[depth], stack.probability[depth]
    left, width = node["held"][turn] - 1, hands_after(node, turn)
    for rank in range(low, high if turn == walk.seat else low):
        for rest in range(width):
            hand = WITH_RANK[left, rank, rest]
            value[hand] += probability[rank, rest] * stack.outcome[depth, rank, rest]
    if walk.mode == RESPOND and turn == walk.seat and not node["over"]:
        _respond(walk, stack, depth, node)
    for rank in range(low, high if walk.mode == LEARN and left else low):
        first = first_entry(node, rank)
        for rest in range(width):
            hand = WITH_RANK[left, rank, rest]
            if turn == walk.seat:
                regret = walk.weights[first + rest] + stack.outcome[depth, rank, rest] - value[hand]
                walk.weights[first + rest] = regret * walk.discounts[0 if regret > 0 else 1]
            else:
                reach = stack.reach[depth, turn, hand] + _OFF_PATH
                walk.average[first + rest] += walk.discounts[2] * reach * probability[rank, rest]


@inlined
def _back_up(walk: Walk, stack: Stack, depth: int, node: Record, value: Array) -> None:
    """Add a node's value to its parent, which is at this depth."""
    chose = walk.nodes[node["parent"]]["turn"] == walk.seat
    total = stack.outcome[depth, node["rank"]] if chose else stack.value[depth]
    for hand in range(hands_at(node, walk.seat)):
        total[hand] += value[hand]


@compiled
def walk_from(walk: Walk, stack: Stack, path: Array, first_shared: int) -> bool:
    """Walk the subtree at the end of a path from the root, and leave its value on the stack.

    Nodes from `first_shared` on are not entered: their values are in `walk.shared`. False if the
    other seat never takes the path.
    """
    for step in range(len(path)):
        if not _open(walk, stack, walk.root + step, path[step]):
            return False
    depth = top = walk.root + len(path) - 1
    while depth >= top:
        node, child = walk.nodes[stack.node[depth]], stack.next_child[depth]
        stack.next_child[depth] += 1
        if child == node["child"] + node["children"]:
            _close(walk, stack, depth)
            depth -= 1
            if depth >= top:
                _back_up(walk, stack, depth, node, stack.value[depth + 1])
        elif child >= first_shared:
            _back_up(walk, stack, depth, walk.nodes[child], walk.shared[child - first_shared])
        elif _open(walk, stack, depth + 1, child):
            depth += 1
    return True
