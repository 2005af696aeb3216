"""Reviews of games that were played here and of texts that were sent, as annotated replays."""

import contextlib
import dataclasses
import hashlib
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

import cachetools

from cribbage_agents.app.attempts import Puzzle
from cribbage_agents.app.deals import deal_before
from cribbage_agents.app.forms import ReviewWanted
from cribbage_agents.app.games import Games
from cribbage_agents.app.links import link_to
from cribbage_agents.app.practice import Practice
from cribbage_agents.app.refusals import NotFound
from cribbage_agents.lab.play.commentary import PERSON
from cribbage_agents.lab.review.api import Review, review_games
from cribbage_agents.lab.review.cases import cases_in
from cribbage_agents.lab.review.reading import Source, read_games
from cribbage_agents.pages import annotated
from cribbage_agents.pages.page import Json
from cribbage_agents.util.progress import Progress
from cribbage_env import files
from cribbage_env.errors import CribbageError
from cribbage_env.replay import GameRecord

MAX_UPLOAD = 1_000_000  # In bytes.
_MOST_KEPT = 16


@contextlib.contextmanager
def _as_a_file(content: bytes) -> Iterator[Path]:
    """So that it is read just as the commands read a file. Errors do not name the file."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "text")
        path.write_bytes(content)
        try:
            yield path
        except CribbageError as error:
            message = str(error).removeprefix(f"{path}, ").replace(str(path), "the text")
            raise CribbageError(message) from None


def text_of(upload: bytes) -> str:
    with _as_a_file(upload) as path:
        return files.read_text(path, MAX_UPLOAD)


@dataclasses.dataclass(frozen=True)
class _Reviewed:
    html: str
    decisions: list[Json]


class Reviews:
    def __init__(self, games: Games, practice: Practice) -> None:
        self._games = games
        self._practice = practice
        self._lock = threading.Lock()
        self._kept: cachetools.LRUCache[str, _Reviewed] = cachetools.LRUCache(_MOST_KEPT)

    def _source(self, form: ReviewWanted) -> Source:
        if form.game is not None:
            return Source(1, form.game, self._games.finished(form.game))
        with _as_a_file(form.text.encode(errors="replace")) as path:
            (source,) = read_games(path, None, form.number)
        return source

    def _keep_mistakes(self, record: GameRecord, review: Review) -> None:
        for verdict in review.decisions:
            if verdict.mistake and verdict.seat == PERSON:
                puzzle = Puzzle(deal_before(record.game, verdict.event), record.bots)
                cost = verdict.win_chance_cost
                self._practice.keep_mistake(puzzle, verdict.cards, cost, verdict.mark)

    def _review(self, form: ReviewWanted, progress: Progress) -> _Reviewed:
        source = self._source(form)
        progress(0, "reading the game")
        review = review_games([source], quick=form.quick, progress=progress)
        if form.game is not None:
            self._keep_mistakes(source.record, review)
        decisions = [
            {"step": case.event, "link": link_to(case.view)} for case in cases_in(source.record)
        ]
        return _Reviewed(annotated.to_html(source.record, review), decisions)

    def review(self, form: ReviewWanted, progress: Progress) -> Json:
        """One that has been solved already stands in for a quick one."""
        solved = form.model_copy(update={"quick": False})
        for wanted in (solved, form):
            name = hashlib.sha256(ascii(wanted).encode()).hexdigest()[:16]
            with self._lock:
                found = self._kept.get(name)
            if found is not None:
                break
        else:
            found = self._review(form, progress)
            with self._lock:
                self._kept[name] = found
        return {"review": name, "quick": wanted.quick, "decisions": found.decisions}

    def page(self, name: str) -> str:
        with self._lock:
            if name not in self._kept:
                raise NotFound("the server no longer has that review; ask for it again")
            return self._kept[name].html
