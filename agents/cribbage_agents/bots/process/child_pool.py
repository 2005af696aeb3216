"""An outside bot's processes: one for each thread that is asking it at once."""

import contextlib
import os
import threading
import time
import weakref
from collections.abc import Iterator, Sequence

from cribbage_agents.bots.process import protocol
from cribbage_agents.bots.process.answers import Fault
from cribbage_agents.bots.process.child import Child
from cribbage_agents.util.signals import Stopped
from cribbage_env.errors import CribbageError

START_SECONDS = 5  # Added to the time limit for a program's first answer.
LOAD_SECONDS = 60  # For a Python bot to be imported and built.


class _ThreadState(threading.local):
    child: Child | None = None
    thinking = 0


def _end_all(children: dict[Child, int]) -> None:
    for child, owner in children.copy().items():
        if owner == os.getpid():
            child.end(gently=True)


class ChildPool:
    def __init__(
        self, command: Sequence[str], time_limit: float, stop: threading.Event, hosted: bool
    ) -> None:
        self._command = command
        self._time_limit = time_limit
        self._stop = stop
        self._hosted = hosted
        self.greeting: protocol.Json = {}  # What a Python bot's host says when it is ready.
        self._thread = _ThreadState()
        # A forked worker inherits these, and must neither ask nor end those of another process.
        self._owners: dict[Child, int] = {}
        self._spare: dict[int, list[Child]] = {}
        self.close = weakref.finalize(self, _end_all, self._owners)

    @property
    def closed(self) -> bool:
        return not self.close.alive

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """This thread keeps its process for the length of the context."""
        try:
            yield
        except BaseException:
            self.end_child()  # It may owe an answer, which the next request would be given.
            raise
        child = self._release()
        if child is not None:
            self._spare.setdefault(os.getpid(), []).append(child)

    def child(self) -> Child:
        """The process that this thread is asking."""
        if self._thread.child is not None:
            return self._thread.child
        try:
            self._thread.child = self._spare[os.getpid()].pop()
        except LookupError:
            return self._start()
        return self._thread.child

    def _start(self) -> Child:
        child = Child(self._command, self._stop)
        self._thread.child = child
        self._owners[child] = os.getpid()
        if self.closed:  # By another thread, which will not have seen this process.
            raise Stopped from None
        if self._hosted:
            child.send(b"", answers_owed=1)
            self.greeting = protocol.read_receipt(child.receive(LOAD_SECONDS)[0])
        return child

    def _release(self) -> Child | None:
        """Take this thread's process from it."""
        child = self._thread.child
        self._thread.child = None
        return child

    def end_child(self) -> None:
        child = self._release()
        if child is not None:
            child.end()
            self._owners.pop(child, None)

    def ask(self, requests: bytes, count: int) -> tuple[list[bytes], Fault | None]:
        """The lines that answer so many requests, and why they stopped short if they did.

        Each has the time limit from the one before it. There may be more than were asked for.
        """
        lines: list[bytes] = []
        try:
            child = self.child()
            began = time.perf_counter_ns()
            child.send(requests, answers_owed=count)
            if not child.answered:
                lines += child.receive(self._time_limit + START_SECONDS)
                began = time.perf_counter_ns()
            while len(lines) < count:
                lines += child.receive(self._time_limit)
        except CribbageError as error:
            return lines, Fault(len(lines), str(error))
        self._thread.thinking += time.perf_counter_ns() - began
        return lines, None

    def stray_lines(self, seconds: float) -> list[bytes]:
        """Any lines that follow the last answer within so long."""
        with contextlib.suppress(CribbageError):
            return self.child().receive(seconds)
        return []

    def thinking_nanoseconds(self) -> int:
        """How long this thread has waited for answers."""
        return self._thread.thinking
