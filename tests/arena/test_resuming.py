import dataclasses
import json
import shutil
import signal
from pathlib import Path

import pytest

import cribbage_agents as ca
from cribbage_agents.agent import champions, weights
from cribbage_agents.arena import plan
from cribbage_agents.arena.runner import Runner
from cribbage_agents.arena.tally import Tally
from cribbage_agents.bots.fingerprint import fingerprint
from helpers import DATA, figures

SAMPLES = DATA / "released-matches"  # The number is the format of the progress.
FRESH_SEEDS = plan._FRESH_SEEDS  # Before conftest.py narrows them.
KEPT = ("--out", "m", "--records", "g")
RESUME = ("evaluate", "--resume", "--out", "m", "--json")


def as_first_released(path="m/progress.json"):
    data = json.loads(Path(path).read_text())
    keys = ("format", "plan", "records", "recorded_bytes", "tallies")
    del data["plan"]["champion"]
    Path(path).write_text(json.dumps({key: data[key] for key in keys} | {"format": 1}))


def other_weights(source, path):
    old = weights.Weights.load(source)
    dataclasses.replace(old, tensors={k: -v for k, v in old.tensors.items()}).save(Path(path))


@pytest.mark.parametrize("old", [False, True])
def test_another_match_in_the_records_file_is_kept(cli, old):
    assert cli("evaluate", "cmd:false", "greedy", *KEPT).status == 1
    as_first_released() if old else None
    cli("evaluate", "greedy", "random", "--games", 4, "--records", "g")
    before = Path("g").read_bytes()
    cli(*RESUME).refused("not as this match left it")
    assert Path("g").read_bytes() == before


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("how", ["appended", "replaced", "cut"])
def test_changed_records_are_refused_and_kept(cli, old, how):
    cli("evaluate", "greedy", "random", "--games", 4, *KEPT)
    cli("evaluate", "greedy", "random", "--games", 8, "--seed", 1, "--records", "other")
    as_first_released() if old else None
    own, other = Path("g").read_bytes(), Path("other").read_bytes()
    changed = {"appended": own + other, "replaced": other, "cut": own[:-9]}[how]
    Path("g").write_bytes(changed)
    cli(*RESUME, "--games", 20).refused("not as this match left it")
    assert Path("g").read_bytes() == changed


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize(
    "match", ["greedy random", "greedy random --players 4", "greedy random random --task pegging"]
)
def test_a_killed_match_drops_only_its_own_unsaved_games(cli, old, match):
    match = ("evaluate", *match.split(), "--games", 12)
    cli(*match, *KEPT)
    cli(*match, "--seed", 1, "--records", "other")
    whole, progress = Path("g").read_bytes(), json.loads(Path("m/progress.json").read_text())
    cli("evaluate", "cmd:false", "greedy", "--out", "empty")
    (empty,) = json.loads(Path("empty/progress.json").read_text())["tallies"]
    progress |= {"tallies": [empty] * len(progress["tallies"]), "playing": True}
    progress |= {"recorded_games": 0, "recorded_bytes": 0, "records_crc32": 0}
    Path("m/progress.json").write_text(json.dumps(progress))
    as_first_released() if old else None
    shutil.copy("other", "g")
    cli(*RESUME).refused("not as this match left it")
    Path("g").write_bytes(whole[:-100])
    assert cli(*RESUME).status == 0
    assert Path("g").read_bytes() == whole


def test_an_edit_that_keeps_the_length_is_noticed(cli):
    cli("evaluate", "greedy", "random", "--games", 4, *KEPT)
    Path("g").write_bytes(Path("g").read_bytes().replace(b"greedy", b"expert"))
    cli(*RESUME).refused("not as this match left it")


def test_the_records_are_claimed_before_the_bots_load(cli, monkeypatch):
    from cribbage_agents.cli import match
    from cribbage_agents.cli.commands.evaluate import evaluate

    seated, rivals = match.seated, []

    def slowly(*args):
        monkeypatch.setattr(match, "seated", seated)
        try:
            evaluate(["random", "random"], games=2, records=Path("g"))
        except ValueError as error:
            rivals.append(str(error))
        return seated(*args)

    monkeypatch.setattr(match, "seated", slowly)
    assert cli("evaluate", "greedy", "random", "--games", 4, "--records", "g").status == 0
    assert rivals == ["another process is writing to g"]


@pytest.mark.parametrize("out", [(), ("--out", "m")])
def test_a_full_disk_prints_the_results_and_keeps_whole_lines(cli, out):
    resource = pytest.importorskip("resource")
    match = ("evaluate", "greedy", "random", "--games", 600, "--threads", 1, "--json", "--records")
    cli(*match, "whole")
    whole, limits = Path("whole").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2, limits[1]))
    try:
        done = cli(*match, "g", *out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    done.refused("cannot write")
    kept = Path("g").read_bytes()
    assert kept.endswith(b"\n")
    assert whole.startswith(kept)
    assert done.json["games"] >= kept.count(b"\n")
    if out:
        assert cli(*RESUME).status == 0
        assert Path("g").read_bytes() == whole


def test_ctrl_c_prints_the_results_when_they_cannot_be_kept(cli, monkeypatch):
    def interrupted(self, tallies, run=Runner.run):
        for lines in run(self, tallies):
            signal.raise_signal(signal.SIGINT)
            yield lines

    monkeypatch.setattr(Runner, "run", interrupted)
    Path("runs").touch()
    done = cli("evaluate", "greedy", "random", "--games", 10**8, "--threads", 1, "--json")
    done.refused("runs")
    assert done.json["games"] > 0


@pytest.mark.parametrize("bot", ["run", "search:run", "discard=greedy, Pegging=run"])
def test_changed_weights_are_not_pooled(cli, bot):
    shutil.copytree(DATA / "run-1", "run")
    cli("evaluate", bot, "greedy", "--games", 2, "--rule", "target=15", "--out", "m")
    before = Path("m/progress.json").read_bytes()
    other_weights(DATA / "run-1", "run/weights.safetensors")
    cli(*RESUME, "--games", 4).refused(bot, "changed")
    assert Path("m/progress.json").read_bytes() == before
    shutil.copy(DATA / "run-1/weights.safetensors", "run")
    assert cli(*RESUME, "--games", 4).json["games"] == 4


@pytest.mark.parametrize(
    ("bot", "file"),
    [
        ("bots/mine.py:Mine", "bots/mine.py"),
        ("search:bots.mine:Mine", "bots/mine.py"),
        ("discard=bots:Mine", "bots/__init__.py"),
        ("pegging=bots", "bots/strategy.safetensors"),
    ],
)
def test_a_fingerprint_follows_the_bots_file(cli, bot, file):
    Path("bots").mkdir()
    found = []
    for source in ("strategy", "checkpoint", "strategy"):
        shutil.copy(DATA / f"solution-1/{source}.safetensors", file)
        found.append(fingerprint(bot, 2))
    assert found[0] == found[2] != found[1]


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("bot", ["champion", "pegging=Champion"])
def test_a_match_keeps_its_champion_when_there_is_a_new_one(cli, monkeypatch, old, bot):
    monkeypatch.setitem(champions.LATEST, 2, "champion-v1")
    whole = cli("evaluate", bot, "greedy", "--games", 30, "--no-luck", "--json").json
    cli("evaluate", bot, "greedy", "--games", 10, "--no-luck", "--out", "m")
    as_first_released() if old else None
    monkeypatch.setitem(champions.LATEST, 2, "champion-v2")
    cli(*RESUME, "--games", 20)
    assert figures(cli(*RESUME, "--games", 30).json) == figures(whole)


def test_one_command_starts_a_match_or_carries_it_on(cli):
    cli(*RESUME).refused("progress.json")
    assert not Path("m").exists()
    first, again = (cli(*RESUME, "greedy", "random", "--games", 4, "--records", "g") for _ in "12")
    assert first.json == again.json
    assert len(Path("g").read_text().splitlines()) == 4


def test_a_match_is_not_resumed_once_a_file_that_its_bot_imports_has_changed(cli):
    for name in ("bot.py", "choice.py"):
        shutil.copy(SAMPLES / name, name)
    cli("evaluate", "bot.py:Bot", "greedy", "--games", 2, "--task", "deal", "--out", "m")
    Path("choice.py").write_text("PLACE = -1")
    cli(*RESUME, "--games", 4).refused("bot.py:Bot", "changed")


@pytest.mark.parametrize("file", ["net.py", "layers.py"])
def test_a_runs_fingerprint_follows_its_network(cli, file):
    shutil.copytree(DATA / "run-1", "run")
    Path("net.py").write_text("import layers")
    Path("layers.py").touch()
    before = fingerprint("run+net.py:Network", 2)
    Path(file).write_text("import layers, math")
    assert fingerprint("run+net.py:Network", 2) != before


@pytest.mark.parametrize("junk", ["[]", '{"sets": 0}'])
def test_an_overfull_progress_file_is_refused_without_being_parsed(cli, monkeypatch, junk):
    Path("m").mkdir()
    Path("m/progress.json").write_text('{"format": 2, "tallies": [' + f"{junk}," * 600_000 + "0]}")
    monkeypatch.delattr(json, "loads")
    cli(*RESUME).refused("progress.json", "past the limit")


def test_without_a_seed_a_fresh_one_is_drawn_shown_and_stored(cli, monkeypatch):
    monkeypatch.setattr(plan, "_FRESH_SEEDS", FRESH_SEEDS)
    match = ("evaluate", "greedy", "random", "--games", 20)
    shown = cli(*match, "--out", "m").out
    stored = cli(*RESUME).json
    assert f"seed {stored['seed']};" in shown
    assert figures(cli(*match, "--seed", stored["seed"], "--json").json) == figures(stored)
    drawn = [cli(*match, "--json").json["seed"]]
    drawn += [ca.evaluate("greedy", "random", games=2)["seed"] for _ in range(2)]
    assert len({0, stored["seed"], *drawn}) == 5


def released_figures(results):
    return [[bot["win_rate"], bot["points_spread"]] for bot in results["bots"]]


@pytest.mark.parametrize("name", ["league-1", "league-2", "match-2"])
def test_what_each_release_stored_resumes_to_its_own_results(cli, name):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    Path(name).rename("m")
    if name == "league-2":
        cli(*RESUME).refused("bot.py:Bot", "--trust")
    done = cli(*RESUME, "--games", 40, *["--trust"] * (name == "league-2"))
    expected = json.loads(Path("unbroken.json").read_text())[name]
    assert released_figures(done.json) == [pytest.approx(bot) for bot in expected]
    assert cli(*RESUME).json == done.json


def test_a_champion_that_is_added_to_an_old_league_is_todays(cli):
    shutil.copytree(SAMPLES / "league-1", "m")
    begun_with = ("champion", "greedy", "expert")
    grown = cli(*RESUME, *begun_with, "--add", "champion", "--games", 40).json
    assert [bot["name"] for bot in grown["bots"]] == ["champion-v1", *begun_with[1:], "champion"]
    assert grown["plan"]["champion"] == champions.LATEST[2]
    assert grown["matches"][3]["seated"] == [0, 3]
    assert grown["matches"][3]["differences"]["total"] != 0  # As it would be against itself.
    assert cli(*RESUME, *begun_with).json == grown


def test_a_killed_league_of_an_old_champion_drops_its_unsaved_games(cli):
    shutil.copytree(SAMPLES / "league-1", "m")
    whole = Path("m/games.jsonl").read_text().splitlines(keepends=True)
    progress = json.loads(Path("m/progress.json").read_text())
    progress |= {"tallies": [Tally.empty(2).to_json()] * 3, "recorded_bytes": 0}
    Path("m/progress.json").write_text(json.dumps(progress))
    assert cli(*RESUME).json["games"] == len(whole)
