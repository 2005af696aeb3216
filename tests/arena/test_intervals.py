import pytest
from scipy import stats

from cribbage_agents.arena import statistics
from cribbage_agents.util.student import student_quantile


@pytest.mark.parametrize("sets", [2, 3, 4, 5, 10, 1000, 10**7])
def test_a_mean_gets_students_interval(sets):
    one_success = [1, sets, 1, 1, sets]
    expected = stats.t.interval(0.95, sets - 1, loc=1 / sets, scale=1 / sets)
    assert statistics.mean(one_success, 0)[1:] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("freedom", [0.25, 0.9, 1.5, 3.97, 28.4])
def test_the_quantile_takes_fractional_degrees_of_freedom(freedom):
    expected = stats.t.ppf(0.975, freedom)
    assert student_quantile(freedom) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("games", [2, 4])
def test_no_interval_passes_the_possible(cli, games):
    most = {"match_points": 3, "dealer_heels": 2, "dealer_crib": 29, "pone_hand": 29}
    most |= {"dealer_hand": 29, "pone_pegging": 121, "dealer_pegging": 121}
    for bot in cli("evaluate", "greedy", "random", "--games", games, "--json").json["bots"]:
        for name, limit in most.items():
            low, high = bot[f"{name}_ci95"]
            assert 0 <= low <= bot[name] <= high <= limit
