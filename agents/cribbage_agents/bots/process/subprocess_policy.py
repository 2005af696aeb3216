"""A bot that is another program. Its requests are sent several at a time, ahead of the answers."""

import contextlib
import dataclasses
import threading
import time
import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from cribbage_agents.bots.process import protocol
from cribbage_agents.bots.process.answers import Fault, last_repeat, read_answers, with_surplus
from cribbage_agents.bots.process.child_pool import ChildPool
from cribbage_agents.bots.process.notices import Notices
from cribbage_agents.bots.process.requests import write_requests
from cribbage_agents.engine.policy import Policy, no_probabilities
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import OVER, Array, Games, Record
from cribbage_env.rules import Rules
from cribbage_env.view import View, view_of

MOST_AHEAD = 64  # So many requests fit in a pipe, where a bot finds only whole lines.
_MOST_AHEAD_OF_HOST = 512
_STRAY_SECONDS = 0.5  # The wait for a line too many, from a bot that seems to have written one.
_NEAR_A_FAULT = 3  # So many answers up to a fault are watched for one, when they are asked again.
_WATCH_SECONDS = 0.1


class BotFault(CribbageError):
    """A bot crashed, hung, flooded its output, answered nonsense or moved illegally."""


class StatefulBot(CribbageError):
    """A stateful bot was asked for a move outside a game of its own. See `Policy.in_seat`."""


@dataclasses.dataclass(frozen=True)
class BotOptions:
    """The terms on which a bot is seated."""

    rules: Rules
    time_limit: float = 10.0
    forfeit: bool = False
    stop: threading.Event = dataclasses.field(default_factory=threading.Event)
    discards: bool = True
    # Where these are known, a bot that cannot play them is refused before any game begins.
    task: str | None = None
    ranks: tuple[int, ...] | None = None


class _Clock(threading.local):
    asking = 0  # Nanoseconds, thinking included.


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


class SubprocessPolicy(Policy):
    slow = True

    def __init__(
        self, name: str, command: Sequence[str], options: BotOptions, hosted: bool
    ) -> None:
        self._name = name
        self._command = command
        self._options = options
        self._hosted = hosted
        self._pool = ChildPool(command, options.time_limit, options.stop, hosted)
        self._clock = _Clock()
        self._warned = False
        self._ahead = 1  # How many requests are sent together.
        self._most_ahead = _MOST_AHEAD_OF_HOST if hosted else MOST_AHEAD
        self._takes_several = hosted
        try:
            with self._pool.borrowed():
                self._pool.child()  # A bot that cannot start is refused at once.
        except CribbageError as error:
            raise CribbageError(f"bot {name!r} {error}") from None
        self.batched = self._pool.greeting.get("batched", False)  # If so, the host will not answer.
        self._stateful = self._pool.greeting.get("stateful", False)

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        if self._pool.closed:
            raise CribbageError(f"bot {self._name!r} has been closed")
        began = time.perf_counter_ns()
        with self._pool.borrowed():
            yield
        self._clock.asking += time.perf_counter_ns() - began

    def probabilities(self, games: Games, rows: Array) -> Array:
        probabilities = no_probabilities(games, rows)
        done = 0
        with self._asking():
            while done < len(rows):
                part = slice(done, done + self._ahead)
                done += self._ask(games, rows[part], probabilities[part])
        return probabilities

    def _ask(self, games: Games, rows: Array, out: Array) -> int:
        """Fill in `out`, up to a fault. Returns how many of the rows are dealt with."""
        began = time.monotonic()
        fault = self._exchange(games, rows, out)
        if fault is None:
            self._pace(len(rows), time.monotonic() - began)
            return len(rows)
        self._pool.end_child()
        if len(rows) > 1 and not self._hosted:  # A host answers strictly in turn.
            fault = self._locate(fault, games, rows, out)
        out[fault.place :] = 0
        g = games[rows[fault.place]]
        view = view_of(g, int(g["turn"]), self._options.rules)
        self._charge(f"{fault.cause} [{describe_position(g, view)}]")
        return fault.place + 1

    def _locate(self, seen: Fault, games: Games, rows: Array, out: Array) -> Fault:
        """Ask a new process for each move alone, to find the one in which a program fails.

        Where a fault shows proves little. A crash loses the answers that were not yet flushed, and
        a line too few or too many pairs the later answers with the wrong requests.
        """
        answers = np.zeros_like(out)
        for place in range(len(rows)):
            one = slice(place, place + 1)
            watched = seen.place - _NEAR_A_FAULT < place <= seen.place
            if fault := self._request(games, rows[one], answers[one], watched):
                self._pool.end_child()
                out[:] = answers
                return Fault(place, fault.cause)
        out[:] = answers
        if self._takes_several:
            return seen  # It does not fail in the same way twice.
        return Fault(
            seen.place,
            "cannot read two requests at once, though it answers each alone; it must read a line "
            f"at a time. Sent two, it {seen.cause}",
        )

    def _pace(self, answered: int, seconds: float) -> None:
        """Send twice as many next time, unless the answers took a good part of the time limit."""
        if answered > 1:
            self._takes_several = True
        if seconds < self._options.time_limit / 4:
            self._ahead = min(max(self._ahead, 2 * answered), self._most_ahead)
        else:
            self._ahead = max(answered // 2, 1)

    def _exchange(self, games: Games, rows: Array, out: Array) -> Fault | None:
        fault = None if self._stateful else self._request(games, rows, out)
        if self._stateful:  # A program says so only in answer to a request.
            raise StatefulBot(
                f"bot {self._name!r} is stateful, so it needs whole games in order; it can play in "
                "evaluate and play, but cannot be searched or asked about single positions"
            )
        return fault

    def _request(
        self, games: Games, rows: Array, out: Array, watched: bool = False
    ) -> Fault | None:
        """Ask for these moves together. If `watched`, wait a little for a line too many."""
        requests = write_requests(games, rows, self._options.rules)
        lines, trouble = self._pool.ask(requests, len(rows))
        fault = read_answers(games, rows, lines[: len(rows)], out)
        if len(lines) == len(rows):
            if fault and last_repeat(lines, fault.place) is not None:
                lines += self._pool.stray_lines(_STRAY_SECONDS)
            elif watched and not fault:
                lines += self._pool.stray_lines(_WATCH_SECONDS)
        if len(lines) > len(rows):
            return with_surplus(lines, len(rows), fault)
        if fault and protocol.says_stateful(lines[fault.place]):
            self._stateful = True
        return fault or trouble

    def _charge(self, cause: str) -> None:
        """Raise the fault, unless faults are forfeits."""
        message = f"bot {self._name!r} {cause}"
        if not self._options.forfeit:
            raise BotFault(message)
        if not self._warned:
            self._warned = True
            warnings.warn(f"{message}; this and later faults are forfeits", stacklevel=2)

    @contextlib.contextmanager
    def in_seat(self, seat: int) -> Iterator[Policy]:
        if not self._stateful:
            yield self
            return
        instance = _Instance(self._name, self._command, self._options, self._hosted, seat)
        with contextlib.closing(instance):
            yield instance

    def idle_nanoseconds(self) -> int:
        return self._clock.asking - self._pool.thinking_nanoseconds()

    def close(self) -> None:
        """It also happens when the policy is collected, and when Python exits."""
        self._pool.close()


class _Instance(SubprocessPolicy):
    """A stateful bot in one seat, with a process of its own."""

    def __init__(
        self, name: str, command: Sequence[str], options: BotOptions, hosted: bool, seat: int
    ) -> None:
        super().__init__(name, command, options, hosted)
        self._notices = Notices(seat, options.rules)

    def _tell(self) -> str | None:
        """Send the notices that are waiting. Returns the cause of any fault."""
        notices = self._notices.take()
        if not notices:
            return None
        lines, trouble = self._pool.ask(b"".join(notices), len(notices))
        if len(lines) > len(notices):
            return with_surplus(lines, len(notices), None).cause
        try:
            for line in lines:
                protocol.read_receipt(line)
        except CribbageError as error:
            return str(error)
        return trouble.cause if trouble else None

    def _exchange(self, games: Games, rows: Array, out: Array) -> Fault | None:
        self._notices.follow(games[rows[0]])
        cause = self._tell()
        fault = Fault(0, cause) if cause else self._request(games, rows, out)
        if fault:
            self._notices.drop_game()
        return fault

    def observe(self, g: Record) -> None:
        self._notices.follow(g)
        if g["phase"] != OVER:
            return  # These notices go with its next request, and a fault is charged to that move.
        with self._asking():
            if cause := self._tell():
                self._pool.end_child()
                self._charge(f"{cause} [on being told how its game ended]")
