import dataclasses
import random

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.lab.parse_position import read_position
from cribbage_env.game import game_from
from helpers import random_rules

TARGET = 15  # A long board's table takes seconds to fit.
QUICK = ("--bot", "greedy", "--samples", 20, "--rule", f"target={TARGET}")


def decisions(players, deals):
    """A game at each decision of its first deal. The dealer has the last seat, as when typed."""
    rng = random.Random(players)
    for seed in range(deals):
        rules = dataclasses.replace(random_rules(rng, players), target=TARGET)
        game = ce.Game(rules, seed, dealer=players - 1)
        while game.phase in ("discard", "play") and game.view(0).dealer == players - 1:
            yield game
            game.move(rng.choice(game.legal_moves()))


def as_typed(view):
    sides = view.rules.sides
    return {
        "hand": view.hand,
        "plays": [card for _, card in view.plays],
        "dealer": None,
        "after_dealer": (view.seat - view.dealer) % view.rules.players,
        "starter": view.starter,
        "discards": view.discards or None,
        "scores": [view.scores[(view.side + steps) % sides] for steps in range(sides)],
        "rules": view.rules,
    }


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_typed_position_shows_its_seat_all_that_the_game_did(players):
    gos = 0
    for game in decisions(players, 25):
        view = game.view(game.turn)
        typed = as_typed(view)
        if view.phase == "play" and len(view.plays) % 2:
            typed["after_dealer"] = None  # The play says whose turn it is.
        assert game_from(game.rules, read_position(**typed).game, []).view(view.seat) == view
        gos += "go" in typed["plays"]
    assert gos > 30


@pytest.mark.parametrize("players", [3, 4])
def test_advice_on_a_typed_position_is_the_advice_on_its_game(players):
    for game in decisions(players, 2):
        typed = ca.advise(**as_typed(game.view(game.turn)), bot="greedy", samples=20)
        assert typed == ca.advise(game, bot="greedy", samples=20)


def test_every_way_to_say_where_you_sit_gives_the_same_advice(cli):
    def advice(*given):
        return cli(
            "advise", "2 5 9 K", "--plays", "Q", "--players", 3, *given, *QUICK, "--json"
        ).json

    found = advice("--scores", "13,5,6")
    assert (found["after_dealer"], found["dealer"], found["scores"]) == (2, False, [13, 5, 6])
    assert (found["moves"][0]["cards"], found["moves"][0]["win_chance"]) == (
        ["5"],
        pytest.approx(1),
    )
    assert found == advice("--scores", "13,5*,6")
    assert found == advice("--scores", "13,5,6", "--after-dealer", 2)
    said = cli("advise", "2 5 9 K (3)", "--plays", "Q", "--players", 4, *QUICK).out
    assert said.startswith("The dealer's partner holds 2 5 9 K")
    assert "that the pone's partner holds" in said


def test_one_go_may_stand_for_everybodys():
    rules = ce.Rules(target=TARGET)
    one, each = (
        ca.advise("7 8 9", f"K Q J {gos} 6", players=3, rules=rules, bot="greedy", samples=20)
        for gos in ("go", "go go go")
    )
    assert one == each
    assert (one.count, one.after_dealer) == (6, 2)


@pytest.mark.parametrize(
    ("players", "typed", "words"),
    [
        (3, ["A 2 3 4 5 6"], ["5 cards to discard from", "not 6"]),
        (3, ["A 2 3 4 5", "--starter", "K"], ["five cards"]),
        (3, ["A 2 3 4", "--discards", "K Q"], ["discards", "not 2"]),
        (3, ["A 2 3 4 5", "--scores", "1,2"], ["three numbers"]),
        (4, ["A 2 3 4 5", "--scores", "1,2,3,4"], ["two numbers"]),
        (3, ["A 2 3 4 5", "--after-dealer", 3], ["from 0 to 2"]),
        (3, ["A 2 3 4 5", "--after-dealer", 2, "--pone"], ["pone sits 1 after", "not 2"]),
        (3, ["A 2 3 4 5", "--after-dealer", 1, "--scores", "1,2*,3"], ["star"]),
        (4, ["A 2 3 4 5", "--scores", "1,2*"], ["which partner", "--after-dealer"]),
        (3, ["A 2 3 4", "--plays", "K", "--dealer"], ["the second player's turn"]),
        (4, ["A 2 3 4", "--plays", "K Q J 5"], ["card 4", "35", "write go"]),
        (3, ["A 8 9", "--plays", "K Q J go go go"], ["cannot say go with A"]),
        (3, ["2 3 4", "--plays", "A 7 7 K", "--scores", "9,1,9"], ["dealer has pegged 4"]),
        (5, ["A 2 3 4 5"], ["players"]),
    ],
)
def test_an_impossible_position_for_more_players_is_refused_by_name(cli, players, typed, words):
    cli("advise", *typed, "--players", players).refused(*words)


@pytest.mark.parametrize(("plays", "clean"), [("3S 8C ?", "3S 8C"), ("3S, 8C, ??", "3S 8C")])
def test_a_play_may_end_in_a_question_mark(cli, plays, clean):
    asked, plain = (cli("advise", "4H 6D JD", "--plays", text, *QUICK) for text in (plays, clean))
    assert (asked.status, asked.out) == (0, plain.out)
