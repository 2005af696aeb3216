import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.util import outputs, tensor_files
from cribbage_env import files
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "path"),
    [
        (("export", GAMES, "--out"), "out.csv"),
        (("export", DATA / "unfinished-1.jsonl", "--out"), "out.npz"),
        (("review", DATA / "transcript-1.txt", "--bot=greedy", "--samples=20", "--out"), "o.html"),
        *((command, "out") for command in WRITERS[2:]),
        (FOLDER_WRITERS[0], "out/results.json"),
        (FOLDER_WRITERS[2], "out/strategy.safetensors"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_file_that_appears_while_a_command_runs_is_kept(cli, monkeypatch, command, path):
    path, fsync = Path(path), os.fsync

    def intrude(descriptor):
        if not path.exists():
            path.write_text("mine")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", intrude)
    done = cli(*command, path.parts[0])
    assert path.read_bytes() == b"mine"
    assert done.status == 2
    assert f"{path} appeared while this was running" in done.err
    assert Path(done.err.split()[-1]).stat().st_size > 100


@pytest.mark.parametrize("has_links", [True, False])
def test_a_claim_may_write_its_own_files_again_and_no_others(tmp_path, monkeypatch, has_links):
    if not has_links:
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    (tmp_path / "old").write_text("0")
    with outputs.claim(tmp_path, folder=True, resume=True):
        (tmp_path / "theirs").write_text("0")
        for name, text in (("old", "1"), ("new", "1"), ("new", "2")):
            files.write(tmp_path / name, text)
        with pytest.raises(ce.CribbageError, match="appeared"):
            files.write(tmp_path / "theirs", "3")
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["2", "1", "0", "3"]


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_rename_waits_for_a_reader_and_at_worst_keeps_the_work(tmp_path, monkeypatch):
    path, replace = tmp_path / "a", Path.replace
    monkeypatch.setattr(Path, "replace", failing(errno.EACCES))
    monkeypatch.setattr(time, "sleep", lambda _: monkeypatch.setattr(Path, "replace", replace))
    files.write(path, "1")
    monkeypatch.setattr(Path, "replace", failing(errno.EACCES))
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with pytest.raises(ce.CribbageError, match="another program may have open"):
        files.write(path, "2")
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["1", "2"]


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_path_is_claimed_once_where_there_is_no_flock(tmp_path, monkeypatch, number):
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", failing(number))
    for _ in range(2):
        with outputs.claim(tmp_path / "a"), pytest.raises(outputs.Taken):
            outputs.claim(tmp_path / "a").__enter__()
    assert not list(tmp_path.iterdir())


def test_a_killed_process_holds_no_claim_where_there_is_no_flock(tmp_path, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", failing(errno.ENOLCK))
    if not (child := os.fork()):
        try:
            with outputs.claim(tmp_path, folder=True):
                os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert list(tmp_path.iterdir())
    with outputs.claim(tmp_path, folder=True):
        pass
    assert not list(tmp_path.iterdir())


def test_what_a_kill_leaves_of_a_big_tensor_file_does_not_block_its_folder(tmp_path):
    (tmp_path / ".tmpA1b2C3").write_bytes(b"half")
    with outputs.claim(tmp_path, folder=True):
        assert (tmp_path / ".tmpA1b2C3").read_bytes() == b"half"


def test_sigterm_leaves_no_part_of_a_file(cli, tmp_path, monkeypatch):
    def rows(_, note):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)
        yield

    monkeypatch.setattr("cribbage_agents.lab.export.decisions.decision_rows", rows)
    assert cli("export", GAMES, "--out", "a/d.csv").status == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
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
