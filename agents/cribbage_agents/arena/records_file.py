"""A match's file of game records, which grows by whole lines and loses none but its own."""

import dataclasses
import itertools
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.tally import Tally
from cribbage_env import files, position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.deal import start_all
from cribbage_env.notation import NAMES

_LINE_START = b'{"format": '
_CHUNK = 2**20

Game = tuple[list[str], str]  # The bots, sorted, and the first starter.


def games_to_come(plan: Plan, tallies: Sequence[Tally]) -> Iterator[Game]:
    """What the lines that follow these tallies must hold, however the bots play."""
    blank, seed = plan.blank(), position.kernel_seed(plan.seed)
    for match, tally in enumerate(tallies):
        bots = sorted(plan.seat_names(plan.seatings(match)[0]))
        for number in range(tally.sets, plan.sets):
            start_all(games := blank.copy(), seed, plan.game_number(match, number))
            yield from itertools.repeat((bots, NAMES[games["starter"][0]]), plan.games_per_set)


def _holds(line: bytes, game: Game | None) -> bool:
    if not line.endswith(b"\n"):  # A kill tore it.
        return game is not None and _LINE_START.startswith(line[: len(_LINE_START)])
    try:
        record = json.loads(line)
        return (sorted(record["bots"]), record["deals"][0]["starter"]) == game
    except (LookupError, TypeError, ValueError, RecursionError):
        return False


@dataclasses.dataclass
class RecordsFile:
    path: Path
    size: int = 0  # Of the games that the match has counted.
    crc32: int | None = 0  # Of those bytes. Release 0.1.0 kept none.

    def _starts_with(self, file: IO[bytes], games: int) -> bool:
        if self.size and file.read(len(_LINE_START)) != _LINE_START:
            return False
        file.seek(0)
        crc32, lines, chunk = 0, 0, b"\n"
        while file.tell() < self.size and (
            chunk := file.read(min(_CHUNK, self.size - file.tell()))
        ):
            crc32, lines = zlib.crc32(chunk, crc32), lines + chunk.count(b"\n")
        self.crc32 = crc32 if self.crc32 is None else self.crc32
        return (crc32, lines) == (self.crc32, games) and chunk.endswith(b"\n")

    def rewind(self, games: int, unsaved: Iterator[Game]) -> None:
        """Drop what a killed match wrote after its last save. Refuse any other difference."""
        if not self.size and not os.path.lexists(self.path):
            self.crc32 = 0
            return
        with files.explained("write", self.path), self.path.open("r+b") as file:
            ours = self._starts_with(file, games)
            if not (ours and all(_holds(line, next(unsaved, None)) for line in file)):
                raise CribbageError(
                    f"{self.path} is not as this match left it, with {games:,} games"
                )
            file.truncate(self.size)

    def append(self, lines: str) -> None:
        data = lines.encode()
        with files.explained("write", self.path):
            with self.path.open("ab") as file:
                if file.tell() != self.size:
                    raise CribbageError(f"something else has changed {self.path}")
            try:
                with self.path.open("ab") as file:
                    file.write(data)
            except OSError:
                os.truncate(self.path, self.size) if self.size else self.path.unlink()
                raise
        self.size, self.crc32 = self.size + len(data), zlib.crc32(data, self.crc32 or 0)
