"""A bot that is another program. Its requests are sent several at a time, ahead of the answers."""

import contextlib
import dataclasses
import threading
import time
import warnings
from collections.abc import Iterator, Sequence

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
        self._name, self._command, self._options, self._hosted = name, command, options, hosted
        self._pool = ChildPool(command, options.time_limit, options.stop, hosted)
        self._clock, self._warned = _Clock(), False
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
        probabilities, done = no_probabilities(games, rows), 0
        with self._asking():
            while done < len(rows):
                part = slice(done, done + self._ahead)
                done += self._ask(games, rows[part], probabilities[part])
        return probabilities

    def _ask(self, games: Games, rows: Array, out: Array) -> int:
        """Fill in `out`, up to a fault. Returns how many of the rows are dealt with."""
        began = time.monotonic()
        if (fault := self._exchange(games, rows, out)) is None:
            self._pace(len(rows), time.monotonic() - began)
            return len(rows)
        self._pool.end_child()
        if len(rows) > 1 and not self._takes_several:
            # It may be taking each read for one request. If it is truly at fault, it fails again.
            out[:], self._ahead, self._most_ahead = 0, 1, 1
            cause = "failed when it was sent two requests at once, so it now gets one at a time"
            warnings.warn(f"bot {self._name!r} {cause}", stacklevel=2)
            return 0
        out[fault.place :], g = 0, games[rows[fault.place]]
        view = view_of(g, int(g["turn"]), self._options.rules)
        self._charge(f"{fault.cause} [{describe_position(g, view)}]")
        return fault.place + 1

    def _pace(self, answered: int, seconds: float) -> None:
        """Send twice as many next time, unless the answers took a good part of the time limit."""
        self._takes_several |= answered > 1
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

    def _request(self, games: Games, rows: Array, out: Array) -> Fault | None:
        lines, trouble = self._pool.ask(write_requests(games, rows, self._options.rules), len(rows))
        fault = read_answers(games, rows, lines[: len(rows)], out)
        if fault and len(lines) == len(rows) and last_repeat(lines, fault.place) is not None:
            lines += self._pool.stragglers()
        if len(lines) > len(rows):
            return with_surplus(lines, len(rows), fault)
        if fault and (protocol.read_object(lines[fault.place]) or {}).get("stateful") is True:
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
        if not (notices := self._notices.take()):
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
