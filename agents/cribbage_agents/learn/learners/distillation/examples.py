"""What the solver has to teach in one game: a sample of its decisions, with mixes and values."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.game import Choices, RankGame
from cribbage_agents.rank_game.hands import DEALER
from cribbage_agents.rank_game.staging import QUESTION
from cribbage_agents.rank_game.tree import Tree, choice_matters
from cribbage_env.kernel.cards import KEPT
from cribbage_env.kernel.state import Array

_HANDS_A_VISIT = 5
_EXPLORE = 0.15  # An exploiter makes plays that the solution does not, and those need answers too.
_FLATTENING = 0.7  # A power of the hands' shares, so that rare hands are taught as well.


class Examples(NamedTuple):
    """A decision's moves are its playable ranks, lowest first, and then padding."""

    nodes: Array  # The part of the tree that leads to the decisions.
    questions: Array  # [decision]: its node and its hand.
    mix: Array  # [decision, move]
    value: Array  # [decision, move]: the mover's win chance, less that of its best move.


def _at_node(
    tree: Tree, at: int, choices: Choices, count: int, random: np.random.Generator
) -> Examples:
    """So many of the hands that have a choice at a node, the likelier the more often."""
    node = tree.nodes[at]
    playable = ~np.isnan(choices.value)
    weights = choices.share**_FLATTENING * (playable.sum(axis=1) > 1)
    if not weights.any() or not choice_matters(node):
        hands = np.zeros(0, np.int64)
    else:
        with_a_choice = choices.share[weights > 0].sum() / choices.share.sum()
        count = random.binomial(count, min(with_a_choice, 1))
        hands = random.choice(len(weights), count, p=weights / weights.sum())

    ranks = np.argsort(~playable[hands], axis=1, kind="stable")[:, :KEPT]
    value = choices.value[hands[:, None], ranks] * (1 if node["turn"] == DEALER else -1)
    value -= np.fmax.reduce(value, axis=1, keepdims=True)
    questions = np.zeros(len(hands), QUESTION)
    questions["node"] = at
    questions["hand"] = hands
    mix = choices.probability[hands[:, None], ranks]
    return Examples(tree.nodes[:0], questions, mix, np.nan_to_num(value))


def _next_visits(
    tree: Tree, at: int, choices: Choices, visits: int, random: np.random.Generator
) -> list[int]:
    """The children that so many visits to a node go on to, mostly by the solution's plays."""
    node = tree.nodes[at]
    children = np.arange(node["child"], node["child"] + node["children"])
    if not len(children) or not choices.share.any():
        return []
    ranks = tree.nodes["rank"][children]
    played = choices.share @ choices.probability / choices.share.sum()
    by_rank = (1 - _EXPLORE) * played[ranks] + _EXPLORE / len(np.unique(ranks))
    chances = by_rank / np.bincount(ranks)[ranks]  # A rank has a child for each way to say go.
    drawn = random.choice(children, visits, p=chances / chances.sum())
    return drawn[~tree.nodes["over"][drawn]].tolist()


def draw_examples(
    game: RankGame, strategy: Array, visits: int, random: np.random.Generator
) -> Examples:
    """Walk down the tree so many times, and take a few hands at each node on the way."""
    tree = game.tree
    visited = list(range(tree.root))
    found = []
    level = Counter({tree.root: visits})
    while level:
        below: Counter[int] = Counter()
        for at, count in sorted(level.items()):
            choices = game.choices(strategy, at)
            visited.append(at)
            found.append(_at_node(tree, at, choices, _HANDS_A_VISIT * count, random))
            below.update(_next_visits(tree, at, choices, count, random))
        level = below

    _, questions, mix, value = (np.concatenate(part) for part in zip(*found, strict=True))
    nodes = tree.nodes[visited]
    nodes["parent"][1:] = np.searchsorted(visited, nodes["parent"][1:])
    questions["node"] = np.searchsorted(visited, questions["node"])
    return Examples(nodes, questions, mix.astype(np.float16), value.astype(np.float16))
