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


def ratings(bots: int, matches: Sequence[tuple[Sequence[int], Tally]]) -> list[Estimate]:
    """Ratings that average 0, with sandwich intervals, from independent matches."""
    results = [(list(seated), *_wins(tally, len(seated))) for seated, tally in matches]
    strength = np.zeros(bots)
    for _ in range(200):
        slope, curve, noise = np.zeros(bots), np.zeros((bots, bots)), np.zeros((bots, bots))
        for seated, wins, covariance in results:
            chance = np.exp(strength[seated]) / np.exp(strength[seated]).sum()
            slope[seated] += wins - wins.sum() * chance
            curve[np.ix_(seated, seated)] += wins.sum() * (
                np.diag(chance) - np.outer(chance, chance)
            )
            noise[np.ix_(seated, seated)] += covariance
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
