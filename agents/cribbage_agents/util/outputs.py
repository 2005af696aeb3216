"""Claiming an output path, so that nothing is overwritten and no two processes share one."""

import contextlib
import errno
import itertools
import os
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from cribbage_env.errors import CribbageError
from cribbage_env.files import explained, guarding

RUNS = Path("runs")
# Our locks, our unfinished files, and those of safetensors.
_LEFT_BY_A_KILL = (".cribbage-rl*.lock", ".????????.partial", ".tmp??????")
_NO_FLOCK = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL)


class Taken(CribbageError):
    """The path holds something already, or another process has claimed it."""


def _in_use(path: Path, folder: bool) -> bool:
    if folder and path.is_dir():
        return not all(any(map(entry.match, _LEFT_BY_A_KILL)) for entry in path.iterdir())
    return path.is_symlink() or path.exists()


def _tidily(remove: Callable[[], None]) -> None:
    with contextlib.suppress(OSError):
        remove()


def _hold(lock_file: Path, stack: contextlib.ExitStack) -> None:
    """The system's own lock, which ends with a killed process, or else a file that names ours."""
    import filelock

    try:
        stack.enter_context(filelock.FileLock(lock_file, blocking=False, fallback_to_soft=False))
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        _tidily(lock_file.unlink)
    else:
        # While it is still locked, so that nobody else holds it. On Windows filelock removes it.
        stack.callback(_tidily, lock_file.unlink)
        return
    # Under a name of its own, which no try at the system's lock can make or remove. The first try
    # only clears what a killed process has left.
    stack.enter_context(filelock.SoftFileLock(lock_file.with_suffix(".pid.lock"), timeout=0.2))


def _lock(path: Path, folder: bool, stack: contextlib.ExitStack) -> None:
    """Lock a file in the folder, or beside the file."""
    import filelock

    real = Path(os.path.realpath(path))
    home, name = (real, "") if folder else (real.parent, real.name)
    for parent in reversed([home, *home.parents]):
        if not parent.exists():
            stack.callback(_tidily, parent.rmdir)  # That fails once it holds anything.
    home.mkdir(parents=True, exist_ok=True)
    try:
        _hold(home / f".cribbage-rl-{zlib.crc32(os.fsencode(name)):x}.lock", stack)
    except filelock.Timeout:
        raise Taken(f"another process is writing to {path}") from None


@contextlib.contextmanager
def claim(
    path: Path, *, folder: bool = False, resume: bool = False, advice: str = "choose another --out"
) -> Iterator[Path]:
    """Hold the sole right to write a file or a folder, which must be new unless we `resume` it.

    An empty folder counts as new. A claim under which nothing is written leaves nothing behind.
    A file that another program puts there in the meantime is not replaced.
    """
    with contextlib.ExitStack() as stack:
        with explained("write", path):
            if resume or not _in_use(path, folder):  # A refusal needs no right to write there.
                _lock(path, folder, stack)
                stack.enter_context(guarding(path))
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
