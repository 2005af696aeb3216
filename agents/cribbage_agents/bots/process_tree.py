"""Starting a process so that it, and all that it starts, ends when this one does.

Run as a script, this is the watchdog: it hears of each tree on its input, and kills them all when
that input ends, which happens however its owner dies.
"""

import contextlib
import functools
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

import psutil

_MARK = "CRIBBAGE_RL_BOT"


class ProcessTree(NamedTuple):
    pid: int
    created: float
    """Tells the process from a later one with the same number."""
    mark: str
    """In the environment that it hands down, so that even its orphans can be found."""


def _popen(command: Sequence[str], output: int, mark: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command,
        stdin=PIPE,
        stdout=output,
        stderr=output,
        bufsize=0,
        env=os.environ | {_MARK: mark},
        # Out of reach of the terminal's Ctrl-C. Each system ignores the other's argument.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


@functools.cache
def _watchdog(owner: int) -> subprocess.Popen[bytes]:
    """One for each process number, so a forked worker gets its own."""
    return _popen([sys.executable, "-P", __file__], DEVNULL, mark="")


def start(command: Sequence[str]) -> tuple[subprocess.Popen[bytes], ProcessTree]:
    watchdog, mark = _watchdog(os.getpid()), os.urandom(8).hex()
    process = _popen(command, PIPE, mark)
    tree = ProcessTree(process.pid, psutil.Process(process.pid).create_time(), mark)
    assert watchdog.stdin is not None
    with contextlib.suppress(OSError):  # Somebody killed it, which is not the bot's fault.
        watchdog.stdin.write(json.dumps(tree).encode() + b"\n")
    return process, tree


def kill(trees: Sequence[ProcessTree]) -> None:
    roots, marks = {(tree.pid, tree.created) for tree in trees}, {tree.mark for tree in trees}
    since, found = psutil.Process().create_time(), []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            created = process.create_time()
            if (pid, created) in roots or (
                created >= since and process.environ().get(_MARK) in marks
            ):
                found.append(process)
                found += process.children(recursive=True)
    for process in found:
        with contextlib.suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    kill([ProcessTree(*json.loads(line)) for line in sys.stdin])
