"""Claiming an output path, so that nothing is overwritten and no two processes share one."""

import contextlib
import itertools
import os
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from cribbage_env.errors import CribbageError
from cribbage_env.files import explained

RUNS = Path("runs")
_LEFT_BY_A_KILL = (".cribbage-rl*.lock", ".????????.partial")


class Taken(CribbageError):
    """The path holds something already, or another process has claimed it."""


def _in_use(path: Path, folder: bool) -> bool:
    if folder and path.is_dir():
        return not all(any(map(entry.match, _LEFT_BY_A_KILL)) for entry in path.iterdir())
    return path.is_symlink() or path.exists()


def _tidily(remove: Callable[[], None]) -> None:
    with contextlib.suppress(OSError):
        remove()


def _lock(path: Path, folder: bool, stack: contextlib.ExitStack) -> None:
    """Lock a file in the folder, or beside the file. The system unlocks it if we are killed."""
    import filelock

    real = Path(os.path.realpath(path))
    home, name = (real, "") if folder else (real.parent, real.name)
    lock_file = home / f".cribbage-rl-{zlib.crc32(os.fsencode(name)):x}.lock"
    for parent in reversed([home, *home.parents]):
        if not parent.exists():
            stack.callback(_tidily, parent.rmdir)  # That fails once it holds anything.
    home.mkdir(parents=True, exist_ok=True)
    try:
        stack.enter_context(filelock.FileLock(lock_file, blocking=False))
    except filelock.Timeout:
        raise Taken(f"another process is writing to {path}") from None
    # While it is still locked, so that nobody can be holding it. On Windows filelock removes it.
    stack.callback(_tidily, lock_file.unlink)


@contextlib.contextmanager
def claim(
    path: Path, *, folder: bool = False, resume: bool = False, advice: str = "choose another --out"
) -> Iterator[Path]:
    """Hold the sole right to write a file or a folder, which must be new unless we `resume` it.

    An empty folder counts as new. A claim under which nothing is written leaves nothing behind.
    """
    with contextlib.ExitStack() as stack:
        with explained("write", path):
            if resume or not _in_use(path, folder):  # A refusal needs no right to write there.
                _lock(path, folder, stack)
            if not resume and _in_use(path, folder):
                raise Taken(f"{path} already exists; {advice}")
        yield path


@contextlib.contextmanager
def claim_in_runs(stem: str, suffix: str = "") -> Iterator[Path]:
    """Claim a new name under runs/: a file's if it has a suffix, or else a folder's."""
    name = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    with contextlib.ExitStack() as stack:
        for n in itertools.count():
            path = RUNS / (f"{name}-{n}{suffix}" if n else name + suffix)
            with contextlib.suppress(Taken):
                stack.enter_context(claim(path, folder=not suffix))
                break
        yield path
