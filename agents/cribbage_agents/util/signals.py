"""The signals that ask a command to stop: Ctrl-C, SIGTERM, a hang-up and Windows' Ctrl-Break."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

STOP_REQUESTED = threading.Event()
"""Set while a command that was asked to stop is finishing its step, in order to save."""

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextlib.contextmanager
def handled_by(handler: Callable[..., object]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        main = threading.current_thread() is threading.main_thread()  # No other may set a handler.
        for number in signal.Signals if main else ():
            nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if number.name in _NAMES and not nohup:
                stack.callback(signal.signal, number, signal.signal(number, handler))
        yield
