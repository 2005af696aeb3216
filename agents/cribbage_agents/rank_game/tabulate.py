"""A policy's pegging as a strategy for the rank game, by asking it at every information state.

The strategy is in sequence form: an entry is the probability that the policy plays its way to it.
A policy may read what the rank game leaves out: suits, its discards and the starter. So each hand
gets a few seeded samples of those, and the strategies for them are added up.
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
    RANKS_IN,
    without_rank,
)
from cribbage_agents.rank_game.staging import QUESTION, staged
from cribbage_agents.rank_game.tabular import TabularPolicy
from cribbage_agents.rank_game.tree import (
    Tree,
    draw_hand,
    first_entry,
    hands_after,
    hands_at,
    open_ranks,
)
from cribbage_agents.util.processes import in_threads
from cribbage_agents.util.progress import Progress
from cribbage_env.kernel.actions import action_of
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import (
    CARDS,
    RANKS,
    SUITS,
    only,
    rank_of,
    without_lowest,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.show import rank_index
from cribbage_env.kernel.state import PLAY, Array, Games
from cribbage_env.kernel.turns import legal_cards
from cribbage_env.position import kernel_seed

MAX_SAMPLES = 16
_QUESTIONS = 8 * ALL_HANDS  # In one batch, at most.
_NODES_A_TASK = 20_000
_NODES_ASKED_TWICE = 128  # At each depth, at most.
_ROUNDING = 0.01  # Two answers that differ by less are the same.


class Tabulated(NamedTuple):
    weights: Array
    draws_its_moves: bool = False
    """It answered a question in two ways, so the weights miss its mix."""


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
def _arrivals(nodes: Array, root: int, at: int) -> int:
    """The first entry of the last play of the seat in turn, or -1 if it has made none."""
    seat = nodes[at]["turn"]
    while at > root:
        rank, at = nodes[at]["rank"], nodes[at]["parent"]
        if nodes[at]["turn"] == seat:
            return first_entry(nodes[at], rank)
    return -1


@compiled
def _gather(
    nodes: Array, root: int, at: int, end: int, weights: Array, questions: Array
) -> tuple[int, int]:
    """List questions from a node on, while there is room. Returns the next node, and how many."""
    asked = 0
    while at < end and asked + ALL_HANDS <= len(questions):
        node, arrivals = nodes[at], _arrivals(nodes, root, at)
        held, high = node["held"][node["turn"]], open_ranks(node)[1]
        for hand in range(hands_at(node, node["turn"]) if held > 1 and high else 0):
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


@compiled
def _note(
    games: Games, nodes: Array, questions: Array, probabilities: Array, weights: Array
) -> None:
    for i in range(len(questions)):
        g, node, cards = games[i], nodes[questions[i]["node"]], legal_cards(games[i])
        while cards:
            card, cards = lowest(cards), without_lowest(cards)
            rest = rank_index(g["hand"][g["turn"]] & ~only(card))
            reach = questions[i]["reach"] * probabilities[i, action_of(g, only(card))]
            weights[first_entry(node, rank_of(card)) + rest] += reach


def _answers_otherwise(policy: Policy, games: Games, rows: Array, probabilities: Array) -> bool:
    """Ask again with other random bits. The choice of a suit does not count."""
    games["noise"] ^= 1
    change = policy.probabilities(games, rows) - probabilities[rows]
    return bool(np.abs(change[:, :CARDS].reshape(-1, RANKS, SUITS).sum(axis=2)).max() > _ROUNDING)


def tabulate(
    policy: Policy,
    tree: Tree,
    samples: int,
    seed: int,
    threads: int,
    progress: Progress,
    task: str = "game",
) -> Tabulated:
    if isinstance(policy, TabularPolicy) and policy.start == tree.start:
        return Tabulated(policy.weights)
    total, key = np.zeros(tree.entries, np.float32), kernel_seed(seed)
    blank, levels = tree.start.blank(task), tree.levels[tree.root :].tolist()
    if policy.baselines[PLAY] == RANDOM:  # It reaches every entry, so asking would be slow.
        _count_cards(tree.nodes, total)
        return Tabulated(total)
    draws = threading.Event()

    def ask(weights: Array, sample: int, stride: int, nodes: range) -> int:
        at, room = nodes.start, np.empty(_QUESTIONS, QUESTION)
        while at < nodes.stop:
            at, asked = _gather(tree.nodes, tree.root, at, nodes.stop, weights, room)
            if asked:
                questions = room[:asked]
                games = staged(blank, tree.nodes, questions, key, sample)
                probabilities = policy.probabilities(games, np.arange(asked))
                _note(games, tree.nodes, questions, probabilities, weights)
                again = np.flatnonzero(questions["node"] % stride == 0)
                if len(again) and _answers_otherwise(policy, games, again, probabilities):
                    draws.set()
        return nodes.stop

    for sample in range(samples):
        weights = np.zeros(tree.entries, np.float32) if sample else total
        for first, end in itertools.pairwise(levels):  # Each needs those before it.
            step = min(max((end - first) // (8 * threads), 1), _NODES_A_TASK)
            tasks = [range(at, min(at + step, end)) for at in range(first, end, step)]
            stride = 1 + (end - first) // _NODES_ASKED_TWICE
            for done in in_threads(functools.partial(ask, weights, sample, stride), tasks, threads):
                progress((sample + done / len(tree.nodes)) / samples, "asking the bot")
        if sample:
            total += weights
    return Tabulated(total, draws.is_set())
