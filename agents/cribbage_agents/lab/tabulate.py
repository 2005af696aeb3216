"""A bot's pegging as a strategy for the rank game, by asking it every question that it can meet.

A bot may read what the rank game leaves out: suits, its discards, the starter and the scores. Each
hand is given a few seeded fill-ins of those. An entry counts those that play their way to it.
"""

import numpy as np

from cribbage_agents.baselines.choose import GREEDY, RANDOM
from cribbage_agents.bots.player import Player
from cribbage_agents.lab.deals import Progress, blank_deals
from cribbage_agents.processes import in_threads
from cribbage_agents.rank_game.hands import (
    ALL_HANDS,
    DEALER,
    PONE,
    RANKS_IN,
    WITH_RANK,
    hand_number,
    without_rank,
)
from cribbage_agents.rank_game.strategy import Table
from cribbage_agents.rank_game.tree import (
    DEPTHS,
    WEIGHT,
    Tree,
    draw_hand,
    first_entry,
    hands_after,
    hands_at,
    open_ranks,
)
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    CARDS,
    DECK,
    KEPT,
    SUITS,
    of_rank,
    only,
    rank_of,
    without_lowest,
)
from cribbage_env.kernel.chance import below, derive
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import DISCARD, PLAY, Array, Games, Record
from cribbage_env.kernel.turns import discard, play
from cribbage_env.position import kernel_seed
from cribbage_env.rules import Rules

MAX_FILL_INS = 16  # While it is being made, an entry has a bit for each.
_QUESTIONS = 2 * ALL_HANDS * MAX_FILL_INS
_NODES_A_TASK = 20_000

_QUESTION = np.dtype([("node", np.int32), ("hand", np.int16), ("fill_in", np.int16)])


def exact_table(player: Player) -> Table | int | None:
    """A strategy's table or a baseline's number, for a bot known to read ranks alone."""
    if isinstance(player, Table):
        return player
    return player.baselines[PLAY] if player.baselines[PLAY] in (RANDOM, GREEDY) else None


@compiled
def _count_cards(nodes: Array, weights: Array) -> None:
    """`random` picks a card, so a rank weighs as much as the hand has of it."""
    for at in range(len(nodes)):
        node = nodes[at]
        low, high = open_ranks(node)
        for rank in range(low, high):
            for rest in range(hands_after(node, node["turn"])):
                cards, left = 1, node["held"][node["turn"]] - 1
                for place in range(left):
                    cards += RANKS_IN[left, rest, place] == rank
                weights[first_entry(node, rank) + rest] = cards


@inlined
def _arrivals(nodes: Array, at: int) -> int:
    """The first entry of the last play of the seat in turn, or -1 if it has not played."""
    seat = nodes[at]["turn"]
    while at:
        rank, at = nodes[at]["rank"], nodes[at]["parent"]
        if nodes[at]["turn"] == seat:
            return first_entry(nodes[at], rank)
    return -1


@compiled
def _gather(
    nodes: Array, at: int, end: int, everyone: int, bits: Array, questions: Array
) -> tuple[int, int]:
    """List questions from a node on, while there is room. Returns the next node, and how many."""
    asked = 0
    while at < end and asked + ALL_HANDS * MAX_FILL_INS <= len(questions):
        node, arrivals = nodes[at], _arrivals(nodes, at)
        held, high = node["held"][node["turn"]], open_ranks(node)[1]
        for hand in range(hands_at(node, node["turn"]) if held > 1 else 0):
            here = everyone if arrivals < 0 else int(bits[arrivals + hand])
            least = RANKS_IN[held, hand, 0]
            if not here or least >= high or not draw_hand(node["deck"], held, hand)[0]:
                continue
            choice = False
            for place in range(1, held):
                choice |= least < RANKS_IN[held, hand, place] < high
            if not choice:
                bits[first_entry(node, least) + without_rank(held, hand, least)] = here
            while choice and here:
                question = questions[asked]
                question["node"], question["hand"], question["fill_in"] = at, hand, lowest(here)
                here, asked = without_lowest(here), asked + 1
        at += 1
    return at, asked


@inlined
def _next_free(free: int, card: int) -> int:
    """This card if it is free, else the next that is, round the deck."""
    later = free >> card << card
    return only(lowest(later if later else free))


@inlined
def _suited(free: int, rank: int, word: int) -> int:
    return _next_free(free & of_rank(rank), SUITS * rank + below(word, SUITS))


@compiled
def _stage(g: Record, nodes: Array, question: Record, key: int, path: Array) -> None:
    """Deal and play a real game up to a question."""
    at, hand, depth = int(question["node"]), int(question["hand"]), 0
    seat, free = nodes[at]["turn"], DECK
    held, other = nodes[at]["held"][seat], 1 - seat
    while at:  # The path runs backwards.
        path[depth], depth = at, depth + 1
        rank, at = nodes[at]["rank"], nodes[at]["parent"]
        if nodes[at]["turn"] == seat:
            hand, held = int(WITH_RANK[held, rank, hand]), held + 1
    word = derive(derive(derive(key, seat), hand), question["fill_in"])
    for place in range(KEPT):
        g["hand"][seat] |= _suited(free, RANKS_IN[KEPT, hand, place], derive(word, place))
        free &= ~g["hand"][seat]
    for step in range(depth - 1, -1, -1):
        node = nodes[path[step]]
        if nodes[node["parent"]]["turn"] == other:
            g["hand"][other] |= _suited(free, node["rank"], word)
            free &= ~g["hand"][other]
    thrown, draw = 0, KEPT
    while size(thrown) < 3:  # Two discards and, last, the starter.
        card, draw = below(derive(word, draw), CARDS), draw + 1
        g["starter"] = card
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
def _stage_all(games: Games, nodes: Array, questions: Array, key: int, path: Array) -> None:
    for i in range(len(questions)):
        _stage(games[i], nodes, questions[i], key, path)


@compiled
def _note(games: Games, nodes: Array, questions: Array, moves: Array, bits: Array) -> None:
    for i in range(len(questions)):
        rest = hand_number(games[i]["hand"][games[i]["turn"]] & ~moves[i])
        entry = first_entry(nodes[questions[i]["node"]], rank_of(lowest(moves[i]))) + rest
        bits[entry] |= 1 << questions[i]["fill_in"]


def tabulate(
    player: Player,
    rules: Rules,
    tree: Tree,
    fill_ins: int,
    seed: int,
    threads: int,
    progress: Progress,
) -> Array:
    known, key = exact_table(player), kernel_seed(seed)
    if isinstance(known, Table):
        return known.weights
    weights = np.zeros(tree.entries, WEIGHT)
    if known == RANDOM:
        _count_cards(tree.nodes, weights)
        return weights

    def ask(at: int, end: int) -> int:
        room = np.empty(_QUESTIONS, _QUESTION)
        while at < end:
            at, asked = _gather(tree.nodes, at, end, 2**fill_ins - 1, weights, room)
            if asked:
                games, questions = blank_deals(rules, asked), room[:asked]
                _stage_all(games, tree.nodes, questions, key, np.empty(DEPTHS, np.int64))
                _note(games, tree.nodes, questions, player.decide(games, np.arange(asked)), weights)
        return end

    for first, end in zip(tree.levels[:-1].tolist(), tree.levels[1:].tolist(), strict=True):
        step = min(max((end - first) // (8 * threads), 1), _NODES_A_TASK)
        tasks = range(first, end, step)
        for done in in_threads(lambda at: ask(at, min(at + step, end)), tasks, threads):  # noqa: B023
            progress(done / len(tree.nodes), "asking the bot")
    return np.bitwise_count(weights, out=weights)
