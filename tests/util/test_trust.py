"""A stored match or run starts the code that it names only for the user who asked for it."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.bots.code import code_in
from cribbage_agents.learn import config_file
from cribbage_agents.learn.checkpoint import Checkpoint
from cribbage_agents.util import trust
from helpers import DATA

BOT = """
open("ran", "w").close()
class Bot:
    discard = play = lambda self, view: view.legal[0]
"""
MINE = "bot.py:Bot"
QUICK = ("--games", 2, "--task", "deal", "--threads", 1)
RESUME = ("evaluate", "--resume", "--threads", 1, "--out")
CODE = [
    "cmd:touch ran",
    " CMD:touch ran",
    MINE,
    "bot:Bot",
    "bot:Bot(depth=2)",
    f"run+{MINE}",
    f"search:{MINE}",
    "Solver: cmd:touch ran",
    f"discard=greedy, pegging=search:{MINE}",
]


@pytest.fixture(autouse=True)
def _project(cli, monkeypatch):
    monkeypatch.setattr("cribbage_agents.cli.match.write_reports", lambda *_: None)
    Path("bot.py").write_text(BOT)


def become_someone_else(monkeypatch):
    for variable in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(variable, str(Path("someone-else").resolve()))


def edit_match(plan=(), **changes):
    path = Path("m/progress.json")
    stored = json.loads(path.read_text()) | changes
    stored["plan"].update(plan)
    path.write_text(json.dumps(stored))


def edit_run(settings):
    checkpoint = Checkpoint.load(Path("run"))
    config = config_file.parse(checkpoint.config.to_toml(), "test", list(settings.items()))
    dataclasses.replace(checkpoint, config=config).save(Path("run"))


def test_bots_that_are_only_data_are_not_code():
    assert code_in("champion", "search:runs/a+b", "discard=expert,pegging=C:\\runs\\a") == []


@pytest.mark.parametrize("bot", CODE)
@pytest.mark.parametrize("key", ["bots", "partners", "discarder"])
def test_a_match_does_not_run_code_that_was_written_into_it(cli, key, bot):
    shutil.copytree(DATA / "golden/match", "m")
    plans = {
        "bots": {"bots": ["greedy", bot]},
        "partners": {"partners": [bot], "rules": {"players": 4}},
        "discarder": {"discarder": bot, "task": "pegging"},
    }
    edit_match(plans[key])
    (code,) = code_in(bot)
    cli(*RESUME, "m").refused(repr(code), "--trust")
    assert not Path("ran").exists()


def test_ones_own_match_resumes_even_when_moved_but_not_when_edited(cli, monkeypatch):
    cli("evaluate", MINE, "greedy", *QUICK, "--out", "first")
    Path("first").rename("m")
    assert cli(*RESUME, "m").status == 0
    shutil.copytree("m", "theirs/m")
    edit_match({"bots": [MINE, "cmd:touch ran"]})
    cli(*RESUME, "m").refused("would run 'cmd:touch ran', and")
    monkeypatch.chdir("theirs")
    cli(*RESUME, "m").refused(MINE, "--trust")


@pytest.mark.parametrize("consent", [("--trust",), (MINE, "greedy")])
def test_someone_elses_match_needs_consent_once(cli, monkeypatch, consent):
    cli("evaluate", MINE, "greedy", *QUICK, "--out", "m")
    Path("ran").unlink()
    become_someone_else(monkeypatch)
    cli(*RESUME, "m").refused(MINE, "--trust")
    cli(*RESUME, "m", "--add", "expert").refused(MINE, "--trust")
    assert not Path("ran").exists()
    assert cli(*RESUME, "m", *consent).status == 0
    assert cli(*RESUME, "m").status == 0


def test_naming_the_bots_does_not_let_a_discarder_in(cli):
    shutil.copytree(DATA / "golden/match", "m")
    edit_match({"discarder": MINE, "task": "pegging"})
    cli(*RESUME, "m", "expert", "greedy").refused(MINE, "--trust")


def test_a_failed_replacement_does_not_sign_the_bot_that_it_puts_back(cli):
    shutil.copytree(DATA / "golden/league", "m")
    edit_match({"bots": ["expert", "greedy", MINE]})
    cli(*RESUME, "m", "--remove", MINE, "--add", "cmd:false")
    cli(*RESUME, "m").refused(MINE, "--trust")


def test_someone_elses_match_does_not_write_outside_its_folder(cli):
    shutil.copytree(DATA / "golden/match", "m")
    edit_match(records="../profile", recorded_bytes=0)
    cli(*RESUME, "m").refused("would write to", "profile", "--trust")
    assert not Path("profile").exists()
    Path("profile").write_text("a line\n" * 8)
    edit_match(recorded_bytes=56)
    cli(*RESUME, "m").refused("not as this match left it")


@pytest.mark.parametrize(
    "key",
    ["opponent", "evaluation.opponents", "learner.network", "learner.encoding", "learner.name"],
)
def test_a_run_does_not_run_code_that_was_written_into_it(cli, key):
    shutil.copytree(DATA / "run-1", "run")
    edit_run({key: [f"search:{MINE}"] if "opponent" in key else MINE})
    cli("train", "--resume", "--out", "run").refused(MINE, "--trust", key)
    with pytest.raises(ce.CribbageError, match="trust"):
        ca.train(out="run", resume=True)
    assert not Path("ran").exists()


def test_someone_elses_run_needs_consent_once(cli):
    watched = {"evaluation.opponents": [MINE]}
    for consent in ({"trust": True}, {"set": watched}):
        shutil.rmtree("run", ignore_errors=True)
        shutil.copytree(DATA / "run-1", "run")
        edit_run(watched | {"evaluation.times": 0, "evaluation.final_games": 0})
        ca.train(out="run", resume=True, steps=21, **consent)
    assert cli("train", "--resume", "--out", "run").status == 0
    edit_run({"evaluation.opponents": [MINE, "cmd:touch ran"]})
    cli("train", "--resume", "--out", "run").refused("would run 'cmd:touch ran', and")


def test_the_secret_is_private_and_work_goes_on_where_none_can_be_kept(monkeypatch):
    become_someone_else(monkeypatch)
    Path("someone-else").touch()
    trust.sign(Path(), ["run it"])
    with pytest.raises(ce.CribbageError, match="would run it"):
        trust.check(Path(), ["run it"], "name it")
    Path("someone-else").unlink()
    trust.sign(Path(), ["run it"])
    trust.check(Path(), ["run it"], "name it")
    (secret,) = Path("someone-else").rglob("secret")
    assert secret.stat().st_mode & 0o077 == 0
