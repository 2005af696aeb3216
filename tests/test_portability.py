import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from bot_processes import misbehaving, none_left
from helpers import ROOT, wait_for

PROGRAM = """
import importlib, json, pkgutil, sys
import cribbage_agents, cribbage_env
from cribbage_agents.cli import main

assert not hasattr(main.os, "killpg")
for package in (cribbage_env, cribbage_agents):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        importlib.import_module(module.name)
for status, *args in json.loads(sys.argv[1]):
    sys.argv[1:] = args
    try:
        main.main()
    except SystemExit as done:
        assert done.code == status, args
"""


@pytest.mark.slow
def test_every_module_and_command_does_without_posix(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("class Bot:\n    discard = play = lambda _, view: view.legal[0]\n")
    train = "train --out run --set learner.games_per_shard=8 --set evaluation.games=2"
    commands = [
        [0, "evaluate", misbehaving("hang", 10**9), "mine:Bot", "--games=2", "--records=g"],
        [1, "evaluate", misbehaving("crash", 1), "greedy", "--games=2"],
    ] + [
        [0, *command.split()]
        for command in (
            "evaluate greedy random --games 2 --out m",
            "evaluate --games 4 --out m --resume",
            f"{train} --steps 1 --set evaluation.final_games=2",
            "play greedy",
            "advise 5H 5C 6D 7S JD KC --bot greedy --samples 20",
            "review g --games 1 --bot greedy --samples 20",
            "solve --ranks 5,6 --iterations 1 --out s",
            "score 5H 5C 6D 7S JD",
            "export g --out g.csv",
            "replay g --out g.html",
        )
    ]
    path = [
        str(ROOT / "tests/support/without_posix"),
        *os.getenv("PYTHONPATH", "").split(os.pathsep),
    ]
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, json.dumps(commands)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, path))},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    wait_for(none_left, 5)
