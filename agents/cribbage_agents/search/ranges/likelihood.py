"""How likely a seat is to make each move, for the purpose of reading its hand."""

import numpy as np

from cribbage_agents.engine.policy import Baseline, Policy
from cribbage_env.kernel.cards import SUITS
from cribbage_env.kernel.state import Array, Games

# A seat is taken to move at random this often, or one surprise would leave no hand that fits.
EPSILON = 0.05
_AT_RANDOM = Baseline("random")


def likelihoods(policy: Policy, games: Games, rows: Array) -> Array:
    """[row, action]"""
    by_policy = policy.probabilities(games, rows).astype(np.float64)
    return (1 - EPSILON) * by_policy + EPSILON * _AT_RANDOM.probabilities(games, rows)


def rank_likelihoods(policy: Policy, games: Games, rank: int) -> Array:
    """By game: that the seat in turn plays this rank. Nobody reads anything into a suit."""
    of_the_rank = slice(SUITS * rank, SUITS * (rank + 1))
    at_random = _AT_RANDOM.probabilities(games, np.arange(len(games)))
    chances = at_random[:, of_the_rank].sum(axis=1, dtype=np.float64)
    choosing = np.flatnonzero(chances < 0.99)  # The others have no other rank to play.
    if len(choosing):
        chances[choosing] = likelihoods(policy, games, choosing)[:, of_the_rank].sum(axis=1)
    return chances
