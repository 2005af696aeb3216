"""The public tree of the play: a node for each history of ranks and gos that leaves a choice.

The kernel makes every move. It is given stand-in hands, since all that it asks of the cards still
held is whether one of them can be played. A node at which a seat has pegged out is a leaf.

A game that starts part of the way through the play has one node for each card already played, and
then its root. So a node's depth is always the number of cards played.

A strategy has an entry for each node, playable rank and hand that is left after that rank. Stored
strategies depend on that order, and on the order of the nodes.
"""

import functools
import math
from typing import NamedTuple, cast

import numpy as np

from cribbage_agents.engine.board_values import OUT_OF_REACH
from cribbage_agents.rank_game.hands import (
    DEALER,
    FITTING,
    KING,
    ORDERS,
    PONE,
    RANKS_IN,
    WITH_RANK,
    joined,
)
from cribbage_agents.rank_game.start import Start
from cribbage_env import position
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import KEPT, SUITS, only, playable, value_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import OVER, PLAY, SAID_GO, Array, Games, Record
from cribbage_env.kernel.turns import play
from cribbage_env.notation import RANK_LETTERS
from cribbage_env.rules import Rules

DEPTHS = 2 * KEPT - 1
NO_NODE = -1
_MOST_CHILDREN = 3  # For each rank: nobody says go, one seat does, or both do.
_BITS = 3  # For each rank in a deck.

WEIGHT = np.dtype(np.uint16)  # An entry of a finished strategy.
NODE = np.dtype(
    [
        ("deck", np.int64),  # How many cards of each rank are unplayed.
        ("pile", np.int32),
        ("ways", np.int32),  # To draw the ranks played so far from the deck, in order.
        ("parent", np.int32),
        ("child", np.int32),  # The first of its children.
        ("entry", np.int32),  # The first of its entries in a strategy.
        ("shown", np.int16, 2),  # The ranks that each seat has played, as a hand.
        ("children", np.int8),
        ("rank", np.int8),  # The play that led here.
        ("gos", np.int8),  # A bit for each seat that said go after that play.
        ("pegged", np.int8, 2),  # So far, by each seat.
        ("over", np.bool_),  # The last play won the game.
        ("turn", np.int8),  # This seat is known to have a card that it can play.
        ("count", np.int8),
        ("said_go", np.int8),
        ("held", np.int8, 2),
        ("floor", np.int8, 2),  # The lowest rank that each seat's gos allow it.
    ],
    align=True,
)


class Tree(NamedTuple):
    start: Start
    nodes: Array  # In order of the number of cards played.
    levels: Array  # Where each number of cards played starts, and the end.
    entries: int

    @property
    def root(self) -> int:
        return len(self.start.plays)


@inlined
def unplayed(deck: int, rank: int) -> int:
    return (int(deck) >> (_BITS * int(rank))) & (2**_BITS - 1)


@inlined
def drawn(deck: int, rank: int) -> int:
    return int(deck) - (1 << (_BITS * int(rank)))


@inlined
def draw_hand(deck: int, held: int, hand: int) -> tuple[int, int]:
    """The ways to draw a hand's ranks in order, and the deck that is left."""
    ways = 1
    for place in range(held):
        rank = RANKS_IN[held, hand, place]
        if unplayed(deck, rank) == 0:
            return 0, 0
        ways, deck = ways * unplayed(deck, rank), drawn(deck, rank)
    return ways, int(deck)


@compiled
def _write_ways(deck: int, held: int, ways: Array) -> None:
    for hand in range(len(ways)):
        ways[hand] = draw_hand(deck, held, hand)[0] / ORDERS[held, hand]


def ways_to_draw(deck: int, held: int) -> Array:
    """By hand of so many cards: how many sets of the deck's cards have its ranks."""
    ways = np.empty(FITTING[held, 0])
    _write_ways(deck, held, ways)
    return ways


@inlined
def open_ranks(node: Record) -> tuple[int, int]:
    """The range of ranks that the seat in turn could play."""
    if node["over"]:
        return 0, 0
    return int(node["floor"][node["turn"]]), size(playable(node["count"])) // SUITS


@inlined
def hands_at(node: Record, seat: int) -> int:
    return int(FITTING[node["held"][seat], node["floor"][seat]])


@inlined
def held_after(node: Record, seat: int) -> int:
    """How many cards a seat holds, once the seat in turn has played."""
    held = int(node["held"][seat])
    return held - 1 if seat == node["turn"] else held


@inlined
def hands_after(node: Record, seat: int) -> int:
    """`hands_at`, once the seat in turn has played."""
    return int(FITTING[held_after(node, seat), node["floor"][seat]])


@inlined
def first_entry(node: Record, rank: int) -> int:
    return int(node["entry"]) + (rank - open_ranks(node)[0]) * hands_after(node, node["turn"])


@inlined
def is_ending(node: Record) -> bool:
    """After this play, no seat has a choice left."""
    own, other = node["held"][node["turn"]], node["held"][1 - node["turn"]]
    return own <= 2 and other <= 1 and not node["over"]


@inlined
def choice_matters(node: Record) -> bool:
    """Not with one card, nor with the last two of the deal on a new count, which peg alike."""
    own, other = node["held"][node["turn"]], node["held"][1 - node["turn"]]
    return own > 2 or (own == 2 and (other > 0 or node["count"] > 0))


@inlined
def play_at(g: Record, node: Record, rank: int, pones: int, dealers: int) -> None:
    """Play a rank at a node, with one card of the given rank for all that each seat has left."""
    g["phase"], g["turn"], g["logged"] = PLAY, node["turn"], 0
    g["pile"], g["count"], g["said_go"] = node["pile"], node["count"], node["said_go"]
    for seat in range(2):
        card = SUITS * (pones if seat == PONE else dealers) + 1 + seat
        g["hand"][seat] = only(card) if held_after(node, seat) else 0
        g["scores"][seat] = g["first_scores"][seat] + node["pegged"][seat]
    play(g, SUITS * rank)


@compiled
def follow(g: Record, node: Record, rank: int, stuck: int, child: Record) -> None:
    """Write the node after a play, if the seats in `stuck` hold high cards and the others low."""
    low = node["floor"]
    play_at(g, node, rank, KING if stuck & 1 else low[PONE], KING if stuck & 2 else low[DEALER])
    child["deck"] = drawn(node["deck"], rank)
    child["ways"] = node["ways"] * unplayed(node["deck"], rank)
    child["rank"], child["gos"], child["over"] = rank, 0, g["phase"] == OVER
    child["pile"], child["count"] = g["pile"], g["count"]
    child["turn"], child["said_go"] = g["turn"], g["said_go"]
    for seat in range(2):
        child["held"][seat] = held_after(node, seat)
        child["pegged"][seat] = g["scores"][seat] - g["first_scores"][seat]
        child["floor"][seat], child["shown"][seat] = low[seat], node["shown"][seat]
    turn = node["turn"]
    child["shown"][turn] = WITH_RANK[KEPT - node["held"][turn], rank, node["shown"][turn]]
    ruled_out = size(playable(node["count"] + value_of(rank))) // SUITS
    for event in range(g["logged"]):
        if g["log_kind"][event] == SAID_GO:
            seat = g["log_seat"][event]
            child["gos"] |= 1 << seat
            child["floor"][seat] = max(low[seat], ruled_out)


@compiled
def _expand(scratch: Games, level: Array, first: int, below: Array) -> int:
    """Write the children of a level whose first node has this number. Returns how many."""
    made = 0
    for i in range(len(level)):
        node, before = level[i], made
        low, high = open_ranks(node)
        for rank in range(low, low if is_ending(node) else high):
            found = 0
            for stuck in range(4 if unplayed(node["deck"], rank) else 0):
                follow(scratch[0], node, rank, stuck, below[made])
                if not found & (1 << below[made]["gos"]):
                    found |= 1 << below[made]["gos"]
                    below[made]["parent"] = first + i
                    made += 1
        node["child"], node["children"] = first + len(level) + before, made - before
    return made


@compiled
def _number_entries(nodes: Array) -> int:
    entries = 0
    for i in range(len(nodes)):
        node = nodes[i]
        node["entry"] = entries
        low, high = open_ranks(node)
        entries += (high - low) * hands_after(node, node["turn"])
    return entries


def endless_game(rules: Rules) -> Games:
    """A game that has not been dealt and that no score can end. Seat 0 is the pone."""
    scratch = position.blank(rules, dealer=DEALER)
    scratch["target"] = OUT_OF_REACH
    return scratch


def root(ranks: tuple[int, ...]) -> Array:
    """The node before the lead, for a deck with all four cards of these ranks."""
    nodes = np.zeros(1, NODE)
    nodes["deck"] = sum(SUITS << (_BITS * rank) for rank in ranks)
    nodes["ways"], nodes["parent"], nodes["held"], nodes["turn"] = 1, NO_NODE, KEPT, PONE
    return nodes


def scratch_game(start: Start) -> Games:
    return endless_game(start.rules) if start.scores is None else start.blank()


def opening(start: Start) -> list[Array]:
    """The nodes from the lead to the root, each as a level of its own."""
    scratch = scratch_game(start)
    levels = [root(start.ranks)]
    if start.starter is not None:
        if start.starter not in start.ranks:
            raise ValueError("its deck has no such starter")
        levels[0]["deck"] = drawn(levels[0][0]["deck"], start.starter)
    for depth, (rank, gos) in enumerate(start.plays):
        node, ways = levels[-1][0], np.zeros(4, NODE)
        if rank in range(*open_ranks(node)) and unplayed(node["deck"], rank):
            for stuck in range(4):
                follow(scratch[0], node, rank, stuck, ways[stuck])
        ways = ways[(ways["gos"] == gos) & (ways["ways"] > 0) & ~ways["over"]][:1]
        if not len(ways):
            raise ValueError("its plays cannot be made")
        node["child"], node["children"], ways["parent"] = depth + 1, 1, depth
        levels.append(ways)
    return levels


def tree_within(start: Start, most_nodes: float) -> Tree | None:
    """The tree, unless it has more than so many nodes."""
    scratch, levels = scratch_game(start), opening(start)
    starts = list(range(len(levels) + 1))
    while len(levels) < DEPTHS:
        room = np.zeros(_MOST_CHILDREN * len(start.ranks) * int(_expandable(levels[-1])) + 1, NODE)
        made = _expand(scratch, levels[-1], starts[-2], room)
        levels.append(room[:made].copy())
        starts.append(starts[-1] + made)
        if starts[-1] > most_nodes:
            return None
    nodes = np.concatenate(levels).astype(NODE, copy=False)
    return Tree(start=start, nodes=nodes, levels=np.array(starts), entries=_number_entries(nodes))


@functools.lru_cache(maxsize=1)
def build_tree(start: Start) -> Tree:
    return cast(Tree, tree_within(start, math.inf))


@compiled
def _expandable(level: Array) -> int:
    found = 0
    for i in range(len(level)):
        found += not is_ending(level[i]) and not level[i]["over"]
    return found


@inlined
def child_of(nodes: Array, at: int, rank: int, gos: int) -> int:
    for child in range(nodes[at]["child"], nodes[at]["child"] + nodes[at]["children"]):
        if nodes[child]["rank"] == rank and nodes[child]["gos"] == gos:
            return child
    return NO_NODE


def whole_hands(tree: Tree, seat: int) -> Array:
    """For each hand that a seat could have left at the root, the four cards that it kept."""
    node = tree.nodes[tree.root]
    held = int(node["held"][seat])
    shown = RANKS_IN[KEPT - held, node["shown"][seat], : KEPT - held]
    return joined(held, np.arange(hands_at(node, seat)), shown)


def history(nodes: Array, at: int) -> str:
    """The play up to a node, as people write it."""
    words: list[str] = []
    while at:
        node = nodes[at]
        words[:0] = [RANK_LETTERS[node["rank"]], *["go"] * int(node["gos"]).bit_count()]
        at = node["parent"]
    return " ".join(words)
