"""Analysing a position through the app's API, and walking the lines from it."""

import dataclasses
import json
import random

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from app_client import client_of
from cribbage_agents.engine.evaluator import Position
from cribbage_agents.lab.advise.lines import Line
from cribbage_agents.search import subgame
from cribbage_env.game import position_of
from helpers import random_rules

ROOT = {"hand": "4H 6D 9D", "plays": "3S 8C", "starter": "2C", "scores": "60,65"}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """The tests share its solve."""
    with client_of(tmp_path_factory.mktemp("app")) as client:
        client.result("analysis", **ROOT)
        yield client


@pytest.fixture
def no_new_solve(app, monkeypatch):
    monkeypatch.setattr(subgame, "_solve", lambda *_: pytest.fail("it solved again"))


def as_json(advice):
    return json.loads(json.dumps(dataclasses.asdict(advice)))


def test_a_play_gets_the_figures_of_advise(app):
    found = app.result("analysis", **ROOT)
    advice = ca.advise("4H 6D 9D", "3S 8C", starter="2C", scores=[60, 65])
    assert found["advice"] == as_json(advice)
    assert not found["is_from_earlier_solve"]
    assert found["why"][0].startswith("{4H} wins")


@pytest.mark.slow
def test_a_discard_of_three_players_gets_the_figures_of_advise(app):
    found = app.result("analysis", hand="5 6 7 J K", players=3, after_dealer=2, scores="90,85,100")
    advice = ca.advise("5 6 7 J K", players=3, after_dealer=2, scores=[90, 85, 100])
    assert found["advice"] == as_json(advice)


@pytest.mark.slow
def test_rules_that_no_champion_learned_get_the_figures_of_advise(app):
    found = app.result("analysis", hand="4 6", plays="3 8 K 9 go", preset="kitty", scores="5,7")
    advice = ca.advise("4 6", "3 8 K 9 go", rules="kitty", scores=[5, 7])
    assert found["advice"] == as_json(advice)


def test_each_step_is_worth_what_the_step_before_said_of_that_reply(app, no_new_solve):
    compared = 0
    for move in app.result("analysis", **ROOT)["advice"]["moves"]:
        for reply in move["replies"][:5]:
            step = reply["card"].replace("none", "go")
            found = app.result("analysis", **ROOT, line=f"{move['cards'][0]} {step}")
            if "advice" in found:
                assert found["is_from_earlier_solve"]
                best = max(later["win_chance"] for later in found["advice"]["moves"])
                assert best == pytest.approx(reply["win_chance"], abs=2e-4)
                compared += 1
    assert compared >= 8


def test_another_hand_needs_no_new_solve_and_has_the_same_public_range(app, no_new_solve):
    one = app.result("analysis", **ROOT)
    other = app.result("analysis", **ROOT | {"hand": "A 2 K"})
    assert other["advice"]["hand"] == ["A", "2", "K"]
    (theirs, own), (theirs_now, own_now) = one["ranges"], other["ranges"]
    assert own == own_now
    assert theirs_now["chances"]["A"] < theirs["chances"]["A"]  # One of the aces is now seen.


def test_both_ranges_are_carried_down_the_line(app, no_new_solve):
    def own_chance_of_a_four(line):
        found = app.result("analysis", **ROOT, line=line)
        (own,) = (each for each in found["ranges"] if each["seat"] == found["seat"])
        return own["chances"]["4"]

    assert own_chance_of_a_four("") > 0.15
    assert own_chance_of_a_four("6D A") < 0.02  # A 4 would have made fifteen.


def test_solving_from_a_step_gives_the_figures_of_advise(app):
    step = app.result("analysis", **ROOT, line="4H 4")
    assert step["scores"] == [62, 67]
    again = app.result("analysis", **step["link"])
    advice = ca.advise("6D 9D", "3S 8C 4H 4", starter="2C", scores=[62, 67])
    assert again["advice"] == as_json(advice)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_line_goes_as_the_real_game_does(players):
    """It is given the others' ranks and gos, and never their hands."""
    chance = random.Random(players)
    for seed in range(25):
        game = ce.Game(random_rules(chance, players), seed)
        for _ in range(players + chance.randrange(4)):
            if not game.over:
                game.move(chance.choice(game.legal_moves()))
        if game.phase != "play":
            continue
        seat = game.turn
        line = Line(Position(position_of(game)), game.rules)
        while not game.over and (game.turn != seat or len(game.view(seat).hand) > 1):
            told = len(game.events)
            game.move(chance.choice(game.legal_moves()))
            for event in game.events[told:]:
                if event.kind == "play":
                    line.take(event.cards[0] if event.seat == seat else event.cards[0][0])
                elif event.kind == "go" and line.turn == event.seat and "go" in line.steps():
                    line.take("go")
            view = game.view(seat)
            assert (line.turn, line.view().scores) == (game.turn, view.scores)
            assert game.over or line.view().count == view.count


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"hand": "4H 4H 9D"}, "4H"),
        ({"scores": "many"}, "whole numbers"),
        ({"line": "5S"}, "cannot come next"),
        ({"line": "4H go"}, "cannot come next"),
        ({"rules": "mugins=true"}, "did you mean 'muggins'"),
    ],
)
def test_a_bad_position_is_explained(app, change, words):
    assert words in app.error("analysis", **ROOT | change)


def test_the_best_throw_changes_across_the_board(app):
    found = app.result("across-the-board", hand="2 3 5 J J Q", after_dealer=0, rules="target=15")
    assert found["scores"] == [0, 4, 9, 12]
    assert found["rows"][3][0]["scores"] == "12,0"
    assert len({tuple(cell["cards"]) for row in found["rows"] for cell in row}) > 1
    assert "only a discard" in app.error("across-the-board", **ROOT)
