"""Reading files as people save them, and writing files whole or not at all."""

import codecs
import contextlib
import io
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from cribbage_env.errors import CribbageError

_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1, 1, 2)  # In seconds, between tries at a rename.

_GUARDED: dict[Path, set[Path]] = {}
"""By guarded file or folder: the files that were there at first, or that we have since written."""


@contextlib.contextmanager
def explained(doing: str, path: Path) -> Iterator[None]:
    """Turn the system's complaints about a file into one clear line."""
    try:
        yield
    except UnicodeError:
        raise CribbageError(f"cannot {doing} {path}: it is not UTF-8 text") from None
    except OSError as error:
        raise CribbageError(f"cannot {doing} {path}: {error.strerror or error}") from None


@contextlib.contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """UTF-8 with or without a byte order mark, or UTF-16 with one; any line ending."""
    with explained("read", path), path.open("rb") as raw:
        encoding = "utf-16" if raw.peek(2).startswith(_BOMS) else "utf-8-sig"
        with io.TextIOWrapper(raw, encoding) as text:
            yield text


def read_text(path: Path, limit: int) -> str:
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise CribbageError(f"{path} is longer than the limit of {limit:,} characters")
    return text


def _entry(path: Path) -> Path:
    """One spelling for each name in a folder. A link there is not followed, as a rename is not."""
    return Path(os.path.realpath(path.parent)) / path.name


@contextlib.contextmanager
def guarding(path: Path) -> Iterator[None]:
    """Meanwhile, never replace a file that something else puts at this path or in this folder."""
    real = Path(os.path.realpath(path))
    entries = real.iterdir() if real.is_dir() else [real]
    _GUARDED[real] = set(filter(os.path.lexists, entries))
    try:
        yield
    finally:
        _GUARDED.pop(real, None)


def _rename(partial: Path, path: Path) -> None:
    """Windows refuses while a reader, such as a virus scanner, has either file open."""
    for pause in _PAUSES:
        try:
            partial.replace(path)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    partial.replace(path)


def _rename_to_new(partial: Path, path: Path) -> None:
    """Raises FileExistsError if the name is taken."""
    try:
        os.link(partial, path)  # Unlike a rename, this looks and acts in one step.
    except OSError:  # The name is taken, or the file system has no hard links.
        if os.path.lexists(path):
            raise FileExistsError from None
        _rename(partial, path)


def _set_beside(partial: Path, path: Path) -> Path:
    """Keep finished work that cannot have the name that it was meant for."""
    spare = path.with_name(f"{path.stem}-{secrets.token_hex(3)}{path.suffix}")
    _rename_to_new(partial, spare)
    return spare


def _put_in_place(partial: Path, path: Path) -> None:
    entry = _entry(path)
    ours = _GUARDED.get(entry, _GUARDED.get(entry.parent))
    try:
        if ours is None or entry in ours:
            _rename(partial, path)
        else:
            _rename_to_new(partial, path)
            ours.add(entry)
    except FileExistsError:
        raise CribbageError(
            f"{path} appeared while this was running, and is left as it is; "
            f"what was meant for it is in {_set_beside(partial, path)}"
        ) from None
    except PermissionError:
        raise CribbageError(
            f"cannot replace {path}, which another program may have open; "
            f"what was meant for it is in {_set_beside(partial, path)}"
        ) from None


@contextlib.contextmanager
def replacing_by_name(path: Path) -> Iterator[Path]:
    """An empty file that takes the path's place only once it is complete and on disk."""
    partial = path.parent / f".{secrets.token_hex(4)}.partial"
    try:
        with explained("write", path):
            partial.touch(exist_ok=False)
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            _put_in_place(partial, path)
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    with replacing_by_name(path) as partial, partial.open("wb") as file:
        yield file


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)
