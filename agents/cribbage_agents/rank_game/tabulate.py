"""A policy's pegging as a strategy for the rank game, by asking it at every information state.

The strategy is in sequence form: an entry is the probability that the policy plays its way to it.
A policy may read what the rank game leaves out: suits, its discards and the starter. So each hand
gets a few seeded fill-ins of those, and the strategies for them are added up.
"""

import functools
import itertools
import threading
from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.choose import GREEDY, RANDOM
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.hands import (
    ALL_HANDS,
    DEALER,
    PONE,
    RANKS_IN,
    WITH_RANK,
    hand_number,
    without_rank,
)
from cribbage_agents.rank_game.tabular import TabularPolicy
from cribbage_agents.rank_game.tree import (
    DEPTHS,
    Tree,
    draw_hand,
    first_entry,
    hands_after,
    hands_at,
    open_ranks,
)
from cribbage_agents.util.processes import in_threads
from cribbage_agents.util.progress import Progress
from cribbage_env import position
from cribbage_env.kernel.actions import action_of
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    CARDS,
    DECK,
    KEPT,
    RANKS,
    SUITS,
    of_rank,
    only,
    rank_of,
    without_lowest,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import below, derive
from cribbage_env.kernel.state import DISCARD, PLAY, TASKS, Array, Games, Record
from cribbage_env.kernel.turns import discard, legal_cards, play
from cribbage_env.position import kernel_seed
from cribbage_env.rules import Rules

MAX_FILL_INS = 16
_QUESTIONS = 8 * ALL_HANDS  # In one batch, at most.
_NODES_A_TASK = 20_000
_NODES_ASKED_TWICE = 128  # At each depth, at most.
_ROUNDING = 0.01  # Two answers that differ by less are the same.
_QUESTION = np.dtype([("node", np.int32), ("hand", np.int32), ("reach", np.float32)])


class Tabulated(NamedTuple):
    weights: Array
    draws_its_moves: bool = (
        False  # It answered a question in two ways, so the weights miss its mix.
    )


def blank_deal(rules: Rules, task: str = "game") -> Games:
    """A game at 0-0 that has not been dealt, and that no play can end. Seat 0 is the pone."""
    games = position.blank(rules, dealer=DEALER)
    games["task"] = TASKS.index(task)
    games["target"] = max(rules.target, position.OUT_OF_REACH)
    return games


def reads_ranks_alone(policy: Policy) -> bool:
    return isinstance(policy, TabularPolicy) or policy.baselines[PLAY] in (RANDOM, GREEDY)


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
def _gather(nodes: Array, at: int, end: int, weights: Array, questions: Array) -> tuple[int, int]:
    """List questions from a node on, while there is room. Returns the next node, and how many."""
    asked = 0
    while at < end and asked + ALL_HANDS <= len(questions):
        node, arrivals = nodes[at], _arrivals(nodes, at)
        held, high = node["held"][node["turn"]], open_ranks(node)[1]
        for hand in range(hands_at(node, node["turn"]) if held > 1 else 0):
            reach, least = (
                1.0 if arrivals < 0 else weights[arrivals + hand],
                RANKS_IN[held, hand, 0],
            )
            if not reach or least >= high or not draw_hand(node["deck"], held, hand)[0]:
                continue
            choice = False
            for place in range(1, held):
                choice |= least < RANKS_IN[held, hand, place] < high
            if choice:
                question, asked = questions[asked], asked + 1
                question["node"], question["hand"], question["reach"] = at, hand, reach
            else:
                weights[first_entry(node, least) + without_rank(held, hand, least)] = reach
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
def _stage(g: Record, nodes: Array, question: Record, key: int, fill_in: int, path: Array) -> None:
    """Deal and play a real game up to a question."""
    at, hand, depth = int(question["node"]), int(question["hand"]), 0
    seat, free = nodes[at]["turn"], DECK
    held, other = nodes[at]["held"][seat], 1 - seat
    while at:  # The path runs backwards.
        path[depth], depth = at, depth + 1
        rank, at = nodes[at]["rank"], nodes[at]["parent"]
        if nodes[at]["turn"] == seat:
            hand, held = int(WITH_RANK[held, rank, hand]), held + 1
    word = derive(derive(derive(key, seat), hand), fill_in)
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
def _stage_all(
    games: Games, nodes: Array, questions: Array, key: int, fill_in: int, path: Array
) -> None:
    for i in range(len(questions)):
        _stage(games[i], nodes, questions[i], key, fill_in, path)


@compiled
def _note(
    games: Games, nodes: Array, questions: Array, probabilities: Array, weights: Array
) -> None:
    for i in range(len(questions)):
        g, node, cards = games[i], nodes[questions[i]["node"]], legal_cards(games[i])
        while cards:
            card, cards = lowest(cards), without_lowest(cards)
            rest = hand_number(g["hand"][g["turn"]] & ~only(card))
            reach = questions[i]["reach"] * probabilities[i, action_of(g, only(card))]
            weights[first_entry(node, rank_of(card)) + rest] += reach


def _answers_otherwise(policy: Policy, games: Games, rows: Array, probabilities: Array) -> bool:
    """Ask again with other random bits. The choice of a suit does not count."""
    games["noise"] ^= 1
    change = policy.probabilities(games, rows) - probabilities[rows]
    return bool(np.abs(change[:, :CARDS].reshape(-1, RANKS, SUITS).sum(axis=2)).max() > _ROUNDING)


def tabulate(
    policy: Policy,
    rules: Rules,
    tree: Tree,
    fill_ins: int,
    seed: int,
    threads: int,
    progress: Progress,
    task: str = "game",
) -> Tabulated:
    if isinstance(policy, TabularPolicy):
        return Tabulated(policy.weights)
    total, key, blank = (
        np.zeros(tree.entries, np.float32),
        kernel_seed(seed),
        blank_deal(rules, task),
    )
    if policy.baselines[PLAY] == RANDOM:  # It reaches every entry, so asking would be slow.
        _count_cards(tree.nodes, total)
        return Tabulated(total)
    draws = threading.Event()

    def ask(weights: Array, fill_in: int, stride: int, nodes: range) -> int:
        at, room = nodes.start, np.empty(_QUESTIONS, _QUESTION)
        while at < nodes.stop:
            at, asked = _gather(tree.nodes, at, nodes.stop, weights, room)
            if asked:
                games, questions = blank.repeat(asked), room[:asked]
                _stage_all(games, tree.nodes, questions, key, fill_in, np.empty(DEPTHS, np.int64))
                probabilities = policy.probabilities(games, np.arange(asked))
                _note(games, tree.nodes, questions, probabilities, weights)
                again = np.flatnonzero(questions["node"] % stride == 0)
                if len(again) and _answers_otherwise(policy, games, again, probabilities):
                    draws.set()
        return nodes.stop

    for fill_in in range(fill_ins):
        weights = np.zeros(tree.entries, np.float32) if fill_in else total
        for first, end in itertools.pairwise(tree.levels.tolist()):  # Each needs those before it.
            step = min(max((end - first) // (8 * threads), 1), _NODES_A_TASK)
            tasks = [range(at, min(at + step, end)) for at in range(first, end, step)]
            stride = 1 + (end - first) // _NODES_ASKED_TWICE
            for done in in_threads(
                functools.partial(ask, weights, fill_in, stride), tasks, threads
            ):
                progress((fill_in + done / len(tree.nodes)) / fill_ins, "asking the bot")
        if fill_in:
            total += weights
    return Tabulated(total, draws.is_set())
