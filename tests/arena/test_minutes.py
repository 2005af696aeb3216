import json
import types
from pathlib import Path

import pytest

import cribbage_agents as ca
from cribbage_agents.arena import runner
from helpers import figures, torchrun

RESUME = ("evaluate", "--resume", "--out", "m", "--json")
ONE_THREAD = ("--threads", 1, "--json")


@pytest.fixture
def clock(monkeypatch):
    """The arena's time passes only while it plays, at so many seconds a set."""
    clock = types.SimpleNamespace(now=0.0, seconds_a_set=1.0)
    play_block = runner.play_block

    def slowly(plan, block, *rest):
        clock.now += clock.seconds_a_set * block.sets
        return play_block(plan, block, *rest)

    monkeypatch.setattr(runner, "play_block", slowly)
    monkeypatch.setattr(runner, "time", types.SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.mark.parametrize(("seconds", "sets"), [(0.002, 30_000), (1, 60), (25, 2), (35, 2), (90, 1)])
def test_a_match_plays_the_whole_sets_that_fit(clock, seconds, sets):
    clock.seconds_a_set = seconds
    results = ca.evaluate("random", "random", minutes=1, threads=1, task="pegging")
    assert results["complete"]
    assert results["games"] == 2 * sets


def test_the_results_are_those_of_as_many_games(clock):
    timed = ca.evaluate("greedy", "random", minutes=0.5, seed=5, threads=1)
    assert figures(ca.evaluate("greedy", "random", games=timed["games"], seed=5)) == figures(timed)


@pytest.mark.parametrize(("games", "played"), [(10, 10), (1000, 120)])
def test_the_first_limit_ends_the_match(clock, games, played):
    assert ca.evaluate("greedy", "random", minutes=1, games=games, threads=1)["games"] == played


def test_a_resume_counts_the_time_already_played(cli, clock):
    cli("evaluate", "greedy", "random", "--games", 20, "--out", "m", *ONE_THREAD)
    assert cli(*RESUME, "--minutes", 1, "--threads", 1).json["games"] == 120
    assert cli(*RESUME).json["games"] == 120
    assert cli(*RESUME, "--minutes", 0.5).json["games"] == 120
    assert cli(*RESUME, "--games", 200).json["games"] == 200


@pytest.mark.slow
def test_a_league_shares_the_time_and_an_added_bot_gets_as_much(cli, clock):
    bots = ("greedy", "random", "expert")
    first = cli("evaluate", *bots, "--minutes", 1, "--out", "m", "--same-deals", *ONE_THREAD).json
    assert [match["games"] for match in first["matches"]] == [40] * 3
    grown = cli(*RESUME, "--add", "random", "--names", "again", "--threads", 1).json
    assert [match["games"] for match in grown["matches"]] == [40] * 6
    assert cli(*RESUME, "--remove", "expert").json["games"] == 120


def test_a_gate_fails_if_time_runs_out_undecided(cli, clock):
    gate = ("--sprt", 0.05, "--gate", *ONE_THREAD)
    undecided = cli("evaluate", "random", "random", "--minutes", 0.1, *gate)
    assert (undecided.status, undecided.json["sprt"]["verdict"]) == (3, "undecided")
    passed = cli("evaluate", "greedy", "random", "--minutes", 60, *gate)
    assert passed.status == 0
    assert passed.json["sprt"]["stopped_early"]


@pytest.mark.parametrize("minutes", ["0", "-1", "nan", "inf"])
def test_bad_minutes_are_refused(cli, minutes):
    cli("evaluate", "greedy", "random", f"--minutes={minutes}").refused("minutes must be")


@pytest.mark.slow
def test_ranks_stop_together(cli):
    match = ("greedy", "random", "--seed", 1, "--json")
    timed = json.loads(torchrun("evaluate", *match, "--minutes", 0.02, "--out", "m"))
    assert timed["complete"]
    assert Path("m/report.html").exists()
    assert figures(cli("evaluate", *match, "--games", timed["games"]).json) == figures(timed)
