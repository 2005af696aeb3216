import csv
import json
import signal
import subprocess
import sys
from collections import Counter
from html.parser import HTMLParser

import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents import evaluate
from helpers import DATA, figures, script, torchrun, wait_for


@pytest.mark.slow
def test_the_baselines_stand_in_order():
    assert evaluate("expert", "greedy", games=100_000, seed=1)["bots"][0]["win_rate"] >= 0.605
    assert evaluate("greedy", "random", seed=1)["bots"][0]["win_rate"] == pytest.approx(
        0.987, abs=0.003
    )


def test_the_baselines_never_change():
    results = evaluate("expert", "greedy", "random", games=1000, seed=0)
    assert [bot["points_spread"] for bot in results["bots"]] == pytest.approx(
        [24.69, 17.434, -42.124]
    )


@pytest.mark.slow
def test_equals_score_what_the_books_say():
    bot = evaluate("expert", "expert", games=40_000, seed=1)["bots"][0]
    assert 0.55 <= bot["first_dealer_win_rate"] <= 0.57
    assert sum(bot[f"dealer_{s}"] for s in ("pegging", "hand", "crib", "heels")) == pytest.approx(
        16.2, abs=0.4
    )
    assert bot["pone_pegging"] + bot["pone_hand"] == pytest.approx(10.2, abs=0.4)


@pytest.mark.parametrize("task", ["game", "deal", "pegging"])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_bot_ties_itself_exactly(players, task):
    rules = ce.Rules(players, target=61)
    for bot in evaluate(*["expert"] * rules.sides, games=120, rules=rules, task=task)["bots"]:
        assert (bot["win_rate"], bot["points_spread"]) == (1 / rules.sides, 0)
        assert bot["win_rate_ci95"][0] < bot["win_rate"] < bot["win_rate_ci95"][1]


@pytest.mark.slow
def test_one_seed_gives_the_same_results_on_threads_and_ranks(cli):
    args = ("expert", "random", "greedy", "--games", 3001, "--seed", 4, "--json")
    one = figures(cli("evaluate", *args, "--threads", 1).json)
    assert figures(cli("evaluate", *args, "--threads", 2).json) == one
    assert figures(json.loads(torchrun("evaluate", *args))) == one
    assert figures(cli("evaluate", *args, "--seed", 5).json) != one


@pytest.mark.parametrize(
    ("bots", "options"),
    [
        (["expert", "random"], ["--rule", "match_points=2,3,5"]),
        (["expert", "random", "greedy"], ["--players", 3, "--rules", "short"]),
        (["expert", "greedy"], ["--players", 4, "--rules", "kitty", "--scores", "90,100"]),
        (["expert", "greedy"], ["--task", "deal", "--dealer", 1]),
    ],
)
def test_every_figure_can_be_worked_out_from_the_records(cli, bots, options):
    results = cli("evaluate", *bots, *options, "--games", 60, "--records", "g.jsonl", "--json").json
    found = {}

    def note(bot, **values):
        for key, value in values.items():
            found.setdefault((bot, key), []).append(value)

    for record in ce.read_records("g.jsonl"):
        game, sides, events = record.game, record.game.rules.sides, record.game.events
        gains = [end - start for start, end in zip(events[0].scores, game.scores, strict=True)]
        for side, bot in enumerate(record.bots[:sides]):
            won = 1 / sides if game.winner is None else side == game.winner
            note(bot, win_rate=won, match_points=game.match_points[side])
            note(bot, points_spread=gains[side] - (sum(gains) - gains[side]) / (sides - 1))
            note(bot, skunks_for=won and game.skunk > 0, skunks_against=not won and game.skunk > 0)
            if (place := (side - events[0].seat) % sides) < 2:
                note(bot, **{f"first_{('dealer', 'pone')[place]}_win_rate": won})
        for deal in range(events[-1].deal + 1):
            own, pegged = [event for event in events if event.deal == deal], Counter()
            role = [
                "dealer" if seat % sides == own[0].seat % sides else "pone" for seat in range(4)
            ]
            for event in own:
                if event.kind in ("hand", "crib"):
                    note(
                        record.bots[event.seat],
                        **{f"{role[event.seat]}_{event.kind}": event.points},
                    )
                elif event.kind != "heels":
                    pegged[event.seat % sides] += event.points
            note(
                record.bots[own[0].seat],
                dealer_heels=sum(e.points for e in own if e.kind == "heels"),
            )
            for side in range(sides) if own[-1].kind in ("hand", "crib") else ():
                note(record.bots[side], **{f"{role[side]}_pegging": pegged[side]})
    assert len(found) == 13 * len(bots)
    for (bot, key), values in found.items():
        assert results["bots"][bots.index(bot)][key] == pytest.approx(sum(values) / len(values)), (
            key
        )


@pytest.mark.parametrize(
    "rules", [ce.Rules(), ce.Rules(3, target=61), ce.Rules.preset("kitty", players=4)]
)
def test_luck_averages_zero_and_narrows_the_interval(rules):
    bots = ["discard=expert,pegging=greedy"] + ["greedy"] * (rules.sides - 1)
    bot = evaluate(*bots, games=60_000, seed=2, rules=rules)["bots"][0]
    raw, adjusted = (bot[f"{key}_ci95"] for key in ("win_rate", "luck_adjusted_win_rate"))
    assert raw[0] < bot["luck_adjusted_win_rate"] < raw[1]
    assert adjusted[1] - adjusted[0] < 0.95 * (raw[1] - raw[0])


def test_pegging_alone_ignores_the_bots_own_discards():
    for discarder in (None, "expert"):
        results = evaluate(
            "discard=random,pegging=greedy", "greedy", task="pegging", discarder=discarder
        )
        bot = results["bots"][0]
        assert (bot["points_spread"], bot["dealer_hand"]) == (0, None)
        # The exact value for uniform hands.
        uniform = bot["dealer_pegging"] - bot["pone_pegging"] == pytest.approx(1.71744, abs=0.1)
        assert uniform == (discarder is None)


def test_the_sequential_test_stops_at_the_same_game_on_any_threads():
    better = [evaluate("expert", "greedy", sprt=0.02, games=10**6, threads=n) for n in (1, 2)]
    assert better[0]["games"] == better[1]["games"] < 2000
    assert better[0]["sprt"]["verdict"] == "better"
    assert evaluate("greedy", "greedy", sprt=0.02)["sprt"]["verdict"] == "not better"
    assert evaluate("random", "random", sprt=0.001, games=100)["sprt"]["verdict"] == "undecided"


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_tournament_resumes_with_nothing_lost(cli, tmp_path, how):
    args = ("expert", "greedy", "random", "--rules", "short", "--seed", 0, "--json", "--games")
    kept = ("--out", "kept", "--records", "kept/games.jsonl")
    process = subprocess.Popen(
        script("evaluate", *args, 10**7, *kept, "--threads", 1), stdout=subprocess.PIPE
    )
    records = tmp_path / "kept/games.jsonl"
    wait_for(lambda: records.exists() and records.stat().st_size)
    cli("evaluate", "--resume", "--out", "kept").refused("another process")
    process.send_signal(how)
    out = process.communicate()[0]
    if how != signal.SIGKILL:
        assert (process.returncode, json.loads(out)["complete"]) == (130, False)
        assert json.loads(out)["games"] == len(records.read_text().splitlines())
    games = len(records.read_text().splitlines()) + 50
    cli("evaluate", "--resume", "--out", "kept", "--seed", 9).refused("cannot change the seed")
    resumed = cli("evaluate", "--resume", "--out", "kept", "--json", "--games", games)
    whole = cli("evaluate", *args, games, "--records", "whole.jsonl")
    assert figures(resumed.json) == figures(whole.json)
    assert records.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_progress_of_format_1_still_resumes(cli, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/progress.json").write_bytes((DATA / "progress-1.json").read_bytes())
    resumed = cli("evaluate", "--resume", "--out", "old", "--games", 200, "--json").json
    assert figures(resumed) == figures(evaluate("expert", "greedy", games=200, seed=0))
    cli("evaluate", "--resume", "--out", "old", "--games", 10).refused("already played more")
    (tmp_path / "old/progress.json").write_text('{"format": 1, "plan": ')
    cli("evaluate", "--resume", "--out", "old").refused("progress.json", "damaged")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_reports_are_self_contained_and_names_stay_text(cli, tmp_path):
    name = "=1+1<script>[bold]$x^$\x1b[31m"
    (tmp_path / name).write_bytes((DATA / "run-1/weights.safetensors").read_bytes())
    done = cli("evaluate", name, "greedy", "random", "--games", 20, "--out", "out")
    shown = name.replace("\x1b", "\\x1b")
    assert shown in done.out
    assert "\x1b" not in done.out + done.err
    page = Page((tmp_path / "out/report.html").read_text())
    assert shown in page.text
    assert "script" not in page.tags
    assert [source[:18] for source in page.sources] == ["data:image/svg+xml"] * 2
    rows = list(csv.DictReader((tmp_path / "out/results.csv").read_text().splitlines()))
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert (rows[0]["name"], results["bots"][0]["name"], len(rows)) == ("'" + shown, name, 3 + 6)
    assert float(rows[1]["win_rate_ci95_low"]) == results["bots"][1]["win_rate_ci95"][0]
    cli("evaluate", "greedy", "random", "--out", "out").refused("already exists")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("gredy random", "did you mean 'greedy'"),
        ("greedy", "needs 2 bots"),
        ("greedy random --players 3", "needs 3 bots"),
        ("runs/nowhere random", "runs/nowhere"),
        (". random", "not a run"),
        ("discard=expert,pegging=randm greedy", "did you mean 'random'"),
        ("discard=expert,discard=greedy greedy", "twice"),
        ("cmd: greedy", "needs a command"),
        ("cmd:no-such-program greedy", "cannot be started"),
        ("no_such_module:Bot greedy", "no_such_module"),
        ("greedy random --games 0", "games must be"),
        ("greedy random --games many", "'--games'"),
        ("greedy random --gmes 5", "--games"),
        ("greedy random --seed -1", "seed"),
        ("greedy random --rules kity", "did you mean 'kitty'"),
        ("greedy random --rule flush=false", "did you mean 'flushes'"),
        ("greedy random --scores 1,x", "'1,x'"),
        ("greedy random --scores 1,121", "121"),
        ("greedy random --sprt 2", "margin"),
        ("greedy random --time-limit nan", "time limit"),
        ("greedy random --resume", "--out"),
        ("greedy random --out a --records a/results.json", "writes that file"),
        ("nowhere.py:Bot greedy", "No such file"),
        ("greedy random --records .", "already exists"),
    ],
)
def test_bad_input_gets_one_clear_line(cli, args, words):
    cli("evaluate", *args.split()).refused(words)


def test_a_match_imports_no_torch_and_prints_only_json():
    args = (DATA / "run-1", "random", "--games", 10, "--json")
    command = [sys.executable, "-X", "importtime", *script("evaluate", *args)[1:]]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numba" in imported
    assert "torch" not in imported
    assert json.loads(done.stdout).items() >= {"format": 1, "games": 10}.items()


def test_python_callers_may_pass_numpy_values():
    results = evaluate(
        "greedy",
        "random",
        games=np.uint8(200),
        seed=np.uint64(1),
        scores=np.array([1, 2]),
        dealer=np.int8(0),
        luck=np.True_,
        rules=ce.Rules(flushes=np.True_),
    )
    assert json.loads(json.dumps(results))["games"] == 200
    assert evaluate("expert", "greedy", sprt=0.05)["plan"]["games"] == 1_000_000


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sprt": "0.02"}, "sprt"),
        ({"time_limit": None}, "time limit"),
        ({"scores": 9}, "scores"),
        ({"luck": "no"}, "luck"),
    ],
)
def test_python_callers_get_clear_errors(options, words):
    with pytest.raises(ce.CribbageError, match=words):
        evaluate("greedy", "random", **options)


def test_a_tiny_match_reports_only_what_is_possible():
    bot = evaluate("expert", "greedy", games=1)["bots"][0]
    assert bot["luck_adjusted_win_rate_ci95"] == [0, 1]
    assert bot["dealer_hand_ci95"][0] == 0


def test_luck_is_left_out_against_random_unless_asked_for(cli):
    for flags, measured in (
        ("random", False),
        ("random --luck", True),
        ("expert --no-luck", False),
    ):
        bot = cli("evaluate", "greedy", *flags.split(), "--games", 10, "--json").json["bots"][0]
        assert (bot["luck_adjusted_win_rate"] is not None) == measured
