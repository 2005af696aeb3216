"""Intervals and the sequential test. docs/statistics.md gives the reasons."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

Z = 1.959963984540054
SPRT_ERROR = 0.05
SPRT_BOUND = math.log((1 - SPRT_ERROR) / SPRT_ERROR)

Histogram = Mapping[float, int]  # How many sets had each share, from 0 to 1.


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def _bisect(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where `holds` stops being true. Importing scipy's would add a quarter to a short match."""
    for _ in range(44):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside


def _tilt(histogram: Histogram, mean: float) -> float:
    """The t for which weights of 1 / (1 + t * (share - mean)) best explain a given true mean.

    At either end of t's range, the weight left over lies on a share of 0 or 1 that was never seen.
    """

    def below(tilt: float) -> bool:
        return sum(n * (x - mean) / (1 + tilt * (x - mean)) for x, n in histogram.items()) > 0

    return _bisect(below, -1 / (1 - mean), 1 / mean)


def rate(histogram: Histogram) -> Estimate:
    """The score interval: Wilson's for single games, Tango's for pairs, and so on for any set."""
    sets = sum(histogram.values())
    seen = sum(share * n for share, n in histogram.items()) / sets

    def plausible(mean: float) -> bool:
        return 0 < mean < 1 and sets * (seen - mean) * _tilt(histogram, mean) <= Z * Z

    return Estimate(seen, _bisect(plausible, seen, 0.0), _bisect(plausible, seen, 1.0))


def mean(moments: Sequence[int], surprise: float) -> Estimate | None:
    """A ratio's interval, widened for a few sets that are off by `surprise` and have not come."""
    x, n, xx, xn, nn = moments
    if n == 0:
        return None
    squares = (xx * n * n - 2 * xn * x * n + nn * x * x) / (n * n)
    sets = n * n / nn  # As good as this many of equal size.
    freedom = max(sets - 1, 0.25)
    student = Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    half = student * math.sqrt(squares * sets / freedom + (Z * surprise) ** 2) / n
    return Estimate(x / n, x / n - half, x / n + half)


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of independent estimates, with their margins added in quadrature on each side."""
    if len(estimates) == 1:
        return estimates[0]
    value = sum(e.value for e in estimates) / len(estimates)
    below = math.hypot(*(e.value - e.low for e in estimates)) / len(estimates)
    above = math.hypot(*(e.high - e.value for e in estimates)) / len(estimates)
    return Estimate(value, value - below, value + above)


def log_likelihood_ratio(histogram: Histogram, null: float, alternative: float) -> float:
    """The generalised SPRT's statistic: each mean gets the distribution that suits it best."""

    def misfit(mean: float) -> float:
        tilt = _tilt(histogram, mean)
        return sum(n * math.log1p(tilt * (x - mean)) for x, n in histogram.items())

    return misfit(null) - misfit(alternative)


def verdict(ratio: float) -> str:
    return (
        "better" if ratio >= SPRT_BOUND else "not better" if ratio <= -SPRT_BOUND else "undecided"
    )


def next_look(sets: int) -> int:
    """When the sequential test next looks. Fixed times keep it the same on any number of cores."""
    look = 0
    while look <= sets:
        look += max(20, look // 20)
    return look
