"""What the last cards peg, once neither seat has a choice. The kernel plays each ending once."""

from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.hands import DEALER, KING, PONE
from cribbage_agents.rank_game.tree import Tree, hands_after, is_ending, open_ranks, play_at
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import PLAY, Array, Games, Record
from cribbage_env.kernel.turns import play


class Endings(NamedTuple):
    start: Array  # Where each node's points start. Nodes that differ only in their past share them.
    points: Array  # By rank played, pone's hand and dealer's hand: the dealer's less the pone's.


@inlined
def _length(node: Record) -> int:
    low, high = open_ranks(node)
    return (high - low) * hands_after(node, PONE) * hands_after(node, DEALER)


@compiled
def _describe(nodes: Array, keys: Array, lengths: Array) -> None:
    for i in range(len(nodes)):
        node = nodes[i]
        if is_ending(node):
            key = int(node["pile"]) * (MAX_COUNT + 1) + int(node["count"])
            key = (key * 2 + int(node["turn"])) * 4 + int(node["said_go"])
            for seat in range(2):
                key = (key * (KEPT + 1) + int(node["held"][seat])) * RANKS + node["floor"][seat]
            keys[i], lengths[i] = key, _length(node)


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
                    while g["phase"] == PLAY:
                        play(g, lowest(g["hand"][g["turn"]]))
                    points[at] = g["scores"][DEALER] - g["scores"][PONE]
                    at += 1


def tabulate_endings(tree: Tree) -> Endings:
    keys, lengths = np.zeros((2, len(tree.nodes)), np.int64)
    _describe(tree.nodes, keys, lengths)
    _, examples, kinds = np.unique(keys, return_index=True, return_inverse=True)
    ends = np.cumsum(lengths[examples])
    points = np.empty(ends[-1], np.int8)
    _play_out(tree.scratch.copy(), tree.nodes[examples], points)
    return Endings((ends - lengths[examples])[kinds], points)
