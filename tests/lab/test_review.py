"""Luck and skill, patterns, and the `advise` command of each decision."""

import random
import shlex
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.lab.advise.command import advise_command
from cribbage_agents.search.request import Request
from cribbage_env.records import game_line
from helpers import DATA, play_out

QUICK = {"bot": "greedy", "quick": True, "samples": 20, "threads": 1}
FLAGS = ("--bot", "greedy", "--quick", "--samples", 20, "--threads", 1)
TRANSCRIPT = DATA / "transcript-1.txt"


def random_games(path, rules, games, names="ABCD"):
    played = (play_out(ce.Game(rules, seed), random.Random(seed)) for seed in range(games))
    Path(path).write_text("".join(game_line(game, names[: rules.players]) for game in played))
    return path


@pytest.mark.parametrize("players", [2, 3, 4])
def test_luck_and_skill_add_up_to_the_result(tmp_path, players):
    path = random_games(tmp_path / "g", ce.Rules(players, 15 if players == 3 else 31), 2)
    found = ca.review(path, **QUICK)
    for record, game in zip(ce.read_records(path), found.results, strict=True):
        sides, costs = len(game.sides), [0.0] * len(game.sides)
        for verdict in (v for v in found.decisions if v.game == game.game):
            costs[verdict.seat % sides] += verdict.win_chance_cost
            event = record.events[verdict.event]
            assert (event.seat, event.cards) == (verdict.seat, verdict.cards)
        for number, side in enumerate(game.sides):
            assert side.start + side.luck + side.skill == pytest.approx(side.result, abs=1e-12)
            assert side.result == side.win_chances[-1] == (record.game.winner == number)
        skills = [side.skill for side in game.sides]
        assert sum(skills) == pytest.approx(0, abs=1e-9)
        assert sides == 3 or skills[0] == pytest.approx(costs[1] - costs[0])
        chances = np.sum([side.win_chances for side in game.sides], axis=0)
        assert chances == pytest.approx([1] * len(record.events), abs=1e-3)


def test_a_third_side_that_is_out_of_the_race_gains_nothing_by_a_mistake(tmp_path):
    text = "players: A, B, C\nrules: target=15\nscore: 10-10-0*\nA: 2 6 8 Q (7)\nB: A 2 8 9 (K)"
    (tmp_path / "g").write_text(text)
    a, b, c = (side.skill for side in ca.review(tmp_path / "g", **QUICK).results[0].sides)
    assert (a < -0.02, b, c) == (True, pytest.approx(-a, rel=0.1), pytest.approx(0, abs=-a / 10))


def test_the_luck_of_the_cut_is_zero_over_all_starters(tmp_path):
    hands = {"A": "5H 5D 5S JC (2C 9D)", "B": "AC 4C 8H KC (6H 7H)"}
    held = " ".join(hands.values())
    cuts = [rank + suit for rank in "A23456789TJQK" for suit in "CDHS" if rank + suit not in held]
    start = "players: A, B\nrules: target=61\ndealer: B\nA: {A}\nB: {B}\n".format(**hands)
    (tmp_path / "g").write_text("".join(f"{start}cut: {cut}\n" for cut in cuts))
    luck = [game.sides[0].cut_luck for game in ca.review(tmp_path / "g", **QUICK).results]
    assert (len(luck), cuts[np.argmax(luck)]) == (40, "5C")
    assert max(luck) > 0.1
    assert np.mean(luck) == pytest.approx(0, abs=1e-9)


def test_a_weak_players_losses_are_not_put_down_to_luck(cli):
    cli("evaluate", "expert", "random", "--games", 20, "--rule", "target=31", "--records", "g")
    games = ca.review("g", player="random", **QUICK).results
    weak = [side for game in games for side in game.sides if side.players == ("random",)]
    luck, skill = np.array([(side.luck, side.skill) for side in weak]).T
    assert abs(luck.mean()) < 2 * luck.std() / len(luck) ** 0.5 < -skill.mean()


def test_a_miscount_is_skill_and_unknown_cards_are_not_drawn_on_the_graph(tmp_path):
    first_deal = TRANSCRIPT.read_text().partition("12-17")[0]
    (tmp_path / "g").write_text(f"{first_deal}12-17\n{first_deal}6-17\n")
    right, wrong = (game.sides[0] for game in ca.review(tmp_path / "g", **QUICK).results)
    assert wrong.skill - right.skill == pytest.approx(wrong.result - right.result, abs=0.04)
    assert wrong.result < right.result - 0.08
    (tmp_path / "g").write_text("players: A, B\ndealer: B\nA: 5 5 5 J (2 9)\ncut: 5\nscore: 30-8")
    side = ca.review(tmp_path / "g", **QUICK).results[0].sides[0]
    assert set(side.win_chances[:-1]) == {side.start}
    assert (side.deal_luck, side.cut_luck, side.hidden_card_luck > 0.2) == (0, 0, True)


@pytest.mark.parametrize("task", ["deal", "pegging"])
def test_a_game_of_one_deal_starts_from_that_deals_odds(cli, task):
    cli("evaluate", "greedy", "greedy", "--games", 2, "--task", task, "--records", "g")
    dealer = next(ce.read_records("g")).events[0].seat
    assert 0.65 < ca.review("g", **QUICK).results[0].sides[dealer].start < 0.9


def test_one_game_and_one_player_are_parts_of_the_whole(cli):
    random_games("g", ce.Rules(target=41), 3, ["Ann", "Ben"])
    whole = cli("review", "g", *FLAGS, "--json").json
    part = cli("review", "g", *FLAGS, "--json", "--game", 2, "--player", "ann ").json
    wanted = [v for v in whole["decisions"] if (v["game"], v["player"]) == (2, "Ann")]
    assert (part["decisions"], part["results"]) == (wanted, whole["results"][1:2])
    assert [player["name"] for player in part["players"]] == ["Ann"]
    cli("review", "g", "--player", "Cy").refused("the players are 'Ann', 'Ben'")
    cli("review", "g", "--game", 4).refused("only 3 games")
    cli("review", "g", "--game", 1, "--games", 2).refused("not both")
    cli("review", "g", "--games", 2, "--out", "page.html").refused("--game")
    cli("review", "g", "--out", "g").refused("already exists")


def test_patterns_divide_a_players_decisions(cli):
    random_games("g", ce.Rules(target=61), 2, ["Ann", "Ben"])
    found = ca.review("g", player="Ben", **QUICK)
    patterns = {pattern.name: pattern for pattern in found.players[0].patterns}
    groups = {
        "first card as pone": [v for v in found.decisions if v.phase == "play" and not v.plays],
        "discard in the endgame": [
            v for v in found.decisions if len(v.hand) == 6 and max(v.scores) >= 30
        ],
    }
    for name, group in groups.items():
        assert patterns[name].decisions == len(group)
        assert patterns[name].points_cost == pytest.approx(np.mean([v.points_cost for v in group]))
    assert sum(pattern.decisions for pattern in patterns.values()) == 2 * len(found.decisions)
    said = cli("review", "g", *FLAGS, "--player", "Ben").out
    assert ("Second card as dealer" in said, "Ann" in said) == (True, False)
    assert said.count("cribbage-rl advise") == 5


def assert_same_answer(verdict, advice):
    best = advice["moves"][0]["cards"]
    assert advice["method"] == verdict.method
    if verdict.phase == "play" and "x" not in verdict.best:
        assert best[0][0] == verdict.best[0][0]
    elif "x" not in verdict.best:
        assert best == list(verdict.best)
    if verdict.mark:
        assert advice["moves"][0]["win_chance"] == verdict.moves[0].win_chance


@pytest.mark.parametrize(
    "rules", [ce.Rules.preset("kitty", target=61), ce.Rules(3, 15), ce.Rules(4, 31), None]
)
def test_each_decisions_command_shows_that_position(cli, rules):
    path = TRANSCRIPT if rules is None else random_games("g", rules, 1)
    verdicts = ca.review(path, **QUICK).decisions
    assert any("go" in verdict.plays for verdict in verdicts)
    for verdict in verdicts:
        advice = cli(*shlex.split(verdict.advise)[1:], "--json").json
        assert_same_answer(verdict, advice)
        assert (advice["dealer"], advice["scores"]) == (verdict.dealer, list(verdict.scores))
        assert (advice["phase"], len(advice["moves"])) == (verdict.phase, len(verdict.moves))
        if "x" not in verdict.hand + verdict.plays:
            assert (advice["hand"], advice["plays"]) == (list(verdict.hand), list(verdict.plays))


def test_a_bots_name_is_one_word_of_the_command():
    bot = "cmd:python 'my bot.py' $(date); echo"
    assert shlex.split(advise_command(ce.Game().view(0), bot, Request()))[-2:] == ["--bot", bot]


ONE_DEAL = """players: Ann, Ben
dealer: Ben
score: 13-18
Ann: 4D TD 9S KS (2H 7C)
Ben: 3C 4H 5S 6D (TC TH)
cut: 8C
play: 4D 4H TD 3C 9S go go 5S KS 6D
"""


def test_review_and_advise_give_one_answer_by_default(cli):
    """Review once charged 0.53 for the 3 here, where advise found no loss."""
    Path("g.txt").write_text(ONE_DEAL.replace("13-18", "15-16"))
    verdicts = ca.review("g.txt", samples=40).decisions
    assert {verdict.method for verdict in verdicts if len(verdict.plays) >= 2} == {"solver"}
    for verdict in verdicts:
        advice = cli(*shlex.split(verdict.advise)[1:], "--json").json
        assert_same_answer(verdict, advice)
        if verdict.plays == ("4D", "4H", "TD"):
            (made,) = (move for move in advice["moves"] if move["cards"] == list(verdict.cards))
            charged = 0 if made["level"] else made["win_chance_loss"]
            assert (verdict.scores, verdict.win_chance_cost) == ((18, 15), charged)


def test_files_and_folders_are_reviewed_together_and_rate_each_player(cli):
    Path("games").mkdir()
    for name in ("monday.txt", "games/b.TXT", "games/a.txt", "games/notes.md"):
        Path(name).write_text(ONE_DEAL)
    found = cli("review", "monday.txt", "games", "games/a.txt", *FLAGS, "--json").json
    files = [Path(game["file"]).name for game in found["results"]]
    assert (files, found["games"]) == (["monday.txt", "a.txt", "b.TXT"], 3)
    ann = found["players"][0]
    costs = [v["win_chance_cost"] for v in found["decisions"] if v["player"] == "Ann"]
    assert (ann["games"], ann["error_rate"]) == (3, pytest.approx(sum(costs) / 3))
    assert ann["decision_error_rate"] == pytest.approx(np.mean(costs))
    expected = scipy.stats.t.interval(0.95, len(costs) - 1, np.mean(costs), scipy.stats.sem(costs))
    assert ann["decision_error_rate_ci95"] == pytest.approx(expected)
    assert "In a game" in cli("review", "games", *FLAGS).out
    Path("empty").mkdir()
    cli("review", "empty").refused("has no .jsonl or .txt file")


def test_marks_go_by_cost_and_a_marked_discard_is_priced_again(tmp_path):
    path = random_games(tmp_path / "g", ce.Rules(target=61), 2)
    verdicts = ca.review(path, **QUICK).decisions
    bounds = {"doubtful": (0.0025, 0.005), "mistake": (0.005, 0.02), "blunder": (0.02, 1)}
    for verdict in (verdict for verdict in verdicts if verdict.mark):
        least, most = bounds[verdict.mark]
        assert least <= verdict.win_chance_cost < most
        assert verdict.win_chance_cost_ci95[0] > 0
        assert verdict.mistake == (verdict.mark != "doubtful")
        assert "--samples 100" in verdict.advise
    assert {"mistake", "blunder"} <= {verdict.mark for verdict in verdicts}


def test_a_throw_that_a_flush_would_make_right_is_not_charged(tmp_path):
    def verdict(hand):
        (tmp_path / "g").write_text(f"players: A, B\ndealer: B\nA: {hand}")
        return ca.review(tmp_path / "g", bot="greedy", samples=200).decisions[0]

    bare, suited = verdict("2 4 6 Q (9 K)"), verdict("2C 4D 6H QS (9C KD)")
    assert (bare.turns_on_suits, bare.win_chance_cost, bare.mark) == (True, 0, None)
    assert (suited.turns_on_suits, suited.mistake) == (False, True)
    assert verdict("2 2 6 Q (5 5)").mark == "blunder"
