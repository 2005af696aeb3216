"""Matches of the rank game on a cut-down deck."""

import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.evaluator import Position
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.search.ranges.determinization import weighted_worlds
from cribbage_env.game import position_of
from cribbage_env.kernel import cards
from cribbage_env.position import read_ranks
from helpers import DATA

DECK = "7 8 9"
SOLUTION = DATA / "solution-1"
GAME = {"task": "ranks", "ranks": DECK, "seed": 1, "threads": 1}
OPTIONS = ("--task", "ranks", "--ranks", DECK, "--seed", 1, "--threads", 1)

CHECKS_THE_DECK = """
class Bot:
    def play(self, view):
        assert view.ranks == ("7", "8", "9")
        assert all(card[0] in view.ranks for card in view.hand)
        # A card of the deck here would be one that the other seat cannot hold.
        assert all(card[0] not in view.ranks for card in (*view.discards, view.starter))
        return view.legal[0]
"""


def spread(results):
    """The first bot's net points a deal, and twice the margin of their 95% interval."""
    bot = results["bots"][0]
    low, high = bot["points_spread_ci95"]
    return bot["points_spread"], high - low


def untimed(results):
    return [bot | {"seconds_per_decision": None} for bot in results["bots"]]


@pytest.mark.slow
def test_a_solution_against_itself_pegs_the_value_of_the_game(tmp_path):
    game = GAME | {"ranks": "A 5 6 K"}
    solution = ca.solve(out=tmp_path / "solution", ranks=game["ranks"], threads=1)
    for bot in ca.evaluate(solution.path, solution.path, games=60_000, **game)["bots"]:
        intervals = bot["dealer_pegging_ci95"], bot["pone_pegging_ci95"]
        margin = sum(high - low for low, high in intervals) / 2
        assert margin < 0.08
        net = bot["dealer_pegging"] - bot["pone_pegging"]
        assert net == pytest.approx(solution.value, abs=margin)


@pytest.mark.parametrize("bot", ["random", pytest.param("greedy", marks=pytest.mark.slow)])
def test_the_best_response_wins_the_exact_exploitability(tmp_path, bot):
    response = tmp_path / "response.safetensors"
    exact = ca.exploit(bot, task="ranks", ranks=DECK, out=response, threads=1).exploitability
    mean, margin = spread(ca.evaluate(response, bot, games=60_000, **GAME))
    assert margin < exact / 5
    assert mean == pytest.approx(exact, abs=margin)


@pytest.mark.slow
def test_a_solver_bot_solves_the_deck_that_is_dealt():
    solver, margin = spread(ca.evaluate("solver:random", SOLUTION, games=1000, **GAME))
    assert solver == pytest.approx(0, abs=margin)
    assert spread(ca.evaluate("random", SOLUTION, games=1000, **GAME))[0] < -2 * margin


def test_a_league_resumes_to_the_results_and_records_of_an_unbroken_one(cli):
    league = ("evaluate", SOLUTION, "greedy", "random", *OPTIONS, "--json")
    unbroken = cli(*league, "--games", 40).json
    cli(*league, "--games", 10, "--out", "league", "--records", "league/games.jsonl")
    resume = ("evaluate", "--resume", "--out", "league")
    cli(*resume, "--ranks", "7 8 T").refused("cannot change the ranks")
    resumed = cli(*resume, "--games", 40, "--ranks", "9,8,7", "--json").json
    assert untimed(resumed) == untimed(unbroken)
    assert resumed["plan"]["ranks"] == DECK
    assert f"ranks {DECK}" in Path("league/report.html").read_text()

    records = list(ce.read_records("league/games.jsonl"))
    assert len(records) == 3 * 40
    plays = [event for record in records for event in record.events if event.kind == "play"]
    assert {event.cards[0][0] for event in plays} == {"7", "8", "9"}
    first_line = Path("league/games.jsonl").read_text().splitlines()[0]
    assert json.loads(first_line)["ranks"] == ["7", "8", "9"]


def test_a_sequential_test_gates_on_a_cut_down_deck(cli):
    done = cli("evaluate", f"pegging={SOLUTION}", "random", *OPTIONS, "--sprt", 0.02, "--gate")
    assert done.status == 0
    assert f"deals of the rank game in duplicate, seed 1, ranks {DECK}" in done.out
    assert cli("evaluate", "random", SOLUTION, *OPTIONS, "--sprt", 0.02, "--gate").status == 3


@pytest.mark.slow
def test_an_outside_bot_is_told_the_deck(cli):
    Path("mine.py").write_text(CHECKS_THE_DECK)
    done = cli("evaluate", "mine.py:Bot", "greedy", *OPTIONS, "--games", 20)
    assert done.status == 0, done.err


@pytest.mark.slow
@pytest.mark.parametrize("bot", ["champion", "search:expert", "solver:champion"])
def test_the_smallest_deck_can_be_played(bot):
    assert ca.evaluate(bot, "expert", games=20, **GAME | {"ranks": "5 K"})["complete"]


@pytest.mark.parametrize("ranks", ["5 K", DECK, None])
def test_a_search_deals_the_other_hand_from_the_deck_and_ignores_the_starter(ranks):
    game = ce.Game(task="ranks", ranks=ranks, seed=0)
    game.move(game.legal_moves()[0])
    g = position_of(game)[0]
    worlds, weights = weighted_worlds(Position(position_of(game)), Baseline("random"), 2000, 0)
    assert weights.min() > 0
    possible = cards.DECK & ~g["left_out"] & ~g["kept"][game.turn]
    assert np.bitwise_or.reduce(worlds["kept"][:, 1 - game.turn]) == possible


def test_all_the_ranks_are_the_whole_deck():
    whole = ca.evaluate("greedy", "random", games=20, **GAME | {"ranks": None})
    named = ca.evaluate("greedy", "random", games=20, **GAME | {"ranks": "A23456789TJQK"})
    assert (named["plan"], untimed(named)) == (whole["plan"], untimed(whole))


def test_a_bot_for_another_game_is_refused_and_leaves_a_league_as_it_was(cli):
    weights = Weights.load(DATA / "ranks-1.safetensors")
    dataclasses.replace(weights, ranks=read_ranks("A 5 6 K")).save(Path("small"))
    dataclasses.replace(Weights.load(DATA / "golden/ppo"), rules=ce.Rules()).save(Path("whole"))
    cli("evaluate", "greedy", "random", *OPTIONS, "--ranks", "7 8", "--games", 2, "--out", "league")
    before = Path("league/progress.json").read_bytes()
    add = ("evaluate", "--resume", "--out", "league", "--add")
    cli(*add, SOLUTION).refused("a strategy for the ranks 7 8 9,", "play with the ranks 7 8")
    cli(*add, "small").refused("'small'", "trained on the ranks A 5 6 K,", "with the ranks 7 8")
    cli(*add, "solver:small").refused("'small'", "trained on the ranks A 5 6 K,")
    cli(*add, "whole").refused("'whole'", "cannot read the observations of the task 'ranks'")
    assert Path("league/progress.json").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--task", "pegging"), "only for task='ranks'"),
        (("--ranks", "5"), "at least 2 ranks"),
        (("--ranks", "5 Z"), "unknown card 'Z'"),
        (("--players", 4), "for 2 players"),
        (("--scores", "100,110"), "no starting scores"),
        (("--discarder", "expert"), "only for the pegging task"),
    ],
)
def test_what_cannot_apply_is_refused(cli, options, cause):
    cli("evaluate", "greedy", "random", *OPTIONS, *options).refused(cause)
