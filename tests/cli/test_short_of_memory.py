import threading

import numpy as np
import psutil
import pytest
import torch

from cribbage_agents.arena import runner
from cribbage_agents.util import memory

MATCH = ("evaluate", "greedy", "greedy", "--games", 2)


@pytest.mark.parametrize("library", [np, torch])
def test_a_failed_allocation_is_one_line(cli, monkeypatch, library):
    monkeypatch.setattr(runner, "play_block", lambda *_: library.empty(2**58))
    cli(*MATCH).refused("not enough memory")


def test_a_thread_that_cannot_start_is_one_line(cli):
    before = threading.stack_size(2**58)
    try:
        cli(*MATCH, "--threads", 1024).refused("not enough memory", "threads")
    finally:
        threading.stack_size(before)


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux reports a process's limits")
def test_free_memory_allows_for_the_processs_limit(monkeypatch):
    most = psutil.Process().memory_info().vms + 10**8

    def rlimit(_, kind):
        return (most if kind == psutil.RLIMIT_AS else psutil.RLIM_INFINITY,) * 2

    monkeypatch.setattr(psutil.Process, "rlimit", rlimit)
    assert memory.free_bytes() == pytest.approx(10**8, rel=0.2)
