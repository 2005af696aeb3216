"""Bradley-Terry ratings on the Elo scale; Luce's extension of them where three sides play."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.arena.statistics import Estimate, Z
from cribbage_agents.arena.tally import Tally
from cribbage_agents.util.student import student_quantile
from cribbage_env.kernel.state import Array

ELO = 400 / math.log(10)
_PRIOR_WINS = 0.5  # For each bot of each match, so that one that never wins has a rating.


class Ratings(NamedTuple):
    """They average 0."""

    values: Array
    covariance: Array
    quantile: float  # How many standard errors an interval reaches each way.

    def _estimate(self, value: float, variance: float) -> Estimate:
        margin = self.quantile * math.sqrt(max(variance, 0))
        return Estimate(float(value), float(value - margin), float(value + margin))

    def of(self, bot: int) -> Estimate:
        return self._estimate(self.values[bot], self.covariance[bot, bot])

    def lead(self, bot: int, other: int) -> Estimate:
        both = self.covariance
        variance = both[bot, bot] + both[other, other] - 2 * both[bot, other]
        return self._estimate(self.values[bot] - self.values[other], variance)


def _wins(tally: Tally, sides: int) -> tuple[Array, Array]:
    """Each bot's wins in a match, and their covariance as the sets show it."""
    seen = sorted(tally.rates["win_rate"].items())  # So that rounding is the same after a resume.
    outcomes = np.array([outcome for outcome, _ in seen]) / sides
    counts = np.array([sets for _, sets in seen])
    centred = outcomes - np.average(outcomes, axis=0, weights=counts)
    return counts @ outcomes + _PRIOR_WINS, (centred.T * counts) @ centred


def _by_pair(bots: int, seated: Array, matrices: Array) -> Array:
    """Add up each match's matrix over its seats into one matrix over all the bots."""
    total = np.zeros((bots, bots))
    np.add.at(total, (seated[:, :, None], seated[:, None, :]), matrices)
    return total


def _shared_noise(bots: int, seated: Array, tallies: Sequence[Tally]) -> tuple[Array, float]:
    """The covariance of the bots' total wins when matches share deals, and its degrees of freedom.

    Each group of sets has deals of its own, so the groups are independent (batch means).
    """
    groups = np.array([tally.groups for tally in tallies], float)  # [match, group, 1 + seat]
    sets = groups[..., :1]
    wins = groups[..., 1:] / seated.shape[1]
    wins_a_set = wins.sum(axis=1, keepdims=True) / sets.sum(axis=1, keepdims=True)
    residuals = wins - sets * wins_a_set
    by_bot = np.zeros((bots, groups.shape[1]))
    np.add.at(by_bot, seated, residuals.transpose(0, 2, 1))
    groups_played = int(np.count_nonzero(sets.sum(axis=0)))
    freedom = max(groups_played - 1, 1)
    return by_bot @ by_bot.T * (freedom + 1) / freedom, float(freedom)


def _fit(bots: int, seated: Array, wins: Array) -> tuple[Array, Array]:
    """The likeliest strengths, by Newton's method, and the inverse of the curvature there."""
    sides = seated.shape[1]
    games = wins.sum(axis=1, keepdims=True)
    strength = np.zeros(bots)
    for _ in range(200):
        odds = np.exp(strength[seated])
        probability = odds / odds.sum(axis=1, keepdims=True)
        expected = games * probability
        slope = np.bincount(seated.ravel(), (wins - expected).ravel(), bots)
        curvature_by_match = expected[:, :, None] * (np.eye(sides) - probability[:, None])
        curvature = _by_pair(bots, seated, curvature_by_match)
        inverse = np.linalg.pinv(curvature, rcond=1e-11, hermitian=True)
        step = inverse @ slope
        strength += step / max(np.abs(step).max(), 1.0)
        if np.abs(step).max() < 1e-10:
            break
    return strength, inverse


def ratings(bots: int, matches: Sequence[tuple[Sequence[int], Tally]], same_deals: bool) -> Ratings:
    """The covariance is a sandwich estimate."""
    seated = np.array([seated for seated, _ in matches])
    tallies = [tally for _, tally in matches]
    sides = seated.shape[1]
    by_match = [_wins(tally, sides) for tally in tallies]
    wins = np.array([won for won, _ in by_match])
    strength, inverse = _fit(bots, seated, wins)
    if same_deals:
        noise, freedom = _shared_noise(bots, seated, tallies)
        quantile = student_quantile(freedom)
    else:
        covariances = np.array([covariance for _, covariance in by_match])
        noise = _by_pair(bots, seated, covariances)
        quantile = Z
    noise += _by_pair(bots, seated, 2 * _PRIOR_WINS * (np.eye(sides) - 1 / sides))
    return Ratings(ELO * strength, ELO**2 * inverse @ noise @ inverse, quantile)
