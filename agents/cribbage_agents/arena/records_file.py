"""A match's file of game records, which grows by whole lines and loses none but its own."""

import dataclasses
import itertools
import json
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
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

Game = tuple[list[str], str]  # The bots, and the first starter.


def games_to_come(plan: Plan, tallies: Sequence[Tally]) -> Iterator[Game]:
    """What the lines that follow these tallies must hold, however the bots play."""
    blank = plan.blank()
    seed = position.kernel_seed(plan.seed)
    for match, tally in enumerate(tallies):
        bots = plan.seat_names(plan.seatings(match)[0])
        for number in range(tally.sets, plan.sets):
            games = blank.copy()
            start_all(games, seed, plan.game_number(match, number))
            yield from itertools.repeat((bots, NAMES[games["starter"][0]]), plan.games_per_set)


def _holds(line: bytes, game: Game | None, name_now: Callable[[str], str]) -> bool:
    if game is None:
        return False
    if not line.endswith(b"\n"):  # A kill tore it.
        return _LINE_START.startswith(line[: len(_LINE_START)])
    bots, starter = game
    try:
        record = json.loads(line)
        same_bots = sorted(map(name_now, record["bots"])) == sorted(map(name_now, bots))
        return same_bots and record["deals"][0]["starter"] == starter
    except (LookupError, TypeError, ValueError, RecursionError):
        return False


@dataclasses.dataclass
class RecordsFile:
    path: Path
    size: int = 0  # In bytes, of the games that the match has counted.
    games: int = 0
    crc32: int | None = 0  # Of those bytes. Progress of format 1 kept none.

    def _starts_with_our_games(self, file: IO[bytes]) -> bool:
        """Reads to the end of those games."""
        if self.size and file.read(len(_LINE_START)) != _LINE_START:
            return False
        file.seek(0)
        crc32 = lines = 0
        last = b"\n"
        for start in range(0, self.size, _CHUNK):
            last = file.read(min(_CHUNK, self.size - start))
            if not last:
                return False
            crc32 = zlib.crc32(last, crc32)
            lines += last.count(b"\n")
        if self.crc32 is None:
            self.crc32 = crc32
        return crc32 == self.crc32 and lines == self.games and last.endswith(b"\n")

    def rewind(self, unsaved: Iterator[Game], name_now: Callable[[str], str]) -> None:
        """Drop what a killed match wrote after its last save. Refuse any other difference."""
        if not self.size and not os.path.lexists(self.path):
            self.crc32 = 0
            return
        with files.explained("write", self.path), self.path.open("rb") as file:
            ours = self._starts_with_our_games(file)
            if not (ours and all(_holds(line, next(unsaved, None), name_now) for line in file)):
                raise CribbageError(
                    f"{self.path} is not as this match left it, with {self.games:,} games"
                )
        self.drop_the_rest()

    def drop_the_rest(self) -> None:
        """Cut the file back to the games that are counted here."""
        with files.explained("write", self.path):
            if self.size:
                os.truncate(self.path, self.size)
            else:
                self.path.unlink(missing_ok=True)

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
                self.drop_the_rest()
                raise
        self.size += len(data)
        self.games += data.count(b"\n")
        self.crc32 = zlib.crc32(data, self.crc32 or 0)
