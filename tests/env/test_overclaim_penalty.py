"""test_game.py holds the rule against the reference."""

import json

import pytest

import cribbage_env as ce
from cribbage_env import records

RULES = ce.Rules(muggins=True, overclaim_penalty=True)
HANDS = ["AS 2S QC 5C KD KH", "7C 9C 5D 8D 3D JH"]  # Both are worth 8.


def at_the_show(rules=RULES, **options):
    game = ce.Game(rules, 0, dealer=1, hands=HANDS, starter="4H", **options)
    for move in ["AS 2S", "7C 9C", *"Q5583KJK"]:
        game.move(move)
    return game


def test_the_other_side_pegs_the_excess_and_the_record_replays(tmp_path):
    game = at_the_show()
    pone, dealer = game.scores
    game.claim(11)
    assert game.scores == (pone + 8, dealer + 3)
    assert str(game.events[-1]) == "seat 1 pegs the penalty for 3"
    (tmp_path / "games").write_text(records.game_line(game, ["a", "b"]))
    assert next(ce.read_records(tmp_path / "games")).game.events == game.events


def test_the_true_count_is_pegged_before_the_penalty():
    for scores, winner in [((112, 110), 0), ((0, 110), 1)]:
        game = at_the_show(scores=scores)
        game.claim(29)
        assert game.winner == winner


def test_a_record_names_the_rule_only_when_it_is_on():
    line = records.game_line(at_the_show(ce.Rules(muggins=True)), ["a", "b"])
    assert "overclaim_penalty" not in json.loads(line)["rules"]


@pytest.mark.slow
def test_penalties_are_no_part_of_a_bots_hand_or_crib(cli, tmp_path):
    (tmp_path / "bold.py").write_text(
        "class Bot:\n"
        "    discard = play = lambda _, view: view.legal[0]\n"
        "    claim = lambda _, view: 29\n"
    )
    match = ("evaluate", "greedy", "bold.py:Bot", "--task", "deal", "--games", 6, "--json")
    off, on = (
        cli(*match, "--rule", "muggins=true", "--rule", f"overclaim_penalty={each}").json["bots"][0]
        for each in ("false", "true")
    )
    assert on["points_spread"] > off["points_spread"] + 20
    assert (on["dealer_crib"], on["pone_hand"]) == (off["dealer_crib"], off["pone_hand"])
