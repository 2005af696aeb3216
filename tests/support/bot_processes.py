import contextlib
import shlex
import signal
import sys
import textwrap
import threading
from pathlib import Path

import psutil

from helpers import ROOT, wait_for

# Each way, and words of its fault's message, with a time limit of 1 s.
MISBEHAVIOURS = [
    ("crash", "exit status 1, after saying 'out of \\x1b[31mpegs'"),
    ("hang", "time limit of 1 s"),
    ("flood", "flooded"),
    ("chatter", "flooded"),
    ("twice", "more than one line"),
    ("nonsense", "answered 'hello'"),
    ("nested", "not JSON"),
    ("numbers", "not 1"),
    ("illegal", "does not hold"),
]


def misbehaving(how, good_moves, stateful=False):
    command = [sys.executable, str(ROOT / "tests/support/misbehaving.py"), how, str(good_moves)]
    return "cmd:" + shlex.join(command + ["stateful"] * stateful)


def program(source, name="bot.py"):
    """A `cmd:` bot with this source, in the current folder."""
    Path(name).write_text("import json, os, sys, time\n" + textwrap.dedent(source))
    return "cmd:" + shlex.join([sys.executable, "-S", name])


@contextlib.contextmanager
def signalled_when_stuck(how):
    over = threading.Event()

    def send():
        wait_for(lambda: over.is_set() or Path("misbehaved").exists())
        if not over.is_set():
            signal.pthread_kill(threading.main_thread().ident, how)

    # A shell starts its background jobs with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=send).start()
    try:
        yield
    finally:
        over.set()
        signal.signal(signal.SIGINT, before)


def none_left():
    """Every process that a misbehaving bot noted in this folder has ended."""
    pids = Path("pids").read_text().split()
    assert pids
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
                return False
    return True
