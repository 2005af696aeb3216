"""Bradley-Terry ratings on the Elo scale; Luce's extension of them where three sides play."""

import math
from collections.abc import Sequence

import numpy as np

from cribbage_agents.arena.statistics import Estimate, Z
from cribbage_agents.arena.tally import Tally
from cribbage_env.kernel.state import Array

ELO = 400 / math.log(10)
_PRIOR_WINS = 0.5  # For each bot of each match, so that one that never wins has a rating.


def _wins(tally: Tally, sides: int) -> tuple[Array, Array]:
    """Each bot's wins in a match, and their covariance as the sets show it."""
    outcomes = np.array(list(tally.rates["win_rate"])) / sides
    counts = np.array(list(tally.rates["win_rate"].values()))
    centred = outcomes - np.average(outcomes, axis=0, weights=counts)
    unseen = 2 * _PRIOR_WINS * (np.eye(sides) - 1 / sides)
    return counts @ outcomes + _PRIOR_WINS, (centred.T * counts) @ centred + unseen


def _by_pair(bots: int, seated: Array, matrices: Array) -> Array:
    """Add up each match's matrix over its seats into one matrix over all the bots."""
    total = np.zeros((bots, bots))
    np.add.at(total, (seated[:, :, None], seated[:, None, :]), matrices)
    return total


def ratings(bots: int, matches: Sequence[tuple[Sequence[int], Tally]]) -> list[Estimate]:
    """Ratings that average 0, with sandwich intervals, from independent matches."""
    seated = np.array([seated for seated, _ in matches])
    sides = seated.shape[1]
    wins, covariance = map(np.array, zip(*(_wins(t, sides) for _, t in matches), strict=True))
    games = wins.sum(axis=1, keepdims=True)
    noise, strength = _by_pair(bots, seated, covariance), np.zeros(bots)
    for _ in range(200):
        odds = np.exp(strength[seated])
        probability = odds / odds.sum(axis=1, keepdims=True)
        expected = games * probability
        slope = np.bincount(seated.ravel(), (wins - expected).ravel(), bots)
        curve = _by_pair(
            bots, seated, expected[:, :, None] * (np.eye(sides) - probability[:, None])
        )
        inverse = np.linalg.pinv(curve, rcond=1e-11, hermitian=True)
        step = inverse @ slope
        strength += step / max(np.abs(step).max(), 1.0)
        if np.abs(step).max() < 1e-10:
            break
    margins = Z * np.sqrt(np.diag(inverse @ noise @ inverse))
    return [
        Estimate(ELO * value, ELO * (value - margin), ELO * (value + margin))
        for value, margin in zip(strength.tolist(), margins.tolist(), strict=True)
    ]
