"""Intervals and the sequential test. docs/statistics.md gives the reasons."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.util.student import student_quantile
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import Array

Z = 1.959963984540054
SPRT_ERROR = 0.05
SPRT_BOUND = math.log((1 - SPRT_ERROR) / SPRT_ERROR)

_BISECTIONS = 44
_LEAST_FREEDOM = 0.25  # One set has none, and gets a very wide interval.

Histogram = Mapping[float, int]  # How many sets had each share, from 0 to 1.


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def _arrays(histogram: Histogram) -> tuple[Array, Array]:
    shares = np.array(list(histogram), float)
    sets = np.array(list(histogram.values()), float)
    return shares, sets


@compiled
def _slope(shares: Array, sets: Array, mean: float, tilt: float) -> float:
    """It falls as the tilt rises, and is zero at the tilt that best explains the mean."""
    total = 0.0
    for i in range(len(shares)):
        total += sets[i] * (shares[i] - mean) / (1 + tilt * (shares[i] - mean))
    return total


@compiled
def _tilt(shares: Array, sets: Array, mean: float) -> float:
    """The t for which weights of 1 / (1 + t * (share - mean)) best explain a given true mean.

    At either end of t's range, the weight left over lies on a share of 0 or 1 that was never seen.
    """
    low, high = -1 / (1 - mean), 1 / mean
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if _slope(shares, sets, mean, middle) > 0:
            low = middle
        else:
            high = middle
    return low


@compiled
def _rate_bound(shares: Array, sets: Array, seen: float, outside: float) -> float:
    """The last mean, from `seen` towards `outside`, with sets * (seen - mean) * tilt <= Z * Z."""
    if seen == outside:
        return seen
    total = sets.sum()
    inside = seen
    for _ in range(_BISECTIONS):
        mean = (inside + outside) / 2
        # The slope at the furthest tilt allowed says whether the best one lies beyond it.
        furthest = Z * Z / (total * (seen - mean))
        in_range = -1 / (1 - mean) < furthest < 1 / mean
        if in_range and furthest * _slope(shares, sets, mean, furthest) > 0:
            outside = mean
        else:
            inside = mean
    return inside


def rate(histogram: Histogram) -> Estimate:
    """The score interval: Wilson's for single games, Tango's for pairs, and so on for any set."""
    seen = sum(share * n for share, n in histogram.items()) / sum(histogram.values())
    shares, sets = _arrays(histogram)
    low = _rate_bound(shares, sets, seen, 0.0)
    high = _rate_bound(shares, sets, seen, 1.0)
    return Estimate(seen, low, high)


def _standard_error(moments: Sequence[int], surprise: float, bias: float) -> tuple[float, float]:
    """That of the ratio, and its degrees of freedom."""
    x, n, xx, xn, nn = moments
    # The sum of (x - ratio * n) ** 2, kept in whole numbers so that nothing is lost by cancelling.
    squares = (xx * n * n - 2 * xn * x * n + nn * x * x) / (n * n)
    sets = n * n / nn  # As good as this many of equal size.
    freedom = max(sets - 1, _LEAST_FREEDOM)
    variance_of_total = squares * sets / freedom + (Z * surprise) ** 2
    return math.hypot(math.sqrt(variance_of_total) / n, bias / Z), freedom


def mean(moments: Sequence[int], surprise: float, bias: float = 0.0) -> Estimate | None:
    """A ratio's interval, widened for a few sets that are off by `surprise` and have not come.

    The moments are the sums over sets of x, n, xx, xn and nn, where a set totals x over n cases.
    The margin is never less than `bias`, the most by which the ratio's own mean may be off.
    """
    x, n, *_ = moments
    if n == 0:
        return None
    ratio = x / n
    error, freedom = _standard_error(moments, surprise, bias)
    margin = student_quantile(freedom) * error
    return Estimate(ratio, ratio - margin, ratio + margin)


def average(estimates: Sequence[Estimate], independent: bool) -> Estimate:
    """Their mean. The margins of independent estimates add in quadrature, on each side.

    Otherwise they simply add, which is wide enough however the estimates are related.
    """
    if len(estimates) == 1:
        return estimates[0]

    def margin(margins: Sequence[float]) -> float:
        total = math.hypot(*margins) if independent else sum(margins)
        return total / len(margins)

    value = sum(e.value for e in estimates) / len(estimates)
    below = margin([e.value - e.low for e in estimates])
    above = margin([e.high - e.value for e in estimates])
    return Estimate(value, value - below, value + above)


def log_likelihood_ratio(histogram: Histogram, null: float, alternative: float) -> float:
    """The generalised SPRT's statistic: each mean gets the distribution that suits it best."""

    def misfit(mean: float) -> float:
        tilt = _tilt(*_arrays(histogram), mean)
        return sum(n * math.log1p(tilt * (x - mean)) for x, n in histogram.items())

    return misfit(null) - misfit(alternative)


def mean_log_likelihood_ratio(
    moments: Sequence[int], surprise: float, bias: float, null: float, alternative: float
) -> float:
    """The same statistic for a `mean`, which is taken to be normal with its standard error."""
    x, n, *_ = moments
    if n == 0:
        return 0.0
    error, _ = _standard_error(moments, surprise, bias)
    return ((x / n - null) ** 2 - (x / n - alternative) ** 2) / (2 * error**2)


def accepted(ratio: float) -> str | None:
    """Which of the test's two bounds the log likelihood ratio accepts, if either."""
    if ratio >= SPRT_BOUND:
        return "upper"
    if ratio <= -SPRT_BOUND:
        return "lower"
    return None


def verdict(bound: str | None, low: float, high: float) -> str:
    """Accepting one bound rules the other out, and these words say what that shows."""
    if bound == "upper":
        return "better" if low >= 0 else "no worse"
    if bound == "lower":
        return "worse" if high <= 0 else "not better"
    return "undecided"


def next_look(sets: int) -> int:
    """When the sequential test next looks. Fixed times keep it the same on any number of cores."""
    look = 0
    while look <= sets:
        look += max(20, look // 20)
    return look
