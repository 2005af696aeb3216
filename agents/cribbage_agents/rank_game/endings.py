"""What the last cards peg, once neither seat has a choice. The kernel plays each ending once."""

from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.hands import DEALER, KING, PONE, WITH_RANK
from cribbage_agents.rank_game.tree import (
    Tree,
    endless_game,
    hands_after,
    is_ending,
    open_ranks,
    play_at,
)
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import EMPTY_PILE, laid_on, top_rank, under_top
from cribbage_env.kernel.state import PLAY, Array, Games, Record
from cribbage_env.kernel.turns import play

_MOST_CARDS = 3  # In an ending.

# Points in the order in which they are pegged, since either seat may peg out.
ENDING = np.dtype(
    [
        ("first", np.int8),  # By the seat in turn, before the other's last card.
        ("other", np.int8),
        ("last", np.int8),  # By the seat in turn, after it.
    ]
)


class Endings(NamedTuple):
    start: Array  # Where each node's points start. Nodes that differ only in their past share them.
    points: Array  # An ENDING, by rank played, pone's hand and dealer's hand.


@inlined
def _live_pile(pile: int) -> int:
    """The top of a pile, as far down as an ending's cards could make a pair or a run with it."""
    live, cards, ranks, rest = 0, 0, 0, int(pile)
    low, high = RANKS, 0
    while rest:
        rank, rest, cards = top_rank(rest), under_top(rest), cards + 1
        ranks, low, high = ranks | 1 << rank, min(low, rank), max(high, rank)
        if low == high or (size(ranks) == cards and high - low < cards + _MOST_CARDS):
            live = cards
    top = EMPTY_PILE
    for _ in range(live):  # Upside down, which does as well for a key.
        top, pile = laid_on(top, top_rank(pile)), under_top(pile)
    return top


@inlined
def _length(node: Record) -> int:
    low, high = open_ranks(node)
    return (high - low) * hands_after(node, PONE) * hands_after(node, DEALER)


@compiled
def _describe(nodes: Array, keys: Array, lengths: Array) -> None:
    for i in range(len(nodes)):
        node = nodes[i]
        if is_ending(node):
            key = _live_pile(node["pile"]) * (MAX_COUNT + 1) + int(node["count"])
            key = (key * 2 + int(node["turn"])) * 4 + int(node["said_go"])
            for seat in range(2):
                key = (key * (KEPT + 1) + int(node["held"][seat])) * RANKS + node["floor"][seat]
            keys[i], lengths[i] = key, _length(node)


@inlined
def _finish(g: Record, seat: int, ending: Record) -> None:
    ending["first"] = g["scores"][seat]
    while g["phase"] == PLAY:
        play(g, lowest(g["hand"][g["turn"]]))
        if g["hand"][1 - seat]:
            ending["first"] = g["scores"][seat]
    ending["other"], ending["last"] = g["scores"][1 - seat], g["scores"][seat] - ending["first"]


@compiled
def _play_out(scratch: Games, nodes: Array, points: Array) -> None:
    g, at = scratch[0], 0
    for i in range(len(nodes)):
        node = nodes[i]
        low, high = open_ranks(node)
        for rank in range(low, high if is_ending(node) else low):
            for pones in range(hands_after(node, PONE)):
                for dealers in range(hands_after(node, DEALER)):
                    play_at(g, node, rank, KING - pones, KING - dealers)
                    _finish(g, node["turn"], points[at])
                    at += 1


def tabulate_endings(tree: Tree) -> Endings:
    keys, lengths = np.zeros((2, len(tree.nodes)), np.int64)
    _describe(tree.nodes, keys, lengths)
    _, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    ends = np.cumsum(lengths[examples])
    points, nodes = np.empty(ends[-1], ENDING), tree.nodes[examples]
    nodes["pegged"] = 0
    _play_out(endless_game(tree.start.rules), nodes, points)
    return Endings((ends - lengths[examples])[kinds], points)


class Standing(NamedTuple):
    """As an ending begins, for the seat in turn and for the other."""

    turn: int
    pegged: tuple[int, int]
    needs: tuple[int, int]


@inlined
def standing(needs: tuple[int, int], node: Record) -> Standing:
    turn = int(node["turn"])
    pegged = int(node["pegged"][turn]), int(node["pegged"][1 - turn])
    return Standing(turn, pegged, (needs[turn], needs[1 - turn]))


@inlined
def pegged_by(before: Standing, ending: Record) -> tuple[np.uint64, np.uint64]:
    """The pone's points and the dealer's in the whole play, which stops when either is out."""
    own = before.pegged[0] + int(ending["first"])
    other = before.pegged[1] + int(ending["other"]) * (own < before.needs[0])
    own += int(ending["last"]) * (other < before.needs[1])
    pone, dealer = (own, other) if before.turn == PONE else (other, own)
    return np.uint64(pone), np.uint64(dealer)  # Unsigned indexes need no check for wrapping.


@inlined
def pegged_in_ending(
    endings: Endings,
    needs: tuple[int, int],
    node: Record,
    at: int,
    rank: int,
    left: tuple[int, int],
) -> tuple[np.uint64, np.uint64]:
    """`pegged_by`, for an ending that starts with a rank and leaves the seats these hands."""
    row = (rank - open_ranks(node)[0]) * hands_after(node, PONE) + left[PONE]
    place = endings.start[at] + row * hands_after(node, DEALER) + left[DEALER]
    return pegged_by(standing(needs, node), endings.points[place])


@inlined
def kept_by(node: Record, seat: int, rank: int, last: int) -> int:
    """A seat's four cards, in an ending that starts with a rank and leaves it the hand `last`."""
    hand, cards = int(node["shown"][seat]), KEPT - node["held"][seat]
    if seat == node["turn"]:
        hand, cards = int(WITH_RANK[cards, rank, hand]), cards + 1
    return int(WITH_RANK[cards, KING - last, hand]) if cards < KEPT else hand
