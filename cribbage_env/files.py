"""Reading files as people save them, and writing files whole or not at all."""

import codecs
import contextlib
import io
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from cribbage_env.errors import CribbageError

_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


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
            partial.replace(path)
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
