"""A bot that is another program. It gets a process for each thread that is asking it at once."""

import dataclasses
import json
import os
import threading
import time
import warnings
import weakref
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


class _ThreadState(threading.local):
    child: Child | None = None
    idle = 0


def describe_position(g: Record, view: View) -> str:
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


def _end_all(children: dict[Child, int]) -> None:
    for child, owner in children.copy().items():
        if owner == os.getpid():
            child.end(gently=True)


class SubprocessPolicy(Policy):
    slow = True
    batched = False  # The host found a batched policy, and will not answer for it.

    def __init__(
        self, name: str, command: Sequence[str], options: BotOptions, hosted: bool
    ) -> None:
        self._name, self._command, self._options = name, command, options
        self._hosted = hosted  # A Python bot's host says when it is ready.
        self._thread = _ThreadState()
        # A forked worker inherits these, and must neither ask nor end those of another process.
        self._owners: dict[Child, int] = {}
        self._spare: dict[int, list[Child]] = {}
        self._close = weakref.finalize(self, _end_all, self._owners)
        self._warned = False
        try:
            self._child()  # A bot that cannot start is refused at once.
        except BaseException as error:
            self._end_child()
            if isinstance(error, CribbageError):
                raise CribbageError(f"bot {name!r} {error}") from None
            raise
        self._release_child()

    def _child(self) -> Child:
        """The process that this thread is asking."""
        thread = self._thread
        if thread.child is None:
            try:
                thread.child = self._spare[os.getpid()].pop()
            except LookupError:
                thread.child = Child(self._command, self._options.stop)
                self._owners[thread.child] = os.getpid()
                if self._hosted:
                    thread.child.send(b"")
                    protocol.read_answer(ready := thread.child.receive(LOAD_SECONDS))
                    self.batched = json.loads(ready)["batched"]
        return thread.child

    def _release_child(self) -> None:
        child, self._thread.child = self._thread.child, None
        if child is not None:
            self._spare.setdefault(os.getpid(), []).append(child)

    def _end_child(self) -> None:
        child, self._thread.child = self._thread.child, None
        if child is not None:
            child.end()
            self._owners.pop(child, None)

    def _ask(self, request: bytes) -> bytes:
        child, limit = self._child(), self._options.time_limit
        began = time.perf_counter_ns()
        child.send(request)
        if not child.answered:
            return child.receive(limit + START_SECONDS)
        answer = child.receive(limit)
        self._thread.idle -= time.perf_counter_ns() - began
        return answer

    def _move(self, g: Record) -> int:
        if not self._close.alive:
            raise CribbageError(f"bot {self._name!r} has been closed")
        view = view_of(g, int(g["turn"]), self._options.rules)
        try:
            answer = self._ask(protocol.request(view, decision_noise(g) % 2**32))
            read = protocol.read_claim if view.phase == "claim" else protocol.read_answer
            return read_move(g, read(answer))
        except CribbageError as error:
            cause = f"made an illegal move: {error}" if isinstance(error, IllegalMove) else error
            fault = BotFault(f"bot {self._name!r} {cause} [{describe_position(g, view)}]")
        self._end_child()
        if not self._options.forfeit:
            raise fault
        if not self._warned:
            self._warned = True
            warnings.warn(f"{fault}; this and later faults are forfeits", stacklevel=2)
        return FORFEIT

    def probabilities(self, games: Games, rows: Array) -> Array:
        began = time.perf_counter_ns()
        try:
            moves = np.array([self._move(games[row]) for row in rows], np.int64)
        except BaseException:
            self._end_child()  # It may owe an answer, which the next request would be given.
            raise
        self._release_child()
        self._thread.idle += time.perf_counter_ns() - began
        return one_hot(games, rows, moves)

    def idle_nanoseconds(self) -> int:
        return self._thread.idle

    def close(self) -> None:
        """It also happens when the policy is collected, and when Python exits."""
        self._close()
