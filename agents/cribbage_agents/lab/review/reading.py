"""Finding the games to review, in files and folders."""

import collections
import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cribbage_env.errors import CribbageError, as_path, quoted, whole_number
from cribbage_env.records import read_records
from cribbage_env.replay import GameRecord

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_SUFFIXES = (".jsonl", ".txt")
_MOST_GAMES = 10**9


class Source(NamedTuple):
    """A game, and where it was found."""

    number: int
    """Its place among all those read, from 1."""
    file: str
    record: GameRecord


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = (file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
    files = sorted(file for file in inside if file.suffix.lower() in _SUFFIXES)
    if not files:
        raise CribbageError(f"the folder {path} has no {' or '.join(_SUFFIXES)} file")
    return files


def _sources(paths: Sequence[Path]) -> Iterator[Source]:
    """A file that is named twice is read once, or its games would count double."""
    files = {file.resolve(): file for path in paths for file in _files_in(path)}
    numbers = itertools.count(1)
    for file in files.values():
        for record in read_records(file):
            yield Source(next(numbers), str(file), record)


def _as_paths(paths: Paths) -> list[Path]:
    if isinstance(paths, str | os.PathLike):
        return [as_path(paths)]
    if not isinstance(paths, Sequence) or not paths:
        raise CribbageError(f"give a path or a list of paths, not {quoted(paths)}")
    return [as_path(path) for path in paths]


def read_games(paths: Paths, games: int | None, game: int | None) -> list[Source]:
    """All that are wanted are read now, so that damage is found before any long work."""
    if game is not None and games is not None:
        raise CribbageError("give one game or a number of games, not both")
    most = None
    if game is not None:
        most = whole_number("game", game, 1, _MOST_GAMES)
    if games is not None:
        most = whole_number("games", games, 1, _MOST_GAMES)
    places = _as_paths(paths)
    sources = itertools.islice(_sources(places), most)
    found = list(collections.deque(sources, maxlen=None if game is None else 1))
    have = f"{places[0]} has" if len(places) == 1 else "these files have"
    if not found:
        raise CribbageError(f"{have} no games")
    last = found[-1].number
    if game is not None and last < game:
        held = "only 1 game" if last == 1 else f"only {last:,} games"
        raise CribbageError(f"{have} {held}, so there is no game {game}")
    return found
