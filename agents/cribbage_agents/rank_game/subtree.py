"""A solved game from a node below its root, with both ranges carried down by the strategy."""

import copy

import numpy as np

from cribbage_agents.rank_game.card_removal import counterfactual_reaches
from cribbage_agents.rank_game.game import RankGame, mixes, prior_at_root
from cribbage_agents.rank_game.hands import ALL_HANDS, FITTING, OF_RANK
from cribbage_agents.rank_game.tree import Tree, hands_at, whole_hands
from cribbage_env.kernel.cards import KEPT
from cribbage_env.kernel.state import Array

_SLIP = 1e-6  # The least chance of a play, so that a line that is never played has ranges too.


class _Subtree(Tree):
    """All the nodes of a tree, so that its strategies still apply, but with another root."""

    _root: int

    @classmethod
    def at(cls, tree: Tree, node: int) -> "_Subtree":
        subtree = cls(*tree)
        subtree._root = node
        return subtree

    @property
    def root(self) -> int:
        return self._root


def game_below(game: RankGame, at: int) -> RankGame:
    """For `hand_values` at a node. It cannot be walked or solved."""
    below = copy.copy(game)
    below.tree = _Subtree.at(game.tree, at)
    return below


def line_likelihoods(tree: Tree, strategy: Array, at: int) -> Array:
    """[seat, kept hand]: that the strategy plays the seat's very cards from the root to a node."""
    likelihoods = np.ones((2, ALL_HANDS))
    while at != tree.root:
        rank = tree.nodes[at]["rank"]
        at = int(tree.nodes[at]["parent"])
        seat = int(tree.nodes[at]["turn"])
        kept = whole_hands(_Subtree.at(tree, at), seat)
        of_the_rank = np.maximum(mixes(tree, strategy, at)[:, rank], _SLIP)
        cards_of_it = OF_RANK[tree.nodes[at]["held"][seat], rank, : len(kept)]
        likelihoods[seat, kept] *= of_the_rank / np.maximum(cards_of_it, 1)
    return likelihoods


def public_range(tree: Tree, seat: int, kept: Array) -> Array:
    """By hand left at the root: the chance that a seat has it, for one who sees neither hand."""
    root = tree.nodes[tree.root]
    hands = hands_at(root, seat)
    other_prior = prior_at_root(tree, 1 - seat, kept[1 - seat]).astype(np.float32)
    meetings = np.zeros(hands)
    counterfactual_reaches(root, seat, other_prior, np.empty((KEPT + 1, ALL_HANDS)), meetings)
    chances = np.zeros(FITTING[root["held"][seat], 0])
    chances[:hands] = meetings * prior_at_root(tree, seat, kept[seat])[:hands]
    return chances / chances.sum()
