"""The gate, the paired differences, and what the results are said to show."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

import cribbage_env as ce
from cribbage_agents import evaluate
from cribbage_agents.arena import report, wording
from cribbage_agents.cli.output import terminal

NO_WORSE = ("--sprt=-0.01,0", "--no-luck")


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        ("expert expert --gate", 0, "is no worse than expert #2, to within 1.00%"),
        ("greedy expert --gate", 3, "greedy is worse than expert"),
        ("greedy expert", 0, "greedy is worse than expert"),
        ("expert expert --gate --games 20", 3, "undecided"),
        ("expert expert --gate --sprt 0.01", 3, "is not 1.00% better"),
        ("expert greedy --gate --sprt 0,0.02", 0, "expert is better than greedy"),
    ],
)
def test_the_gate_turns_the_verdict_into_the_status(cli, args, status, words):
    done = cli("evaluate", *NO_WORSE, *args.split())
    assert done.status == status
    assert words in done.out
    assert ("intervals do not allow for that" in done.out) == (words != "undecided")


def test_progress_shows_the_ratio_and_a_stored_test_can_be_gated(cli, monkeypatch):
    monkeypatch.setattr(terminal, "_LINE_SECONDS", 0)
    done = cli("evaluate", "greedy", "expert", *NO_WORSE, "--out", "m", "--json")
    assert re.search(r"games, LLR -\d\.\d\d \(-2\.94, \+2\.94\)", done.err)
    assert done.json["sprt"] == evaluate("greedy", "expert", sprt=(-0.01, 0), luck=False)["sprt"]
    assert done.json["sprt"].items() >= {"accepted": "lower", "stopped_early": True}.items()
    assert "do not allow for that" in Path("m/report.html").read_text()
    assert cli("evaluate", *NO_WORSE, "--resume", "--out", "m", "--gate").status == 3


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("--gate", "--gate needs"),
        ("--sprt=0,-0.01", "must be below"),
        ("--sprt=-0.01", "margin"),
        ("--sprt=0,1,2", "a lower and an upper"),
        ("--sprt=nan,0", "bound"),
        ("--sprt=1%", "-0.01,0"),
    ],
)
def test_a_bad_test_gets_one_clear_line(cli, args, words):
    cli("evaluate", "greedy", "random", args).refused(words)


def test_the_same_discarder_leaves_only_pegging_to_differ():
    results = evaluate("discard=greedy,pegging=expert", "greedy", games=2000, luck=False)
    paired, bot = results["differences"], results["bots"][0]
    for source in ("dealer_hand", "pone_hand", "dealer_crib"):
        assert paired[source] == 0
        assert 0 < paired[f"{source}_ci95"][1] < (bot[f"{source}_ci95"][1] - bot[source]) / 50
    assert paired["dealer_pegging_ci95"][0] + paired["pone_pegging_ci95"][0] > 0


@pytest.mark.parametrize("players", [2, 4])
def test_the_differences_can_be_worked_out_from_the_records(cli, players):
    match = ("expert", "random", "--players", players, "--rules", "short", "--games", 40)
    paired = cli("evaluate", *match, "--records", "g", "--json").json["differences"]
    scored = {"expert": {}, "random": {}}
    for number, record in enumerate(ce.read_records("g")):
        events = record.game.events
        finished = {e.deal for e in events if e.kind == "crib"}
        for dealt in (e for e in events if e.kind == "deal" and e.deal in finished):
            if 61 - max(dealt.scores) <= {2: 30, 4: 45}[players]:
                continue
            for e in (e for e in events if e.deal == dealt.deal and e.kind != "heels"):
                source = e.kind if e.kind in ("hand", "crib") else "pegging"
                name = f"{'dealer' if e.seat % 2 == dealt.seat % 2 else 'pone'}_{source}"
                key = (number // 2, e.deal, e.seat % 2)
                scored[record.bots[e.seat]].setdefault(key, Counter())[name] += e.points
    both = scored["expert"].keys() & scored["random"].keys()
    gains = Counter()
    for key in both:
        gains.update(scored["expert"][key])
        gains.subtract(scored["random"][key])
    deals = len(both) / 2
    assert len(gains) == 5
    for name, gain in gains.items():
        seats = players // 2 if name.endswith("hand") else 1
        assert paired[name] == pytest.approx(gain / deals / seats), name
    assert paired["total"] == pytest.approx(gains.total() / deals)


@pytest.mark.parametrize("task", ["deal", "pegging"])
def test_the_total_is_the_spread_of_one_deal_from_each_seat(task):
    results = evaluate("expert", "greedy", games=400, task=task)
    paired, bot = results["differences"], results["bots"][0]
    assert paired["total"] == pytest.approx(2 * bot["points_spread"])
    assert paired["total_ci95"][0] < paired["total"] < paired["total_ci95"][1]


def test_no_differences_are_given_for_games_that_start_near_the_end(cli):
    match = ("evaluate", "expert", "greedy", "--games", 400, "--no-luck")
    assert not any(cli(*match, "--scores", "112,112", "--json").json["differences"].values())
    assert "Total" in cli(*match).out


def test_a_league_fits_in_100_columns_and_keeps_every_figure(cli):
    long = "discard=greedy,pegging=" + " " * 60 + "expert"
    league = ("evaluate", long, *["greedy", "expert"] * 4, "--games", 4, "--task", "deal")
    out = cli(*league).out
    assert max(map(len, out.splitlines()[:-2])) <= 100
    assert f"#1 is {long}" in out
    matrix = out.partition("each column")[2].partition("Points a deal")[0]
    assert matrix.count("[") == 9 * 8


CRASHING = """
class Bot:
    def probabilities(self, observation, action_mask):
        if open("health").read() == "bad":
            raise RuntimeError
        return action_mask / action_mask.sum(axis=1, keepdims=True)
"""


@pytest.mark.slow
def test_a_fault_fails_the_gate_though_a_verdict_is_stored(cli, monkeypatch):
    Path("bot.py").write_text(CRASHING)
    Path("health").write_text("good")
    gate = ("evaluate", "greedy", "bot.py:Bot", *NO_WORSE, "--gate", "--resume", "--out", "m")
    assert cli(*gate).status == 0
    Path("health").write_text("bad")
    assert cli(*gate).status == 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*forfeits")
@pytest.mark.parametrize("first", ["bot.py:Bot", "greedy"])
def test_a_gate_does_not_pass_on_a_rivals_forfeits(cli, first):
    Path("bot.py").write_text(CRASHING)
    Path("health").write_text("bad")
    test = ("--sprt=-0.1,0", "--no-luck", "--forfeit", "--gate")
    done = cli("evaluate", first, "bot.py:Bot", *test)
    assert done.status == 3
    assert "cannot pass, because bot.py:Bot" in done.out
    results = evaluate(first, "bot.py:Bot", sprt=(-0.1, 0), forfeit=True, luck=False)
    assert (results["sprt"]["accepted"], results["complete"]) == (None, True)
    assert "margin" not in results["sprt"]


@pytest.mark.parametrize(
    ("bots", "games", "words"),
    [
        ("greedy expert", 2000, "expert is better than greedy, and that is settled"),
        ("greedy expert", 12, "is ahead, but that is not settled"),
        ("greedy greedy", 100, "are level"),
        ("random greedy expert", 2000, "expert is the best, and that is settled"),
        ("expert random expert", 200, "not settled"),
    ],
)
def test_the_conclusion_says_who_is_best_and_whether_that_is_settled(bots, games, words):
    results = evaluate(*bots.split(), games=games, luck=False)
    assert words in wording.conclusion(results)[0]
    assert results["best"]["settled"] == ("not settled" not in wording.conclusion(results)[0])


def test_a_three_player_matrix_has_intervals_and_marks_the_even_share():
    bots = ("expert", "greedy", "random", "pegging=random")
    results = evaluate(*bots, games=120, rules=ce.Rules(3, target=31))
    page = report.to_html(json.loads(json.dumps(results)))
    assert page.index("settled") < page.index("Elo scale") < page.index("even share of 33.33%")
    cells = wording.matrix(results)
    assert all(
        c["win_rate_ci95"][0] < c["win_rate"] < c["win_rate_ci95"][1] for c in cells.values()
    )
    assert (
        page.count('class="below"')
        == sum(c["win_rate_ci95"][1] < 1 / 3 for c in cells.values())
        > 0
    )
