import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.util import outputs, tensor_files
from helpers import DATA

GAMES = DATA / "games-1.jsonl"
WRITERS = [
    ("evaluate", "greedy", "random", "--games", 2, "--records"),
    ("export", GAMES, "--out"),
    ("replay", GAMES, "--out"),
    ("board", "--out"),
    ("play", "greedy", "--records"),
    ("exploit", "greedy", "--ranks", "A 5", "--out"),
]
FOLDER_WRITERS = [
    ("evaluate", "greedy", "random", "--games", 2, "--out"),
    ("train", "--steps", 1, "--out"),
    ("solve", "--ranks", "A 5", "--out"),
    ("tables", "greedy", "--out"),
]


@pytest.mark.parametrize("command", WRITERS + FOLDER_WRITERS, ids=lambda command: command[0])
def test_every_command_respects_a_claim(cli, tmp_path, command):
    with outputs.claim(Path("a/b"), folder=command in FOLDER_WRITERS):
        cli(*command, "a/b").refused("another process")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "evaluate gredy random --out a/b --records c/d",
        "export nowhere.jsonl --out a/b",
        "exploit gredy --out a/b",
        "solve --hands gredy --out a/b",
        "tables gredy",
        "train --set opponent=gredy",
        "play gredy",
    ],
)
def test_a_refusal_leaves_nothing(cli, tmp_path, command):
    cli(*command.split()).refused()
    assert not list(tmp_path.iterdir())


def test_sigterm_leaves_no_part_of_a_file(cli, tmp_path, monkeypatch):
    def rows(_, note):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)
        yield

    monkeypatch.setattr("cribbage_agents.lab.export.decisions.decision_rows", rows)
    assert cli("export", GAMES, "--out", "a/d.csv").status == 130
    assert not list(tmp_path.iterdir())


def test_a_killed_process_holds_no_claim(cli, tmp_path):
    code = """
import os, pathlib
from cribbage_agents.util.outputs import claim
from cribbage_env.files import replacing
with claim(m := pathlib.Path("m"), folder=True), claim(m / "g"), replacing(m / "g"):
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 9
    done = cli("evaluate", "greedy", "random", "--games", 2, "--out", "m", "--records", "m/g")
    assert done.status == 0
    assert not list(tmp_path.rglob("*.lock"))


def test_commands_that_start_in_the_same_second_get_a_name_each(cli, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda _: "now")
    with outputs.claim_in_runs("x") as first, outputs.claim_in_runs("x") as second:
        assert (first, second) == (Path("runs/x-now"), Path("runs/x-now-1"))


def test_a_big_tensor_file_is_saved_like_a_small_one(tmp_path, monkeypatch):
    tensor_files.save(tmp_path / "small", "test", {}, {"a": np.arange(9)})
    monkeypatch.setattr(tensor_files, "_TOO_BIG_TO_COPY", 0)
    monkeypatch.delattr("os.fchmod", raising=False)
    tensor_files.save(tmp_path / "big", "test", {}, {"a": np.arange(9)})
    assert tensor_files.load(tmp_path / "big", "test")[1]["a"].tolist() == list(range(9))
    assert [path.stat().st_mode for path in tmp_path.iterdir()] == 2 * [
        (tmp_path / "small").stat().st_mode
    ]


@pytest.mark.parametrize(
    "wrong",
    [{key: 5.5} for key in ("out", "progress", "seed", "threads")]
    + [{"out": "a\0"}, {"out": b"a"}, {"seed": ""}, {"progress": None}],
    ids=str,
)
@pytest.mark.parametrize("work", ["solve", "exploit", "tables"])
def test_wrong_types_in_the_lab_get_a_clear_error(tmp_path, work, wrong):
    small = {"deals": 2000} if work == "tables" else {"ranks": "A 5"}
    with pytest.raises(ce.CribbageError, match="path" if "out" in wrong else next(iter(wrong))):
        getattr(ca, work)(
            "uniform" if work == "solve" else "greedy", **small | {"out": tmp_path / "x"} | wrong
        )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "wrong", ["stop", "resume", "rules", "ranks", "hands", "target", "iterations"]
)
def test_wrong_types_in_solve_get_a_clear_error(tmp_path, wrong):
    with pytest.raises(ce.CribbageError):
        ca.solve(**{"out": tmp_path / "x", "ranks": "A 5", wrong: object()})
