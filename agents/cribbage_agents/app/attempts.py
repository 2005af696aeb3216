"""A move that was judged, kept as the record of one deal that stops after that move.

`review` reads it as it reads any record. One more field, `practice`, holds the verdict.
"""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pydantic

from cribbage_agents.app import folder
from cribbage_agents.app.deals import deal_before
from cribbage_agents.app.forms import PuzzleKind
from cribbage_agents.lab.play.commentary import PERSON
from cribbage_env import files, records
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game
from cribbage_env.view import Move


class Puzzle(NamedTuple):
    game: Game
    """It is in its first deal, with the person to move."""
    bots: Sequence[str]
    """One name for each seat."""
    discarder: str | None = None
    """Who made the discards, if the person did not make their own."""


class Result(pydantic.BaseModel):
    kind: PuzzleKind
    cost: pydantic.FiniteFloat
    mark: str | None


class Attempt(NamedTuple):
    puzzle: Puzzle
    result: Result


def save(path: Path, attempt: Attempt, move: Move) -> None:
    puzzle = attempt.puzzle
    after = puzzle.game.copy()
    after.move(move)
    fields = json.loads(records.game_line(after, puzzle.bots))
    if puzzle.discarder is not None:
        fields["discarder"] = puzzle.discarder
    fields["practice"] = attempt.result.model_dump()
    with files.explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
    files.write(path, json.dumps(fields) + "\n")


def _read(line: int, fields: Any) -> Attempt:
    record = records.read_game(line, fields)
    own_moves = [
        at
        for at, event in enumerate(record.game.events)
        if event.seat == PERSON and event.kind in ("discard", "play")
    ]
    try:
        result = Result.model_validate(fields.get("practice"))
    except pydantic.ValidationError:
        result = None
    if result is None or not own_moves:
        raise CribbageError("it is not a practice result")
    game = deal_before(record.game, own_moves[-1])
    return Attempt(Puzzle(game, record.bots, fields.get("discarder")), result)


def load_all(where: Path) -> list[Attempt]:
    """The oldest first. A file that cannot be read is named, and left as it is."""
    attempts = []
    for path in folder.files_by_name(where).values():
        try:
            found = list(records.read_games(path, _read))
        except CribbageError as error:
            warnings.warn(f"left out of practice: {error}", stacklevel=1)
        else:
            attempts += [attempt for attempt in found if isinstance(attempt, Attempt)]
    return attempts
