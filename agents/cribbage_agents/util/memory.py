"""Refusing work that the machine has no memory for, before the system kills it half way."""

import contextlib
import re
from pathlib import Path

import psutil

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
    found = re.search(rf"^{name}\s+(\d+)", path.read_text(), re.MULTILINE)
    return int(found[1] if found else "")


def free_bytes() -> int:
    """The least that the machine, its container and this process's limits leave."""
    free = [psutil.virtual_memory().available]
    for limit, usage, name in _CGROUP_FILES:
        with contextlib.suppress(OSError, ValueError):
            group = Path("/sys/fs/cgroup")
            free.append(int((group / limit).read_text()) - _field(group / usage, name))
    with contextlib.suppress(AttributeError):  # Only some systems have these limits.
        process = psutil.Process()
        used = process.memory_info()
        for kind, size in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (most := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                free.append(most - size)
    return min(free)


def check_memory(work: str, ranks: tuple[int, ...], bytes_an_entry: int) -> None:
    needed = (_TREE_BYTES + _ENTRIES * bytes_an_entry) * (len(ranks) / RANKS) ** 3
    if needed > (free := free_bytes()):
        raise CribbageError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, and {max(free, 0) / 1e9:.1f} GB "
            "is free"
        )
