"""Every way in which the play can go from the root, for one hand against a range and a strategy."""

from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.endings import Endings, pegged_in_all, table_for
from cribbage_agents.rank_game.hands import DEALER, PONE, RANKS_IN, without_rank
from cribbage_agents.rank_game.tree import (
    NO_NODE,
    draw_hand,
    first_entry,
    hands_at,
    is_ending,
    open_ranks,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import Array, Record

NO_MOVE = NO_RANK = -1

# A play of the one hand, at a node. A node's moves lie together, after those that lead to it.
MOVE = np.dtype(
    [
        ("reach", np.float64),  # The chance that the strategy makes it and the hand's earlier ones.
        ("previous", np.int32),
        ("opening", np.int32),  # The move at the root that it follows from.
        ("rank", np.int8),
        ("choices", np.int8),  # How many moves its node has.
    ],
    align=True,
)
# The play of two known hands, so far or to its end.
LINE = np.dtype(
    [
        ("chance", np.float64),  # That the other seat has its hand and plays it so.
        ("node", np.int32),
        ("move", np.int32),  # The one hand's last.
        ("kept", np.int16, 2),  # By seat.
        ("left", np.int16, 2),
        ("pegged", np.int8, 2),  # At the end.
        ("reply", np.int8),  # The first rank that the other seat plays.
    ],
    align=True,
)


class Lister(NamedTuple):
    nodes: Array
    root: int
    endings: Endings
    needs: tuple[int, int]
    strategy: Array
    first_move: Array  # By node.
    moves: Array
    lines: Array  # Those that have ended.
    waiting: Array  # A stack of those that have not.


@inlined
def _weight(strategy: Array, node: Record, hand: int, rank: int) -> float:
    """The strategy's entry for a rank in the hand of the seat in turn."""
    rest = without_rank(node["held"][node["turn"]], hand, rank)
    return float(strategy[first_entry(node, rank) + rest])


@inlined
def _choice(node: Record, hand: int, place: int) -> int:
    """The rank at a place in the hand, if it can be played and is the first of its kind."""
    ranks = RANKS_IN[node["held"][node["turn"]], hand]
    if ranks[place] >= open_ranks(node)[1] or (place and ranks[place] == ranks[place - 1]):
        return NO_RANK
    return int(ranks[place])


@inlined
def _probability(strategy: Array, node: Record, hand: int, rank: int) -> float:
    total = 0.0
    choices = 0
    for place in range(node["held"][node["turn"]]):
        choice = _choice(node, hand, place)
        if choice != NO_RANK:
            total += _weight(strategy, node, hand, choice)
            choices += 1
    return _weight(strategy, node, hand, rank) / total if total else 1 / choices


@inlined
def _fits(node: Record, line: Record) -> bool:
    """Whether the line's hands say just the gos that lead to a node."""
    for seat in (PONE, DEALER):
        if line["left"][seat] >= hands_at(node, seat):
            return False
    return node["over"] or _choice(node, line["left"][node["turn"]], 0) != NO_RANK


@inlined
def _next_node(nodes: Array, node: Record, rank: int, line: Record) -> int:
    for child in range(node["child"], node["child"] + node["children"]):
        if nodes[child]["rank"] == rank and _fits(nodes[child], line):
            return child
    return NO_NODE


@compiled
def _add_moves(lister: Lister, line: Record, made: int) -> int:
    """List the one hand's moves at a line's node. Returns how many moves there are in all."""
    node = lister.nodes[line["node"]]
    hand = line["left"][node["turn"]]
    first = made
    for place in range(node["held"][node["turn"]]):
        rank = _choice(node, hand, place)
        if rank == NO_RANK:
            continue
        move = lister.moves[made]
        move["rank"] = rank
        move["previous"] = line["move"]
        move["reach"] = _probability(lister.strategy, node, hand, rank)
        move["opening"] = made
        if line["move"] != NO_MOVE:
            move["reach"] *= lister.moves[line["move"]]["reach"]
            move["opening"] = lister.moves[line["move"]]["opening"]
        made += 1
    for i in range(first, made):
        lister.moves[i]["choices"] = made - first
    lister.first_move[line["node"]] = first
    return made


@inlined
def _play(lister: Lister, line: Record, rank: int) -> bool:
    """Play a rank in a line. Returns whether that ends it."""
    at = line["node"]
    node = lister.nodes[at]
    turn = node["turn"]
    other = 1 - lister.nodes[lister.root]["turn"]
    line["left"][turn] = without_rank(node["held"][turn], line["left"][turn], rank)
    if line["reply"] == NO_RANK and turn == other:
        line["reply"] = rank
    if is_ending(node):
        if line["reply"] == NO_RANK and node["held"][other]:
            line["reply"] = RANKS_IN[1, line["left"][other], 0]
        table = lister.endings.points[table_for(lister.endings, node, at, rank, turn)]
        points = table[line["left"][1 - turn]]
        movers, others = pegged_in_all(node, points, lister.needs)
        line["pegged"][turn] = movers[line["left"][turn]]
        line["pegged"][1 - turn] = others[line["left"][turn]]
        return True
    line["node"] = _next_node(lister.nodes, node, rank, line)
    child = lister.nodes[line["node"]]
    line["pegged"][PONE] = child["pegged"][PONE]
    line["pegged"][DEALER] = child["pegged"][DEALER]
    return child["over"]


@compiled
def _play_out(lister: Lister, moves: int, lines: int) -> tuple[int, int]:
    """Follow the one waiting line to all its ends. Returns the new counts of moves and lines."""
    seat = lister.nodes[lister.root]["turn"]
    waiting = 1
    while waiting:
        waiting -= 1
        lister.waiting[-1] = lister.waiting[waiting]  # Its branches will take its place.
        line = lister.waiting[-1]
        node = lister.nodes[line["node"]]
        hand = line["left"][node["turn"]]
        if node["turn"] == seat and lister.first_move[line["node"]] == NO_MOVE:
            moves = _add_moves(lister, line, moves)
        move = lister.first_move[line["node"]]
        for place in range(node["held"][node["turn"]]):
            rank = _choice(node, hand, place)
            if rank == NO_RANK:
                continue
            lister.waiting[waiting] = line
            branch = lister.waiting[waiting]
            if node["turn"] == seat:
                branch["move"] = move
                move += 1
            else:
                branch["chance"] *= _probability(lister.strategy, node, hand, rank)
            if branch["chance"] == 0:
                continue
            if _play(lister, branch, rank):
                lister.lines[lines] = branch
                lines += 1
            else:
                waiting += 1
    return moves, lines


@compiled
def list_lines(
    lister: Lister, hand: int, kept: int, prior: Array, others_kept: Array
) -> tuple[int, int]:
    """Returns how many moves and lines it wrote.

    `hand` is what is left of `kept`. `prior` and `others_kept` are by the other seat's hand left.
    """
    root = lister.nodes[lister.root]
    seat = root["turn"]
    other = 1 - seat
    ways, deck = draw_hand(root["deck"], root["held"][seat], hand)
    total = 0.0
    for theirs in range(len(others_kept)):
        total += prior[theirs] * draw_hand(deck, root["held"][other], theirs)[0]
    moves = lines = 0
    if ways == 0 or total == 0:
        return moves, lines
    for theirs in range(len(others_kept)):
        line = lister.waiting[0]
        line["chance"] = prior[theirs] * draw_hand(deck, root["held"][other], theirs)[0] / total
        line["node"] = lister.root
        line["move"] = NO_MOVE
        line["reply"] = NO_RANK
        line["kept"][seat] = kept
        line["kept"][other] = others_kept[theirs]
        line["left"][seat] = hand
        line["left"][other] = theirs
        if line["chance"] > 0:
            moves, lines = _play_out(lister, moves, lines)
    return moves, lines
