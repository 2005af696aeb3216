"""Starting a process so that it, and all that it starts, ends when this one does.

A tree is known by two names: its root's number and time of creation, and a mark in the environment
that the root hands down, by which even its orphans can be found.

Run as a script, this is the watchdog. It reads names, and kills their trees when its input ends,
which happens however its owner dies.
"""

import contextlib
import functools
import os
import subprocess
import sys
from collections.abc import Collection, Sequence
from subprocess import DEVNULL, PIPE

import psutil

_MARK = "CRIBBAGE_RL_BOT"
# On macOS, psutil can raise the last two for a process that is ending or is not ours to read.
_UNREADABLE = (psutil.Error, OSError, SystemError)


def _name(process: psutil.Process) -> str:
    return f"{process.pid}@{process.create_time()}"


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
def _watchdog(owner: int) -> int:
    """The pipe to it. There is one for each process number, so a forked worker gets its own."""
    process = _popen([sys.executable, "-P", __file__], DEVNULL, mark="")
    # It must outlive this process, and its pipe must stay open to the last. So neither is left to
    # an object that would warn of it at exit.
    process.returncode = 0
    assert process.stdin is not None
    with process.stdin as pipe:
        return os.dup(pipe.fileno())


def _watch(name: str) -> str:
    pipe = _watchdog(os.getpid())
    with contextlib.suppress(OSError):  # Somebody killed it, which is not the bot's fault.
        os.write(pipe, f"{name}\n".encode())
    return name


def start(command: Sequence[str]) -> tuple[subprocess.Popen[bytes], set[str]]:
    """The process, with pipes for its three streams, and the names of its tree."""
    mark = _watch(os.urandom(8).hex())
    process = _popen(command, PIPE, mark)
    names = {mark}
    with contextlib.suppress(*_UNREADABLE):
        names.add(_watch(_name(psutil.Process(process.pid))))
    return process, names


def _members(names: Collection[str]) -> set[psutil.Process]:
    since = psutil.Process().create_time()  # An older process cannot have the mark.
    found = set()
    for pid in psutil.pids():
        with contextlib.suppress(*_UNREADABLE):
            process = psutil.Process(pid)
            is_new = process.create_time() >= since
            if _name(process) in names or (is_new and process.environ().get(_MARK) in names):
                found.add(process)
                found.update(process.children(recursive=True))
    return found


def kill(names: Collection[str]) -> None:
    killed: set[psutil.Process] = set()
    while found := _members(names) - killed:  # One may start another in the meantime.
        for process in found:
            with contextlib.suppress(*_UNREADABLE):
                process.kill()
        killed |= found


if __name__ == "__main__":
    kill(set(sys.stdin.read().split()))
