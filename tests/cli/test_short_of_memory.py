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


@pytest.mark.parametrize(
    ("own", "group", "limit", "used"),
    [
        ("0::/jobs/7/step", "jobs/7", "memory.max", "anon"),
        ("0::/", "", "memory.max", "anon"),
        ("1:cpu:/\n4:memory:/jobs/7", "memory/jobs/7", "memory.limit_in_bytes", "total_rss"),
        ("4:memory:/docker/abc", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_free_memory_allows_for_a_containers_limit(monkeypatch, tmp_path, own, group, limit, used):
    (tmp_path / "own").write_text(own)
    (tmp_path / group).mkdir(parents=True, exist_ok=True)
    (tmp_path / group / limit).write_text("5000\n")
    (tmp_path / group / "memory.stat").write_text(f"file 3000\n{used} 1000\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    assert memory.free_bytes() == 4000


@pytest.mark.parametrize("call", ["psutil.virtual_memory", "psutil.Process.memory_info"])
def test_work_goes_on_if_psutil_cannot_say_what_is_free(monkeypatch, call):
    def fail(*_):
        raise SystemError

    monkeypatch.setattr(call, fail)
    assert memory.free_bytes() > 0
