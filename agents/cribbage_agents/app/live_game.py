"""One game that is open in the browser."""

import contextlib
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from cribbage_agents.app import table
from cribbage_agents.app.refusals import OutOfDate
from cribbage_agents.lab.play.commentary import PERSON, result_sentence
from cribbage_agents.lab.play.session import Session
from cribbage_agents.pages.page import Json, layouts
from cribbage_agents.pages.replay import rules_in_brief
from cribbage_agents.util import outputs
from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game

# A fault's message goes on to quote the bot and the position, and either may show its cards.
_HOW_IT_FAILED = re.compile(
    r"crashed or quit with [a-z ]+\d+|gave no answer within the time limit of [\d.]+ s"
    r"|made an illegal move|flooded its output|cannot be started"
)


def _fault_without_cards(name: str, error: CribbageError) -> str:
    how = _HOW_IT_FAILED.search(str(error))
    return f"{name} {how[0] if how else 'failed to answer'}. The server's terminal has the details."


class LiveGame:
    """It holds the sole right to its file. Requests from several tabs take turns."""

    def __init__(self, game: Game, bots: Sequence[str], path: Path) -> None:
        self.name = path.stem
        self._session = Session(game, bots, path)
        self._names = table.seat_names(bots)
        self._lock = threading.Lock()
        self._fault: str | None = None
        self._is_closed = False
        with contextlib.ExitStack() as stack:
            stack.enter_context(outputs.claim(path, resume=True))
            stack.callback(self._session.close)
            if not game.over:
                self._session.seat_the_bots()
            if not path.exists():
                self._session.save()
            self._stack = stack.pop_all()

    def close(self) -> None:
        """It takes no turn, since the one who has the turn may be waiting for a bot."""
        self._is_closed = True
        self._stack.close()

    @contextlib.contextmanager
    def _turn(self, at: int) -> Iterator[None]:
        with self._lock:
            if self._is_closed or at != len(self._session.game.events):
                raise OutOfDate("this game has moved on, perhaps in another tab")
            yield

    def _check_turn(self) -> None:
        if self._session.game.turn != PERSON:
            raise CribbageError("it is not your turn")

    @contextlib.contextmanager
    def _surviving_a_fault(self) -> Iterator[None]:
        """Whatever a bot does, the game is saved as far as it has got."""
        try:
            yield
        except CribbageError as error:
            if not self._is_closed:  # Closing ends a bot that is thinking.
                print(f"error: {printable(str(error))}", file=sys.stderr)
            seat = self._session.game.turn
            name = "A bot" if seat is None or seat == PERSON else f"The bot {self._names[seat]}"
            self._fault = _fault_without_cards(name, error)
        finally:
            self._session.save()

    def _let_the_bots_move(self) -> None:
        session = self._session
        with self._surviving_a_fault():
            if self._fault is not None:
                self._fault = None
                session.seat_the_bots()
            while session.game.turn not in (PERSON, None):
                session.move_a_bot()
            if session.game.over:
                session.tell_the_bots_the_result()

    def _state(self) -> Json:
        game = self._session.game
        return {
            "at": len(game.events),
            "table": table.table_now(game),
            "choice": table.choice_now(game),
            "can_undo": self._session.can_undo and not game.over,
            "fault": self._fault,
            "result": result_sentence(game, self._names) if game.over else None,
        }

    def _state_and_news(self, since: int) -> Json:
        news = table.shown_steps(self._session.game, self._names, since)
        return self._state() | {"news": news}

    def _whole(self) -> Json:
        game = self._session.game
        return self._state() | {
            "game": self.name,
            "names": self._names,
            "rules": rules_in_brief(game.rules),
            "layouts": layouts(game.rules.target, game.rules.sides),
            "story": table.told_steps(game, self._names),
        }

    def whole(self) -> Json:
        """All that a page needs to show the game."""
        with self._lock:
            return self._whole()

    @property
    def game(self) -> Game:
        """As it stands. A move puts another in its place, and does not change this one."""
        return self._session.game

    @property
    def bots(self) -> Sequence[str]:
        return self._session.bots

    def at_own_turn(self, at: int) -> Game:
        with self._turn(at):
            self._check_turn()
            return self._session.game

    def advance(self, at: int) -> Json:
        """Let the bots move, as at the start or after a fault."""
        with self._turn(at):
            if not self._session.game.over:
                self._let_the_bots_move()
            return self._state_and_news(at)

    def move(self, at: int, move: str) -> Json:
        with self._turn(at):
            self._check_turn()
            self._session.move_the_person(move)
            self._let_the_bots_move()
            return self._state_and_news(at)

    def undo(self, at: int) -> Json:
        with self._turn(at):
            if not self._session.can_undo or self._session.game.over:
                raise CribbageError("there is no move to take back")
            self._fault = None
            with self._surviving_a_fault():
                self._session.undo()
            return self._whole()
