"""A bot's process: a line out for each line in, within limits of time and size.

Each pipe has a thread, since not every system can wait on a pipe with a time limit. So sending
never blocks, and any number of requests may be sent ahead of their answers.
"""

import contextlib
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from queue import Empty, SimpleQueue
from typing import IO

from cribbage_agents.bots.process import process_tree
from cribbage_agents.util.signals import STOP_REQUESTED, STUCK_SECONDS, Stopped
from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError, quoted

MAX_ANSWER = 65_536
MAX_STDERR = 1_000_000  # Bytes for one answer.
_STDERR_SHOWN = 100_000  # Bytes, in all, that are passed on.
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.5
_PAUSE_SECONDS = 0.0004  # Between reads, while more than a few answers are owed.
_FEW = 8


def _time_waited(began: float, limit: float) -> float:
    """A far longer wait than was asked for means that we were suspended, as by Ctrl-Z."""
    elapsed = time.monotonic() - began
    if elapsed < 2 * _POLL_SECONDS:
        return elapsed
    return min(_POLL_SECONDS, limit / 2)


class Child:
    """Misbehaviour raises `CribbageError`, with a message that reads on from the bot's name."""

    def __init__(self, command: Sequence[str], stop: threading.Event) -> None:
        try:
            self._process, self._tree = process_tree.start(command)
        except OSError as error:
            raise CribbageError(f"cannot be started: {error.strerror}") from None
        self._stop = stop
        self._requests: SimpleQueue[bytes | None] = SimpleQueue()  # None ends either stream.
        self._answers: SimpleQueue[list[bytes] | CribbageError | None] = SimpleQueue()
        self._sent = 0
        self.answered = 0
        self._stderr_for_answer = 0
        self._last_words = ""
        self._stderr_ended = threading.Event()
        self._killed = threading.Event()
        for work, pipe in (
            (self._write_requests, self._process.stdin),
            (self._read_answers, self._process.stdout),
            (self._pass_on_stderr, self._process.stderr),
        ):
            threading.Thread(target=work, args=(pipe,), daemon=True).start()

    def send(self, requests: bytes, answers_owed: int) -> None:
        self._sent += answers_owed
        self._requests.put(requests)

    def receive(self, seconds: float) -> list[bytes]:
        """The next answer, for which the bot has so long from now, and any that came with it."""
        waited = 0.0
        ended = False
        while not self._should_stop(waited):
            began = time.monotonic()
            try:
                answer = self._answers.get(timeout=min(seconds - waited, _POLL_SECONDS))
            except Empty:
                waited += _time_waited(began, seconds)
                if ended:
                    raise self._crash() from None  # Something that it started holds the pipe open.
                ended = self._process.poll() is not None
                if ended:
                    waited = 0.0  # Its last answers get one more wait in which to arrive.
                if waited >= seconds:
                    late = f"gave no answer within the time limit of {seconds:g} s"
                    raise CribbageError(late) from None
                continue
            if answer is None:
                raise self._crash()
            if isinstance(answer, CribbageError):
                raise answer
            self.answered += len(answer)
            return answer
        self._stop.set()  # Or each of the bot's other requests would be waited for in turn.
        raise Stopped

    def _should_stop(self, waited: float) -> bool:
        return self._stop.is_set() or (waited > STUCK_SECONDS and STOP_REQUESTED.is_set())

    def _write_requests(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:  # Reading will find out why.
            while (unsent := self._requests.get()) is not None:
                while unsent:
                    unsent = unsent[pipe.write(unsent) :]

    def _read_answers(self, pipe: IO[bytes]) -> None:
        unread = b""
        count = 0
        with pipe:
            while chunk := pipe.read(MAX_ANSWER):
                unread += chunk
                *ended_lines, rest = unread.split(b"\n")
                lines = [line for line in ended_lines if line.strip()]
                if lines:  # Blank lines stay unread, so that a flood of them is noticed.
                    unread = rest
                    count += len(lines)
                    self._stderr_for_answer = 0
                if max(map(len, [unread, *lines])) > MAX_ANSWER:
                    return self._flooded()  # Only the first line can be, so no answer is lost.
                if lines:
                    begun = [unread] if unread.strip() else []
                    if count + len(begun) > max(self._sent, 1):
                        self._answers.put(lines + begun)
                        return self._flooded()
                    self._answers.put(lines)
                if self._sent - count > _FEW:  # Waking for each costs more than a quick bot's move.
                    time.sleep(_PAUSE_SECONDS)
        return self._answers.put(None)

    def _pass_on_stderr(self, pipe: IO[bytes]) -> None:
        shown = 0
        with pipe:
            while chunk := pipe.read(MAX_ANSWER):
                lines = chunk.decode(errors="replace").splitlines()
                if said := [line for line in lines if line.strip()]:
                    self._last_words = said[-1]
                if shown < _STDERR_SHOWN:
                    shown += len(chunk)
                    with contextlib.suppress(OSError):
                        sys.stderr.write("".join(printable(line) + "\n" for line in lines))
                if self._sent > self.answered:
                    self._stderr_for_answer += len(chunk)
                if self._stderr_for_answer > MAX_STDERR:
                    time.sleep(_POLL_SECONDS)  # An answer that has not been read yet may reset it.
                if self._stderr_for_answer > MAX_STDERR:
                    self._flooded()
                    break
        self._stderr_ended.set()

    def _flooded(self) -> None:
        self._answers.put(CribbageError("flooded its output"))
        self._killed.wait()  # If its pipe closed first, the bot would complain of that.

    def _crash(self) -> CribbageError:
        try:
            status = self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return CribbageError("closed its output")
        self.end()  # So that its last words are in.
        how = f"exit status {status}" if status >= 0 else f"signal {-status}"
        said = f", after saying {quoted(self._last_words)}" if self._last_words else ""
        return CribbageError(f"crashed or quit with {how}{said}")

    def end(self, gently: bool = False) -> None:
        """End the process and all that it started. `gently` lets an idle one see its input end."""
        self._requests.put(None)
        if gently and self._sent == self.answered:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS)
        process_tree.kill(self._tree)
        self._process.kill()
        self._process.wait()
        self._killed.set()
        self._stderr_ended.wait(_GRACE_SECONDS)
