"""Seeded simulations, in which the truth is known."""

import functools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from cribbage_agents.arena import statistics
from cribbage_agents.arena.ratings import ELO, ratings
from cribbage_agents.arena.scorebook import PAGE
from cribbage_agents.arena.tally import Tally, wins_by_group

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
def accepted(counts, low, high):
    ratio = statistics.log_likelihood_ratio(histogram(counts), 0.5 + low, 0.5 + high)
    return statistics.accepted(ratio)


def sequential(rng, chances, bounds):
    counts, found = np.zeros(3, int), None
    while found is None:
        counts += rng.multinomial(statistics.next_look(counts.sum()) - counts.sum(), chances)
        found = accepted(tuple(counts.tolist()), *bounds)
    return found


@pytest.mark.parametrize(
    ("decisive", "bounds"),
    [(0.3, (0, 0.02)), (0.05, (0, 0.02)), (0.05, (-0.02, 0)), (0.3, (-0.03, 0.01))],
)
def test_the_sequential_test_keeps_its_error_rates(decisive, bounds):
    rng, half = np.random.default_rng(0), decisive / 2
    for edge, wrong in zip(bounds, ("upper", "lower"), strict=True):
        chances = (half - edge, 1 - decisive, half + edge)
        verdicts = Counter(sequential(rng, chances, bounds) for _ in range(600))
        assert 0 < verdicts[wrong] / 600 <= 0.06


def covers(rated, truth):
    return [rated.of(bot).low <= true <= rated.of(bot).high for bot, true in enumerate(truth)]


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
        covered += covers(ratings(4, matches, False), truth)
    assert 0.93 <= np.mean(covered) <= 0.975


def league_on_the_same_deals(rng, strengths, sets):
    """Each bot has its own luck with each seat's cards, whoever it meets. That ties its matches."""
    form = strengths[:, None, None] / ELO + rng.gumbel(size=(len(strengths), sets, 2))
    for a, b in zip(*np.triu_indices(len(strengths), 1), strict=True):
        first_side_wins = np.column_stack(
            [form[a, :, 0] > form[b, :, 1], form[b, :, 0] > form[a, :, 1]]
        ).ravel()
        pages = np.zeros((2 * sets, 2), PAGE)
        pages["won"] = np.column_stack([first_side_wins, ~first_side_wins])
        wins = 2 * (pages["won"][::2, 0] + pages["won"][1::2, 1])
        tally = Tally.empty(2)
        tally.rates["win_rate"].update((won, 4 - won) for won in wins.tolist())
        tally.groups = wins_by_group(pages, 0)
        yield (a, b), tally


def test_rating_intervals_allow_for_the_same_deals():
    rng, truth = np.random.default_rng(0), np.array([90.0, 80.0, 0.0, -50.0, -120.0])
    leagues = [list(league_on_the_same_deals(rng, truth, 100)) for _ in range(200)]
    rated = [ratings(5, matches, same_deals=True) for matches in leagues]
    assert 0.93 <= np.mean([covers(found, truth) for found in rated]) <= 0.975
    leads = [found.lead(0, 1) for found in rated]
    assert np.mean([lead.low <= 10 <= lead.high for lead in leads]) >= 0.92
    assert np.mean([covers(ratings(5, matches, False), truth) for matches in leagues]) < 0.9
