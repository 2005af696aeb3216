"""Work that may take long: it runs in a thread of its own, reports progress and can be cancelled.

Jobs that report progress, such as solves, take turns. One that needs no solve never waits.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Hashable

import cachetools

from cribbage_agents.app.refusals import Busy, NotFound
from cribbage_agents.pages.page import Json
from cribbage_agents.util.progress import Progress
from cribbage_env.errors import CribbageError

Work = Callable[[Progress], Json]

MAX_JOBS = 8
# Each lane solves one position at a time, so a long study never holds up a game's hint.
STUDY = "study"
GAME = "game"

_KEPT = 64
_ABANDONED_SECONDS = 20  # A page asks several times a second, unless it has been closed.
_PAUSE_SECONDS = 0.1
_STOPPING_SECONDS = 2


class _Cancelled(Exception):
    pass


class Job:
    def __init__(self, key: Hashable, work: Work, lane: threading.Lock) -> None:
        self.id = secrets.token_hex(8)
        self.key = key
        self.finished = threading.Event()
        self.cancelled = threading.Event()
        self._work = work
        self._lane = lane
        self._has_lane = False
        self._watched_at = time.monotonic()
        self._report: Json = {"state": "running", "done": 0.0, "remark": ""}

    def report(self, wait: float) -> Json:
        """Wait up to so many seconds for the end, and say how it stands."""
        self._watched_at = time.monotonic()
        self.finished.wait(wait)
        return {"job": self.id} | self._report

    def _stop_if_unwanted(self) -> None:
        if time.monotonic() - self._watched_at > _ABANDONED_SECONDS:
            self.cancelled.set()
        if self.cancelled.is_set():
            raise _Cancelled

    def _progress(self, done: float, remark: str) -> None:
        self._stop_if_unwanted()
        while not self._has_lane:
            self._has_lane = self._lane.acquire(timeout=_PAUSE_SECONDS)
            self._report = {"state": "running", "done": 0.0, "remark": "waiting for another solve"}
            self._stop_if_unwanted()
        self._report = {"state": "running", "done": done, "remark": remark}

    def run(self) -> None:
        try:
            self._report = {"state": "done", "result": self._work(self._progress)}
        except _Cancelled:
            self._report = {"state": "cancelled"}
        except CribbageError as error:
            self._report = {"state": "failed", "error": str(error)}
        except MemoryError:
            self._report = {"state": "failed", "error": "there is not enough memory"}
        except Exception:
            logging.getLogger(__name__).exception("A job failed.")
            self._report = {"state": "failed", "error": "that failed; the terminal says why"}
        finally:
            if self._has_lane:
                self._lane.release()
            self.finished.set()


class Jobs:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._lanes = {STUDY: threading.Lock(), GAME: threading.Lock()}
        self._running: dict[str, Job] = {}
        self._recent: cachetools.LRUCache[str, Job] = cachetools.LRUCache(_KEPT)

    def start(self, lane: str, key: Hashable, work: Work) -> Job:
        """A job that is still running with the same key is joined, as after a reload."""
        with self._lock:
            for job in self._running.values():
                if job.key == key and not job.cancelled.is_set() and not job.finished.is_set():
                    return job
            if len(self._running) >= MAX_JOBS:
                raise Busy(
                    f"{MAX_JOBS} solves or reviews are running or waiting, which is the limit; "
                    "wait for one, or cancel it"
                )
            job = Job(key, work, self._lanes[lane])
            self._running[job.id] = job
        threading.Thread(target=self._run, args=[job], daemon=True).start()
        return job

    def _run(self, job: Job) -> None:
        job.run()
        with self._lock:
            self._recent[job.id] = self._running.pop(job.id)

    def find(self, name: str) -> Job:
        with self._lock:
            job = self._running.get(name) or self._recent.get(name)
        if job is None:
            raise NotFound("the server no longer has that job; ask again")
        return job

    def close(self) -> None:
        with self._lock:
            running = list(self._running.values())
        for job in running:
            job.cancelled.set()
        deadline = time.monotonic() + _STOPPING_SECONDS
        for job in running:
            job.finished.wait(max(deadline - time.monotonic(), 0))
