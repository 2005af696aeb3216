"""Real games that stand at a node of the tree, so that a policy can be asked about a hand there."""

import numpy as np

from cribbage_agents.rank_game.hands import DEALER, PONE, RANKS_IN, WITH_RANK
from cribbage_agents.rank_game.tree import DEPTHS
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import CARDS, DECK, KEPT, NO_CARD, SUITS, of_rank, only
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import below, derive
from cribbage_env.kernel.state import DISCARD, Array, Games, Record
from cribbage_env.kernel.turns import discard, play

QUESTION = np.dtype([("node", np.int32), ("hand", np.int32), ("reach", np.float32)])


@inlined
def _next_free(free: int, card: int) -> int:
    """This card if it is free, else the next that is, round the deck."""
    later = free >> card << card
    return only(lowest(later if later else free))


@inlined
def _suited(free: int, rank: int, word: int) -> int:
    return _next_free(free & of_rank(rank), SUITS * rank + below(word, SUITS))


@compiled
def _stage(g: Record, nodes: Array, question: Record, key: int, sample: int, path: Array) -> None:
    """Deal and play a real game up to a question."""
    at, hand, depth = int(question["node"]), int(question["hand"]), 0
    cut = 0 if g["starter"] == NO_CARD else only(g["starter"])
    seat, free = nodes[at]["turn"], DECK & ~cut
    held, other = nodes[at]["held"][seat], 1 - seat
    while at:  # The path runs backwards.
        path[depth], depth = at, depth + 1
        rank, at = nodes[at]["rank"], nodes[at]["parent"]
        if nodes[at]["turn"] == seat:
            hand, held = int(WITH_RANK[held, rank, hand]), held + 1
    word = derive(derive(derive(key, seat), hand), sample)
    for place in range(KEPT):
        g["hand"][seat] |= _suited(free, RANKS_IN[KEPT, hand, place], derive(word, place))
        free &= ~g["hand"][seat]
    for step in range(depth - 1, -1, -1):
        node = nodes[path[step]]
        if nodes[node["parent"]]["turn"] == other:
            g["hand"][other] |= _suited(free, node["rank"], word)
            free &= ~g["hand"][other]
    thrown, draw = cut, KEPT
    while size(thrown) < 3:  # Two discards and, last, the starter.
        card, draw = below(derive(word, draw), CARDS), draw + 1
        g["starter"] = g["starter"] if cut else card
        thrown |= only(card) & free
    free &= ~thrown
    # The other seat's unplayed cards are high, which fits any go. The bot cannot see them.
    others_throw = 0
    for card in range(CARDS - 1, -1, -1):
        if free & only(card) and size(g["hand"][other]) < KEPT:
            g["hand"][other] |= only(card)
        elif free & only(card) and size(others_throw) < 2:
            others_throw |= only(card)
    g["noise"] = word
    g["phase"], g["turn"] = DISCARD, PONE
    for thrower in (PONE, DEALER):
        discard(g, thrown & ~only(g["starter"]) if thrower == seat else others_throw)
    for step in range(depth - 1, -1, -1):
        play(g, lowest(g["hand"][g["turn"]] & of_rank(nodes[path[step]]["rank"])))


@compiled
def _stage_all(
    games: Games, nodes: Array, questions: Array, key: int, sample: int, path: Array
) -> None:
    for i in range(len(questions)):
        _stage(games[i], nodes, questions[i], key, sample, path)


def staged(blank: Games, nodes: Array, questions: Array, key: int, sample: int) -> Games:
    """A game for each question, with one seeded sample of what the hand's ranks leave out."""
    games = blank.repeat(len(questions))
    _stage_all(games, nodes, questions, key, sample, np.empty(DEPTHS, np.int64))
    return games
