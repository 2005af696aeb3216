"""The signals that ask a command to stop: Ctrl-C, SIGTERM, a hang-up and Windows' Ctrl-Break."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType

STOP_REQUESTED = threading.Event()
"""Set while a command that was asked to stop is finishing its step, in order to save."""

STUCK_SECONDS = 2
"""A command that has been asked to stop waits no longer for a bot's answer."""

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


class Stopped(KeyboardInterrupt):
    """The work was interrupted while a bot was thinking."""


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def can_interrupt_this_thread() -> bool:
    """Whether Ctrl-C raises in this thread, and does not just ask for a stop."""
    return _on_main_thread() and signal.getsignal(signal.SIGINT) is signal.default_int_handler


@contextlib.contextmanager
def handled_by(handler: Callable[..., object]) -> Iterator[None]:
    if not _on_main_thread():  # No other may set a handler.
        yield
        return
    with contextlib.ExitStack() as stack:
        for number in signal.Signals:
            nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if number.name in _NAMES and not nohup:
                before = signal.signal(number, handler)
                stack.callback(signal.signal, number, before)
        yield


@contextlib.contextmanager
def stopping_at_once() -> Iterator[None]:
    """For work that may never end and has nothing to save: a request to stop raises `Stopped`."""
    request_stop = signal.getsignal(signal.SIGINT)
    if can_interrupt_this_thread() or not callable(request_stop):
        yield
        return

    def stop(number: int, frame: FrameType | None) -> None:
        request_stop(number, frame)
        raise Stopped

    with handled_by(stop):
        yield
