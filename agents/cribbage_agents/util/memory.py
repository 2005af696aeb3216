"""Refusing work that the machine has no memory for, before the system kills it half way."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import RANKS

# For the whole deck. A smaller deck's tree shrinks faster than the cube of its ranks.
_ENTRIES = 110_000_000
_TREE_BYTES = 700_000_000
_PSUTIL_FAILURES = (psutil.Error, OSError, SystemError)  # It can raise the last on macOS.
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


class _CgroupLayout(NamedTuple):
    controller: str
    limit: str
    used: str
    """The line of memory.stat that leaves out cached files, which the system can drop."""


_CGROUP_V1 = _CgroupLayout("memory", "memory.limit_in_bytes", "total_rss")
_CGROUP_V2 = _CgroupLayout("", "memory.max", "anon")


def _own_cgroup(controller: str) -> Path:
    with contextlib.suppress(OSError):
        for line in _OWN_CGROUPS.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                return Path(group.lstrip("/"))
    return Path()


def _left_by_cgroups(layout: _CgroupLayout) -> Iterator[int]:
    """A container or a batch job may set its limit on our own group, or on any above it."""
    own = _own_cgroup(layout.controller)
    for group in (own, *own.parents):
        folder = _CGROUPS / layout.controller / group
        with contextlib.suppress(OSError, ValueError, KeyError):  # No such group, or no limit.
            stat = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
            yield int((folder / layout.limit).read_text()) - int(stat[layout.used])


def _left_by_process_limits() -> Iterator[int]:
    if not hasattr(psutil.Process, "rlimit"):  # Only Linux and FreeBSD have it.
        return
    process = psutil.Process()
    used = process.memory_info()
    for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        most, _ = process.rlimit(kind)
        if most != psutil.RLIM_INFINITY:
            yield most - size


def free_bytes() -> float:
    """The least that the machine, its container and this process's limits are known to leave."""
    free = [*_left_by_cgroups(_CGROUP_V1), *_left_by_cgroups(_CGROUP_V2)]
    with contextlib.suppress(*_PSUTIL_FAILURES):
        free.append(psutil.virtual_memory().available)
    with contextlib.suppress(*_PSUTIL_FAILURES):
        free += _left_by_process_limits()
    return min(free, default=math.inf)


def check_memory(work: str, ranks: tuple[int, ...], bytes_an_entry: int) -> None:
    needed = (_TREE_BYTES + _ENTRIES * bytes_an_entry) * (len(ranks) / RANKS) ** 3
    if needed > (free := free_bytes()):
        raise CribbageError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, and {max(free, 0) / 1e9:.1f} GB "
            "is free"
        )
