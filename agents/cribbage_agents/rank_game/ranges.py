"""Ranges: how likely each hand is, once a seat has been seen to play some of its cards."""

import numpy as np

from cribbage_agents.engine.policy import Baseline, Policy
from cribbage_agents.rank_game.game import whole_hands
from cribbage_agents.rank_game.hands import DEALER, PONE, WITH_RANK
from cribbage_agents.rank_game.staging import QUESTION, staged
from cribbage_agents.rank_game.tree import Tree, ways_to_draw
from cribbage_env.kernel.cards import SUITS
from cribbage_env.kernel.state import GAME, Array, Games

_QUESTIONS, _MOST_FILL_INS = 400, 16  # The fewer the hands, the more fill-ins each one gets.


def _chance_of(rank: int, policy: Policy, games: Games, rows: Array) -> Array:
    return policy.probabilities(games, rows)[:, SUITS * rank : SUITS * (rank + 1)].sum(axis=1)


def _likelihood(policy: Policy, games: Games, rank: int, epsilon: float) -> Array:
    """That the seat in turn plays a rank, if it moves at random with probability `epsilon`."""
    chance = _chance_of(rank, Baseline("random"), games, np.arange(len(games)))
    if len(choosing := np.flatnonzero(chance < 0.99)):  # The others have no other rank to play.
        by_policy = _chance_of(rank, policy, games, choosing)
        chance[choosing] = (1 - epsilon) * by_policy + epsilon * chance[choosing]
    return chance


def ranges(policy: Policy, tree: Tree, kept: Array, epsilon: float, task: str = "game") -> Array:
    """`kept`, times the chance that the policy plays each hand as far as the tree's root.

    Every hand is asked about, with seeded fill-ins of its suits and its discards.
    """
    root, blank, found = tree.nodes[tree.root], tree.start.blank(task), np.zeros(kept.shape)
    for seat in (PONE, DEALER):
        held, whole = int(root["held"][seat]), whole_hands(tree, seat)
        hands = np.flatnonzero(ways_to_draw(int(root["deck"]), held)[: len(whole)])
        whole, questions = whole[hands], np.zeros(len(hands), QUESTION)
        fill_ins = min(max(_QUESTIONS // max(len(hands), 1), 1), _MOST_FILL_INS)
        likelihood = np.ones(fill_ins * len(hands))
        for at in reversed(np.flatnonzero(tree.nodes["turn"][: tree.root] == seat)):
            rank = int(tree.nodes[at + 1]["rank"])
            hands, held = WITH_RANK[held, rank, hands], held + 1
            questions["node"], questions["hand"] = at, hands
            games = [staged(blank, tree.nodes, questions, 0, number) for number in range(fill_ins)]
            likelihood *= _likelihood(policy, np.concatenate(games, dtype=GAME), rank, epsilon)
        found[seat, whole] = kept[seat, whole] * likelihood.reshape(fill_ins, len(hands)).mean(
            axis=0
        )
    return found
