"""A batched policy that never answers does not keep a command from stopping."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from bot_processes import signalled_when_stuck
from cribbage_agents.util import signals
from helpers import wait_for

HANGS = """
import pathlib, threading

def hang(seconds):
    pathlib.Path(__file__).with_name("misbehaved").touch()
    threading.Event().wait(seconds)
    pathlib.Path(__file__).with_name("waited for").touch()
    raise TimeoutError

class Hangs:
    def __init__(self, good_calls, seconds=30):
        self.left, self.seconds = good_calls, seconds
        if good_calls < 0:
            hang(seconds)

    def probabilities(self, observation, action_mask):
        self.left -= 1
        if self.left < 0:
            hang(self.seconds)
        return action_mask
"""
CLI = (sys.executable, "-c", "from cribbage_agents.cli.main import main; main()")
MATCH = ("greedy", "--task", "deal", "--games", 100_000, "--threads", 2)


@pytest.fixture(autouse=True)
def _hanging_bot(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signals, "STUCK_SECONDS", 0.1)
    Path("hangs.py").write_text(HANGS)


@pytest.mark.parametrize(
    ("args", "how"),
    [
        (("evaluate", "hangs.py:Hangs(-1)", *MATCH), signal.SIGTERM),  # As it is built.
        (("evaluate", "hangs.py:Hangs(0)", *MATCH), signal.SIGINT),  # In the warm-up.
        (("evaluate", "hangs.py:Hangs(60)", *MATCH), signal.SIGTERM),
    ],
)
def test_a_signal_stops_the_command(cli, args, how):
    with signalled_when_stuck(how):
        done = cli(*args)
    assert done.status == 130, done.err
    assert not Path("waited for").exists()


def test_ctrl_c_stops_a_match_in_python_and_the_next_one_plays():
    class Hangs:
        def probabilities(self, observation, action_mask):
            if len(action_mask) > 2:
                Path("misbehaved").touch()
                waits.append(released.wait(30))
            return action_mask

    class Asks:
        def probabilities(self, observation, action_mask):
            inner.move(ce.Game(seed=1))  # One policy may ask another.
            return action_mask

    released, waits, inner = threading.Event(), [], ca.Bot(Hangs())
    with signalled_when_stuck(signal.SIGINT), pytest.raises(KeyboardInterrupt):
        ca.evaluate(Hangs(), "greedy", games=100, task="deal", threads=2)
    assert ca.evaluate(Asks(), "greedy", games=4, task="deal")["complete"]
    assert not waits
    released.set()


@pytest.mark.slow
@pytest.mark.parametrize(
    "args",
    [
        ("evaluate", "hangs.py:Hangs(60, 600)", *MATCH),
        ("tables", "hangs.py:Hangs(0, 600)", "--out", "tables"),
    ],
)
def test_the_process_ends(args):
    command = [*CLI, *map(str, args)]
    with subprocess.Popen(command) as process:
        try:
            wait_for(Path("misbehaved").exists)
            process.terminate()
            assert process.wait(30) == 130
        finally:
            process.kill()
