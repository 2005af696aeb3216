"""A bot's process: one line in and one line out, within limits of time and size."""

import contextlib
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence

from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError, quoted

MAX_ANSWER = 65_536
MAX_CHATTER = 1_000_000  # Bytes of standard error for one answer.
_CHATTER_SHOWN = 100_000  # Bytes of it, in all, that are passed on.
_POLL_SECONDS = 0.1
_GRACE_SECONDS = 0.5


class Stopped(Exception):
    """The match was interrupted while a bot was thinking."""


class Child:
    """Misbehaviour raises `CribbageError`, with a message that reads on from the bot's name."""

    def __init__(self, command: Sequence[str], stop: threading.Event) -> None:
        pipe = subprocess.PIPE
        try:
            # Its own session, so that whatever it starts can be ended with it.
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except OSError as error:
            raise CribbageError(f"cannot be started: {error.strerror}") from None
        streams = (self._process.stdin, self._process.stdout, self._process.stderr)
        self._streams = [stream for stream in streams if stream is not None]
        self._in, self._out, self._err = (stream.fileno() for stream in self._streams)
        os.set_blocking(self._in, False)
        self._selector = selectors.DefaultSelector()
        for pipe in (self._err, self._out):
            self._selector.register(pipe, selectors.EVENT_READ)
        self._stop = stop
        self.has_answered = False
        self._chatter = 0
        self._last_words = ""

    def ask(self, request: bytes, seconds: float) -> bytes:
        try:
            os.write(self._in, request)
        except BlockingIOError:
            raise CribbageError("does not read its input") from None
        except BrokenPipeError:
            pass  # Reading will find out why.
        deadline, answer, chatter = time.monotonic() + seconds, b"", self._chatter
        while b"\n" not in answer.lstrip():
            if self._stop.is_set():
                raise Stopped
            if (left := deadline - time.monotonic()) <= 0:
                raise CribbageError(f"gave no answer within the time limit of {seconds:g} s")
            answer += self._read(min(left, _POLL_SECONDS))
            if len(answer) > MAX_ANSWER or self._chatter - chatter > MAX_CHATTER:
                raise CribbageError("flooded its output")
        line, _, rest = answer.lstrip().partition(b"\n")
        if rest.strip():
            first = quoted(line.decode(errors="replace"))
            raise CribbageError(f"flooded its output with more than one line, starting {first}")
        self.has_answered = True
        return line

    def _read(self, seconds: float) -> bytes:
        ready = [key.fd for key, _ in self._selector.select(seconds)]
        if self._err in ready:
            self._pass_on_chatter()
        elif not ready and self._process.poll() is not None:
            raise self._crash()  # Something that it started holds the pipe open.
        if self._out not in ready:
            return b""
        if output := os.read(self._out, MAX_ANSWER):
            return output
        raise self._crash()

    def _pass_on_chatter(self) -> None:
        chunk = os.read(self._err, MAX_ANSWER)
        if not chunk:
            self._selector.unregister(self._err)
        lines = chunk.decode(errors="replace").splitlines()
        self._last_words = next(
            (line for line in reversed(lines) if line.strip()), self._last_words
        )
        if self._chatter < _CHATTER_SHOWN:
            sys.stderr.write("".join(printable(line) + "\n" for line in lines))
        self._chatter += len(chunk)

    def _crash(self) -> CribbageError:
        try:
            status = self._process.wait(_GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            return CribbageError("closed its output")
        if any(key.fd == self._err for key, _ in self._selector.select(0)):
            self._pass_on_chatter()
        how = f"exit status {status}" if status >= 0 else f"signal {-status}"
        said = f", after saying {quoted(self._last_words)}" if self._last_words else ""
        return CribbageError(f"crashed or quit with {how}{said}")

    def end(self, gently: bool) -> None:
        """End the process and all that it started. `gently` first lets it see its input end."""
        self._streams[0].close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_SECONDS * gently)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._selector.close()
        for stream in self._streams:
            stream.close()
