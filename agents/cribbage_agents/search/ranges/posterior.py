"""Worlds for a game that has been played, against a seat that is known to follow a policy.

The likelihoods are the policy's own, card for card. The true deal is one of the worlds, which makes
a weighted mean unbiased however few they are (conditional importance sampling). So these worlds
are for rating a move afterwards, and never for choosing one.
"""

import numpy as np

from cribbage_agents.engine.evaluator import Position
from cribbage_agents.engine.play import make_moves
from cribbage_agents.engine.policy import Policy
from cribbage_agents.search.ranges.determinization import deal_worlds, draw_discards, resampled
from cribbage_env.kernel.actions import MAX_ACTIONS, MAX_SPLITS
from cribbage_env.kernel.cards import only
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.state import DISCARDED, MAX_PLAYERS, PLAY, PLAYED, Array, Games
from cribbage_env.view import read_log

# By how many cards the other seat has played: the worlds drawn for each that is wanted.
_DRAWN = (1, 3, 6, 6, 2)
_TRUE_DEAL = np.arange(1)  # Its row.


def _weighted_worlds(game: Games, policy: Policy, count: int, key: int) -> tuple[Games, Array]:
    """Of so many deals, those in which the policy could have moved as it did."""
    g = game[0]
    other = 1 - int(g["turn"])
    # Until the other seat has played, it has shown nothing, and any deal is as likely as another.
    with_true_deal = g["phase"] == PLAY and g["kept"][other] & g["played"]
    worlds = game.repeat(count)
    weights = np.ones(count)
    deal_worlds(game, True, True, key, worlds, np.empty(MAX_PLAYERS, np.int64))
    if with_true_deal:
        worlds["hand"][_TRUE_DEAL, other] = g["kept"][other] | g["discards"][other]
    for kind, seat, card, _ in read_log(g):
        rows = np.arange(len(worlds))
        if kind == DISCARDED:
            chances = np.ones((len(worlds), MAX_ACTIONS))
            if seat == other:
                chances[:] = policy.probabilities(worlds, rows)[:, :MAX_ACTIONS]
            true_deal = worlds[_TRUE_DEAL]
            draw_discards(game, worlds, chances, weights, np.zeros(MAX_SPLITS))
            if with_true_deal:
                make_moves(true_deal, _TRUE_DEAL, g["discards"][seat : seat + 1].copy())
                worlds[_TRUE_DEAL] = true_deal
        elif kind == PLAYED:
            if seat == other:
                weights *= policy.probabilities(worlds, rows)[:, card]
            make_moves(worlds, rows, np.full(len(worlds), only(card)))
        possible = np.flatnonzero(weights)
        if len(possible) < len(worlds):
            worlds = worlds.take(possible)
            weights = weights[possible]
    return worlds, weights


def posterior_worlds(
    position: Position, policy: Policy, count: int, key: int
) -> tuple[Games, Array]:
    """At most so many worlds of a two-player game, and their weights."""
    g = position.game[0]
    shown = int(g["kept"][1 - g["turn"]] & g["played"]).bit_count()
    worlds, weights = _weighted_worlds(position.game, policy, _DRAWN[shown] * count, key)
    return resampled(worlds, weights, count, derive(key, -1))
