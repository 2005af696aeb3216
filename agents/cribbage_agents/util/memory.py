"""Refusing work that the machine has no memory for, before the system kills it half way."""

import contextlib
import os
import re
import resource
from pathlib import Path

from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import RANKS

# For the whole deck. A smaller deck's tree shrinks faster than the cube of its ranks.
_ENTRIES = 110_000_000
_TREE_BYTES = 700_000_000
_CGROUP_FILES = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


def _field(path: Path, name: str) -> int:
    found = re.search(rf"^{name}:?\s+(\d+)", path.read_text(), re.MULTILINE)
    return int(found[1] if found else "")


def free_bytes() -> int:
    """The least that the machine, its container and this process's limits leave."""
    free = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    with contextlib.suppress(OSError, ValueError):
        free.append(1024 * _field(Path("/proc/meminfo"), "MemAvailable"))
    for limit, usage, name in _CGROUP_FILES:
        with contextlib.suppress(OSError, ValueError):
            group = Path("/sys/fs/cgroup")
            free.append(int((group / limit).read_text()) - _field(group / usage, name))
    for kind, name in ((resource.RLIMIT_AS, "VmSize"), (resource.RLIMIT_DATA, "VmData")):
        if (most := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            with contextlib.suppress(OSError, ValueError):
                most -= 1024 * _field(Path("/proc/self/status"), name)
            free.append(most)
    return min(free)


def check_memory(work: str, ranks: tuple[int, ...], bytes_an_entry: int) -> None:
    needed = (_TREE_BYTES + _ENTRIES * bytes_an_entry) * (len(ranks) / RANKS) ** 3
    if needed > (free := free_bytes()):
        raise CribbageError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, and {max(free, 0) / 1e9:.1f} GB "
            "is free"
        )
