"""Calling a batched policy: one call at a time, and in a way that a request to stop can end.

Python cannot interrupt a thread that hangs. So the call is handed to a daemon thread, which the
caller can stop waiting for, and which does not keep the process alive.
"""

import contextlib
import contextvars
import functools
import os
import threading
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue

from cribbage_agents.util import signals
from cribbage_env.kernel.state import Array

_LOCK = threading.RLock()  # For all of them, since two objects may share a network.


class _Deputy(threading.Thread):
    """Makes calls for the thread that holds the lock."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.calls: SimpleQueue[Callable[[], Array]] = SimpleQueue()
        self.results: SimpleQueue[Array | BaseException] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while True:
            try:
                self.results.put(self.calls.get()())
            except BaseException as error:
                self.results.put(error)


@functools.cache
def _deputy(owner: int) -> _Deputy:
    """One for each process number, so a forked worker gets its own."""
    return _Deputy()


def _is_deputy() -> bool:
    """It is so when one policy asks another."""
    return isinstance(threading.current_thread(), _Deputy)


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    with contextlib.nullcontext() if _is_deputy() else _LOCK:
        yield


def _result(deputy: _Deputy, is_unwanted: Callable[[], bool]) -> Array | BaseException:
    while True:
        try:
            return deputy.results.get(timeout=signals.STUCK_SECONDS)
        except Empty:
            if is_unwanted():
                raise signals.Stopped from None


def interruptibly(call: Callable[[], Array], is_unwanted: Callable[[], bool]) -> Array:
    """The call's result, or `Stopped` if it is slow and unwanted. Use inside `one_at_a_time`."""
    if _is_deputy() or signals.can_interrupt_this_thread():
        return call()
    deputy = _deputy(os.getpid())
    deputy.calls.put(functools.partial(contextvars.copy_context().run, call))
    try:
        result = _result(deputy, is_unwanted)
    except BaseException:
        _deputy.cache_clear()  # This one is still busy.
        raise
    if isinstance(result, BaseException):
        raise result
    return result
