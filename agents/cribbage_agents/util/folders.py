"""Output folders, which are never overwritten and never shared by two processes."""

import contextlib
import fcntl
import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from cribbage_env.errors import CribbageError
from cribbage_env.files import explained

RUNS = Path("runs")


def fresh_name(stem: str) -> Path:
    """A folder under runs/ that does not exist yet."""
    name = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    paths = (RUNS / (f"{name}-{n}" if n else name) for n in itertools.count())
    return next(path for path in paths if not path.exists())


def make_way_for(out: Path) -> None:
    """Before any work: see that a new file can be written here, and would replace nothing."""
    with explained("write", out):
        if os.path.lexists(out):
            raise CribbageError(f"{out} already exists; choose another --out")
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()


@contextlib.contextmanager
def claimed(folder: Path, resume: bool, resumable: bool = True) -> Iterator[None]:
    """Hold a new or empty folder, or with `resume` one that is in use by nobody."""
    with explained("use the folder", folder):
        if not resume:
            folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CribbageError(f"another process is writing to {folder}") from None
        if not resume and any(folder.iterdir()):
            advice = "choose another --out" + ", or add --resume" * resumable
            raise CribbageError(f"{folder} already exists and is not empty; {advice}")
        yield
    finally:
        os.close(handle)
