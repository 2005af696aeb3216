"""The interquartile mean over seeds, and its interval. docs/compare.md gives the reasons."""

import math

import numpy as np
from scipy import stats

from cribbage_agents.arena.statistics import Estimate, Z
from cribbage_agents.util.student import CONFIDENCE, student_quantile
from cribbage_env.kernel.state import Array

LEAST_SEEDS = 3  # For an interval.
_TRIMMED = 0.25  # The share of the runs that is left out at each end, rounded down.
_RESAMPLES = 10_000


def interquartile_mean(values: Array) -> Array:
    """Over the last axis."""
    return stats.trim_mean(values, _TRIMMED, axis=-1)


def _bootstrap_margins(values: Array) -> Array:
    """Below and above, by the percentile bootstrap, stretched to allow for few seeds."""
    seeds = len(values)
    picks = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES, seeds))
    resampled = interquartile_mean(np.sort(values)[picks])
    low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    middle = interquartile_mean(values)
    # Resampling understates the variance, and takes it as known. Student's interval does neither.
    stretch = math.sqrt(seeds / (seeds - 1)) * student_quantile(seeds - 1) / Z
    # Where the runs lie mostly to one side, a percentile can be all but on the middle.
    least = Z * resampled.std()
    return stretch * np.maximum([middle - low, high - middle], least)


def _evaluation_margin(margins: Array) -> float:
    """That of the mean of as many independent evaluations as the interquartile mean keeps."""
    kept = len(margins) - 2 * int(_TRIMMED * len(margins))
    return math.sqrt(np.square(margins).mean() / kept)


def over_seeds(values: Array, below: Array, above: Array) -> Estimate:
    """From each run's value and the margins of its own evaluation. Too few give no bounds.

    The spread of the runs includes their evaluations' noise. But a few runs may agree by chance,
    so that noise is also the least that a margin can be.
    """
    middle = float(interquartile_mean(values))
    if len(values) < LEAST_SEEDS:
        return Estimate(middle, -math.inf, math.inf)
    least = [_evaluation_margin(below), _evaluation_margin(above)]
    lower, upper = np.maximum(_bootstrap_margins(values), least).tolist()
    return Estimate(middle, middle - lower, middle + upper)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The first less the second. Their margins add in quadrature, on each side."""
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above)
