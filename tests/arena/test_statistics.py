"""Seeded simulations, in which the truth is known."""

import functools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from cribbage_agents.arena import statistics
from cribbage_agents.arena.ratings import ELO, ratings
from cribbage_agents.arena.tally import Tally

# The chances that a pair of games is lost, split or won.
PAIRS = {
    "typical": (0.04, 0.70, 0.26),
    "even": (0.2, 0.6, 0.2),
    "near-identical": (0.002, 0.992, 0.006),
    "lopsided": (0.0002, 0.025, 0.9748),
}


def histogram(counts):
    return {share: int(n) for share, n in zip((0.0, 0.5, 1.0), counts, strict=True) if n}


@functools.cache
def interval(counts):
    return statistics.rate(histogram(counts))


@pytest.mark.parametrize("pairs", [30, 300, 3000])
@pytest.mark.parametrize("kind", PAIRS)
def test_rate_intervals_cover_the_truth(kind, pairs):
    truth = np.dot(PAIRS[kind], (0, 0.5, 1))
    found = [
        interval(tuple(c)) for c in np.random.default_rng(0).multinomial(pairs, PAIRS[kind], 1000)
    ]
    covered = np.mean([e.low <= truth <= e.high for e in found])
    # With hardly any unusual pairs, no interval can be both honest and tight.
    unusual = pairs * (1 - max(PAIRS[kind]))
    assert 0.93 <= covered <= (0.975 if unusual > 5 else 1)


@pytest.mark.parametrize(("wins", "games"), [(0, 10), (3, 10), (987, 1000), (5, 5)])
def test_single_games_get_wilsons_interval(wins, games):
    found = statistics.rate({0.0: games - wins, 1.0: wins})
    wilson = stats.binomtest(wins, games).proportion_ci(method="wilson")
    assert found[1:] == pytest.approx((wilson.low, wilson.high), abs=1e-9)


@pytest.mark.parametrize("differing", [1, 0.1, 0.005])
@pytest.mark.parametrize("sets", [10, 1000])
def test_mean_intervals_cover_the_truth(differing, sets):
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        n = rng.integers(7, 12, sets)
        x = 3 * n + (rng.random(sets) < differing) * rng.integers(-12, 21, sets)
        found = statistics.mean([int(term.sum()) for term in (x, n, x * x, x * n, n * n)], 10)
        covered.append(found.low <= 3 + 4 * differing / 9 <= found.high)
    assert 0.93 <= np.mean(covered) <= (0.975 if sets * differing > 50 else 1)


@functools.cache
def verdict(counts):
    return statistics.verdict(statistics.log_likelihood_ratio(histogram(counts), 0.5, 0.52))


def sequential(rng, chances):
    counts, found = np.zeros(3, int), "undecided"
    while found == "undecided":
        counts += rng.multinomial(statistics.next_look(counts.sum()) - counts.sum(), chances)
        found = verdict(tuple(counts.tolist()))
    return found


@pytest.mark.parametrize("decisive", [0.3, 0.05])
def test_the_sequential_test_keeps_its_error_rates(decisive):
    rng, half = np.random.default_rng(0), decisive / 2
    for edge, wrong in ((0, "better"), (0.02, "not better")):
        verdicts = Counter(
            sequential(rng, (half - edge, 1 - decisive, half + edge)) for _ in range(600)
        )
        assert 0 < verdicts[wrong] / 600 <= 0.06


def test_rating_intervals_cover_the_truth():
    rng, truth, covered = np.random.default_rng(0), np.array([200.0, 190.0, 110.0, -500.0]), []
    for _ in range(400):
        matches = []
        for a, b in zip(*np.triu_indices(4, 1), strict=True):
            p = 1 / (1 + np.exp((truth[b] - truth[a]) / ELO))
            alike = 0.6 * min(p, 1 - p) ** 2  # Duplicate deals split more often than chance would.
            counts = rng.multinomial(
                500, [(1 - p) ** 2 - alike, 2 * p * (1 - p) + 2 * alike, p**2 - alike]
            )
            tally = Tally.empty(2)
            tally.rates["win_rate"].update(dict(zip([(0, 4), (2, 2), (4, 0)], counts, strict=True)))
            matches.append(((a, b), tally))
        covered += [e.low <= t <= e.high for e, t in zip(ratings(4, matches), truth, strict=True)]
    assert 0.93 <= np.mean(covered) <= 0.975
