"""What the last cards peg, once neither seat has a choice. The kernel plays each ending once.

An ending starts with a play that leaves each seat one card at most. What it pegs depends only on
the count, the gos and the top of the pile, so most endings share their points with many others.

A seat's last card is numbered as a hand of one card, so that 0 is the king. It is also 0 for a seat
that has none. Vectors have a lane for each last card.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.hands import DEALER, FITTING, KING, PONE
from cribbage_agents.rank_game.tree import (
    Tree,
    endless_game,
    held_after,
    is_ending,
    open_ranks,
    play_at,
)
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, RANKS, value_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import EMPTY_PILE, laid_on, top_rank, under_top
from cribbage_env.kernel.simd import LANES, Vector, load, minimum, where
from cribbage_env.kernel.state import PLAY, Array, Games, Record
from cribbage_env.kernel.turns import play

# Points in the order in which they are pegged, since either seat may peg out: by the seat in turn,
# by the other seat's last card, and by the seat in turn after that.
_FIRST, _OTHERS, _LAST = range(3)
_NO_ENDING = -1


class Endings(NamedTuple):
    kind: Array  # By node. Nodes that differ only in their past are of one kind.
    table: Array  # [kind, rank played]: which of `points` is its own.
    # [table, whether the lanes are the seat in turn's, the other last card, _FIRST to _LAST, lane]
    points: Array


@inlined
def _live_pile(pile: int, more_cards: int) -> int:
    """The top of a pile, as far down as so many more cards could make a pair or a run with it."""
    live = cards = ranks = 0
    low, high = RANKS, 0
    rest = int(pile)
    while rest:
        rank = top_rank(rest)
        rest = under_top(rest)
        cards += 1
        ranks |= 1 << rank
        low = min(low, rank)
        high = max(high, rank)
        could_be_a_run = size(ranks) == cards and high - low < cards + more_cards
        if low == high or could_be_a_run:
            live = cards
    top = EMPTY_PILE
    for _ in range(live):  # Upside down, which does as well for a key.
        top = laid_on(top, top_rank(pile))
        pile = under_top(pile)
    return top


@inlined
def _key(node: Record, pile: int, count: int, more_cards: int) -> int:
    """One number for all that the points of the next cards depend on."""
    key = _live_pile(pile, more_cards) * (MAX_COUNT + 1) + count
    for place in range(2):
        seat = (node["turn"] + place) % 2
        key = key * (KEPT + 1) + int(node["held"][seat])
        key = key * 2 + (int(node["said_go"]) >> seat & 1)
    return key


@compiled
def _write_node_keys(nodes: Array, keys: Array) -> None:
    for at in range(len(nodes)):
        node = nodes[at]
        if is_ending(node):
            cards = node["held"][PONE] + node["held"][DEALER]
            keys[at] = _key(node, node["pile"], node["count"], cards)


@compiled
def _write_play_keys(nodes: Array, keys: Array) -> None:
    for at in range(len(nodes)):
        node = nodes[at]
        cards = node["held"][PONE] + node["held"][DEALER]
        for rank in range(open_ranks(node)[1] if is_ending(node) else 0):
            pile = laid_on(node["pile"], rank)
            keys[at, rank] = _key(node, pile, node["count"] + value_of(rank), cards - 1)


@inlined
def _play_to_the_end(g: Record, seat: int, points: Array) -> None:
    """Finish a game in which a seat has just made an ending's first play, and note its points."""
    points[_FIRST] = g["scores"][seat]
    while g["phase"] == PLAY:
        play(g, lowest(g["hand"][g["turn"]]))
        if g["hand"][1 - seat]:
            points[_FIRST] = g["scores"][seat]
    points[_OTHERS] = g["scores"][1 - seat]
    points[_LAST] = g["scores"][seat] - points[_FIRST]


@compiled
def _write_points(scratch: Games, nodes: Array, ranks: Array, points: Array) -> None:
    g = scratch[0]
    for table in range(len(nodes)):
        node = nodes[table]
        turn = node["turn"]
        if not is_ending(node) or ranks[table] >= open_ranks(node)[1]:
            continue
        for pones in range(FITTING[held_after(node, PONE), 0]):
            for dealers in range(FITTING[held_after(node, DEALER), 0]):
                play_at(g, node, ranks[table], KING - pones, KING - dealers)
                movers, others = (pones, dealers) if turn == PONE else (dealers, pones)
                _play_to_the_end(g, turn, points[table, 1, others, :, movers])


def _kinds(keys: Array) -> tuple[Array, Array]:
    """A number for each key, shared by those that are equal; and where each kind can be found."""
    distinct = np.unique(keys)
    kinds = np.searchsorted(distinct, keys).astype(np.int32)
    examples = np.empty(len(distinct), np.int64)
    examples[kinds] = np.arange(len(keys))
    return kinds, examples


def tabulate_endings(tree: Tree) -> Endings:
    node_keys = np.full(len(tree.nodes), _NO_ENDING)
    _write_node_keys(tree.nodes, node_keys)
    kinds, examples = _kinds(node_keys)
    nodes = tree.nodes[examples]
    nodes["pegged"] = 0

    play_keys = np.full((len(nodes), RANKS), _NO_ENDING)
    _write_play_keys(nodes, play_keys)
    tables, examples = _kinds(play_keys.ravel())
    points = np.zeros((len(examples), 2, RANKS, 3, LANES), np.int8)
    scratch = endless_game(tree.start.rules)
    _write_points(scratch, nodes[examples // RANKS], examples % RANKS, points)
    points[:, 0, :, :, :RANKS] = points[:, 1, :, :, :RANKS].swapaxes(1, 3)

    # Many keys give the same points, and fewer tables miss the cache less.
    same, examples = _kinds(points.reshape(len(points), -1).view(f"S{points[0].size}").ravel())
    return Endings(kinds, same[tables].reshape(play_keys.shape), points[examples])


@inlined
def table_for(endings: Endings, node: Record, at: int, rank: int, seat: int) -> tuple[int, int]:
    """Where `points` has the ending that starts with a rank, in lanes for a seat's last card."""
    return endings.table[endings.kind[at], rank], int(seat == node["turn"])


@inlined
def pegged_in_all(node: Record, points: Array, needs: tuple[int, int]) -> tuple[Vector, Vector]:
    """The whole play's points for the seat in turn and the other, until either has its needs."""
    turn = node["turn"]
    other = 1 - turn
    movers = load(points[_FIRST], 0) + node["pegged"][turn]
    others = where(movers < needs[turn], load(points[_OTHERS], 0), 0) + node["pegged"][other]
    movers += where(others < needs[other], load(points[_LAST], 0), 0)
    return minimum(movers, needs[turn]), minimum(others, needs[other])
