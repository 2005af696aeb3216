"""The folder in which games and practice are kept, each as a game record in a file of its own."""

import datetime
import secrets
from pathlib import Path

_SUFFIX = ".jsonl"


def new_file(folder: Path) -> Path:
    """Names sort by the time at which they were made."""
    now = datetime.datetime.now(datetime.UTC)
    return folder / f"{now:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}{_SUFFIX}"


def files_by_name(folder: Path) -> dict[str, Path]:
    """A name from a request is only ever looked up here, so it cannot lead out of the folder."""
    return {path.stem: path for path in sorted(folder.glob(f"*{_SUFFIX}"))}
