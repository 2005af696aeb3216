"""A clock for budgets, which stands still while the process is suspended."""

import threading
import time

_TICK_SECONDS = 0.1
_LONGEST_WAIT_SECONDS = 1.0  # A process that goes longer without running was suspended.


class Stopwatch:
    """The system's clocks run on through Ctrl-Z, so a thread adds up the time in short ticks."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._seconds = seconds
        self._wall = time.monotonic()
        self._cpu = time.process_time()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._tick, daemon=True).start()

    def _tick(self) -> None:
        while not self._closed.wait(_TICK_SECONDS):
            self.read()

    def read(self) -> float:
        """The seconds so far."""
        with self._lock:
            wall = time.monotonic()
            cpu = time.process_time()
            passed = wall - self._wall
            if passed > _LONGEST_WAIT_SECONDS:
                # Busy code can hold up a tick too, and that time is spent.
                passed = min(passed, cpu - self._cpu + _TICK_SECONDS)
            self._seconds += passed
            self._wall = wall
            self._cpu = cpu
            return self._seconds

    def close(self) -> None:
        self._closed.set()
