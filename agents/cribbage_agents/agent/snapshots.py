"""The agents that a run keeps along the way, each of which is named RUN@STEP."""

import os
import re
from pathlib import Path

from cribbage_env.errors import CribbageError

FOLDER = "snapshots"
_NAME = re.compile(r"(.+)@([0-9]{1,19})", re.DOTALL)
_FILE = re.compile(r"step-([0-9]+)\.safetensors")
_MOST_LISTED = 8


def file_of(run: Path, step: int) -> Path:
    return run / FOLDER / f"step-{step:06d}.safetensors"


def named(path: Path) -> Path | None:
    """The file that RUN@STEP means, kept or not. Whatever really has that name comes first."""
    name = _NAME.fullmatch(str(path))
    if name is None or os.path.lexists(path) or not Path(name[1]).is_dir():
        return None
    return file_of(Path(name[1]), int(name[2]))


def check_kept(file: Path) -> None:
    if file.exists():
        return
    run = file.parent.parent
    names = [_FILE.fullmatch(other.name) for other in file.parent.glob("*")]
    steps = [str(step) for step in sorted(int(name[1]) for name in names if name)]
    if not steps:
        raise CribbageError(f"{run} has no snapshots; a run keeps them if snapshot_every is set")
    if len(steps) > _MOST_LISTED:
        steps[_MOST_LISTED // 2 : -_MOST_LISTED // 2] = ["..."]
    raise CribbageError(f"{run} has no snapshot of that step; it has {', '.join(steps)}")
