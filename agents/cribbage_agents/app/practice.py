"""Practice: the puzzles that have been set, the answers so far, and the person's past mistakes."""

import dataclasses
import functools
import random
import secrets
import statistics
import threading
from pathlib import Path

import cachetools

from cribbage_agents.app import attempts, folder, judging, table
from cribbage_agents.app.attempts import Attempt, Puzzle, Result
from cribbage_agents.app.forms import Answer, PuzzleKind
from cribbage_agents.app.models import Models
from cribbage_agents.app.puzzles import new_puzzle
from cribbage_agents.app.refusals import NotFound
from cribbage_agents.lab.play.commentary import PERSON
from cribbage_agents.pages.page import Json, layouts
from cribbage_agents.util.progress import Progress
from cribbage_env.errors import CribbageError
from cribbage_env.rules import Rules
from cribbage_env.view import Move, View

_MOST_SET = 32
_RECENT = 20
_MISTAKES = ("mistake", "blunder")


@dataclasses.dataclass
class _Set:
    """A puzzle that a page has been given."""

    kind: PuzzleKind
    puzzle: Puzzle
    verdict: Json | None = None


def _seen(puzzle: Puzzle) -> View:
    return puzzle.game.view(PERSON)


class Practice:
    def __init__(self, where: Path, models: Models) -> None:
        self._answers_folder = where / "practice"
        self._mistakes_folder = where / "mistakes"
        self._models = models
        self._lock = threading.Lock()
        self._chance = random.Random()
        self._set: cachetools.LRUCache[str, _Set] = cachetools.LRUCache(_MOST_SET)

    @functools.cached_property
    def _answers(self) -> list[Attempt]:
        return attempts.load_all(self._answers_folder)

    @functools.cached_property
    def _from_games(self) -> list[Attempt]:
        return attempts.load_all(self._mistakes_folder)

    def _unmended(self) -> list[Puzzle]:
        """The positions in which the latest try was a mistake, the longest untried first."""
        latest: dict[View, Attempt] = {}
        for attempt in [*self._from_games, *self._answers]:
            latest.pop(_seen(attempt.puzzle), None)
            latest[_seen(attempt.puzzle)] = attempt
        return [attempt.puzzle for attempt in latest.values() if attempt.result.mark in _MISTAKES]

    def keep_mistake(self, puzzle: Puzzle, move: Move, cost: float, mark: str | None) -> None:
        """One that the tutor or a review has found in a game."""
        attempt = Attempt(puzzle, Result(kind="mistakes", cost=cost, mark=mark))
        with self._lock:
            if all(_seen(puzzle) != _seen(other.puzzle) for other in self._from_games):
                attempts.save(folder.new_file(self._mistakes_folder), attempt, move)
                self._from_games.append(attempt)

    def _progress_in(self, kind: PuzzleKind) -> Json:
        results = [attempt.result for attempt in self._answers if attempt.result.kind == kind]
        return {
            "answers": len(results),
            "wrong": sum(result.mark in _MISTAKES for result in results),
            "error_rate": statistics.fmean(result.cost for result in results) if results else None,
            "recent": [result.model_dump() for result in results[-_RECENT:]],
            "to_mend": len(self._unmended()),
        }

    def progress_in(self, kind: PuzzleKind) -> Json:
        with self._lock:
            return self._progress_in(kind)

    def _choose(self, kind: PuzzleKind) -> Puzzle | None:
        if kind != "mistakes":
            return new_puzzle(kind, self._models.of(Rules()), self._chance)
        with self._lock:
            return next(iter(self._unmended()), None)

    def set_puzzle(self, kind: PuzzleKind) -> Json:
        puzzle = self._choose(kind)
        if puzzle is None:
            return {"puzzle": None}
        name = secrets.token_hex(8)
        with self._lock:
            self._set[name] = _Set(kind, puzzle)
        return {"puzzle": name}

    def _find(self, name: str) -> _Set:
        with self._lock:
            if name not in self._set:
                raise NotFound("the server no longer has that puzzle")
            return self._set[name]

    def shown(self, name: str) -> Json:
        found = self._find(name)
        game = found.puzzle.game
        return {
            "names": table.seat_names(found.puzzle.bots[1:]),
            "layouts": layouts(game.rules.target, game.rules.sides),
            "table": table.table_now(game),
            "choice": table.choice_now(game),
            "discards": game.view(PERSON).discards,
            "verdict": found.verdict,
        }

    def answer(self, name: str, form: Answer, progress: Progress) -> Json:
        found = self._find(name)
        game = found.puzzle.game
        move = judging.checked_move(game, form.move)
        model = self._models.of(game.rules)
        verdict = judging.verdict(game.view(PERSON), move, model, form.quick, progress)
        result = Result(kind=found.kind, cost=verdict["cost"], mark=verdict["mark"])
        attempt = Attempt(found.puzzle, result)
        with self._lock:
            if found.verdict is not None:
                raise CribbageError("that puzzle has been answered")
            answers = self._answers  # Read before the new file is there.
            attempts.save(folder.new_file(self._answers_folder), attempt, move)
            answers.append(attempt)
            found.verdict = verdict
        return verdict
