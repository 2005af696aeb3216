"""A bot that is another program. It gets a process for each thread that is asking it at once."""

import dataclasses
import threading
import time
import warnings
from collections.abc import Sequence

import numpy as np

from cribbage_agents.bots import protocol
from cribbage_agents.bots.child import Child
from cribbage_agents.engine.policy import FORFEIT, Policy, one_hot
from cribbage_env.errors import CribbageError, IllegalMove
from cribbage_env.kernel.actions import decision_noise
from cribbage_env.kernel.state import Array, Games, Record
from cribbage_env.moves import read_move
from cribbage_env.rules import Rules
from cribbage_env.view import View, view_of

START_SECONDS = 5  # Added to the time limit for a program's first answer.
LOAD_SECONDS = 60  # For a Python bot to be imported and built.


class BotFault(CribbageError):
    """A bot crashed, hung, flooded its output, answered nonsense or moved illegally."""


@dataclasses.dataclass(frozen=True)
class BotOptions:
    """The terms on which a bot is seated."""

    rules: Rules
    time_limit: float = 10.0
    forfeit: bool = False
    stop: threading.Event = dataclasses.field(default_factory=threading.Event)
    discards: bool = True


class _Line(threading.local):
    child: Child | None = None
    idle = 0


def _position(g: Record, view: View) -> str:
    parts = [
        f"deal {g['deal'] + 1}",
        f"seat {view.seat} to {view.phase}",
        f"dealer {view.dealer}",
        f"scores {'-'.join(map(str, view.scores))}",
        f"hand {' '.join(view.hand)}",
    ]
    if view.showing:
        parts[-1] = f"{'crib' if view.showing_crib else 'hand'} {' '.join(view.showing)}"
        parts.append(f"starter {view.starter}")
    elif view.starter:
        plays = " ".join(card for _, card in view.plays) or "none"
        parts += [f"starter {view.starter}", f"plays {plays}", f"count {view.count}"]
    return ", ".join(parts)


class SubprocessPolicy(Policy):
    slow = True

    def __init__(
        self, name: str, command: Sequence[str], options: BotOptions, hosted: bool
    ) -> None:
        self._name, self._command, self._options = name, command, options
        self._hosted = hosted  # A Python bot's host says when it is ready.
        self._line = _Line()
        self._children: list[Child] = []
        self._spare: list[Child] = []
        self._warned = False
        try:
            self._spare.append(self._start())  # A bot that cannot start is refused at once.
        except BaseException as error:
            self.close()
            if isinstance(error, CribbageError):
                raise CribbageError(f"bot {name!r} {error}") from None
            raise

    def _start(self) -> Child:
        child = Child(self._command, self._options.stop)
        self._children.append(child)
        if self._hosted:
            protocol.read_answer(child.ask(b"", LOAD_SECONDS))
        return child

    def _ask(self, request: bytes) -> bytes:
        line, limit = self._line, self._options.time_limit
        if line.child is None:
            try:
                line.child = self._spare.pop()
            except IndexError:
                line.child = self._start()
        if not line.child.has_answered:
            return line.child.ask(request, limit + START_SECONDS)
        began = time.perf_counter_ns()
        answer = line.child.ask(request, limit)
        line.idle -= time.perf_counter_ns() - began
        return answer

    def _move(self, g: Record) -> int:
        view = view_of(g, int(g["turn"]), self._options.rules)
        try:
            answer = self._ask(protocol.request(view, decision_noise(g) % 2**32))
            read = protocol.read_claim if view.phase == "claim" else protocol.read_answer
            return read_move(g, read(answer))
        except CribbageError as error:
            cause = f"made an illegal move: {error}" if isinstance(error, IllegalMove) else error
            fault = BotFault(f"bot {self._name!r} {cause} [{_position(g, view)}]")
        if (child := self._line.child) is not None:
            self._line.child = None
            self._children.remove(child)
            child.end(gently=False)
        if not self._options.forfeit:
            raise fault
        if not self._warned:
            self._warned = True
            warnings.warn(f"{fault}; this and later faults are forfeits", stacklevel=2)
        return FORFEIT

    def probabilities(self, games: Games, rows: Array) -> Array:
        began = time.perf_counter_ns()
        moves = np.array([self._move(games[row]) for row in rows], np.int64)
        if self._line.child is not None:
            self._spare.append(self._line.child)
            self._line.child = None
        self._line.idle += time.perf_counter_ns() - began
        return one_hot(games, rows, moves)

    def idle_nanoseconds(self) -> int:
        return self._line.idle

    def close(self) -> None:
        while self._children:
            self._children.pop().end(gently=True)
