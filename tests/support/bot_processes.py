import contextlib
import shlex
import sys
from pathlib import Path

import psutil

from helpers import ROOT


def misbehaving(how, good_moves):
    return "cmd:" + shlex.join(
        [sys.executable, str(ROOT / "tests/support/misbehaving.py"), how, str(good_moves)]
    )


def none_left():
    """Every process that a misbehaving bot noted in this folder has ended."""
    pids = Path("pids").read_text().split()
    assert pids
    for pid in pids:
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
                return False
    return True
