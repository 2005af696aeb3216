"""A user's object with `probabilities(observation, action_mask)`, asked in this process."""

import contextlib
import math
import sys
import threading
import time
import warnings
from typing import Any, Protocol, Self

import numpy as np

from cribbage_agents.bots.calling import interruptibly, one_at_a_time
from cribbage_agents.bots.probabilities import normalised
from cribbage_agents.bots.process.subprocess_policy import BotFault, BotOptions, describe_position
from cribbage_agents.engine.policy import Policy, write_masks
from cribbage_agents.neural.encodings.observation import write_observations
from cribbage_agents.util import imports, plugins, signals
from cribbage_env import spaces
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.state import Array, Games, Record
from cribbage_env.view import view_of

MOST_ROWS = 4096  # In one call, which bounds the memory that a network needs.


class Batched(Protocol):
    def probabilities(self, observation: Any, action_mask: Any, /) -> Any: ...


class _Waited(threading.local):
    nanoseconds = 0


def _prints_to_stderr() -> contextlib.AbstractContextManager[object]:
    return contextlib.redirect_stdout(sys.stderr)


def _as_array(answer: Any, shape: tuple[int, ...]) -> Array:
    if hasattr(answer, "detach"):  # A torch tensor, which may have a gradient or be on a GPU.
        answer = answer.detach().float().cpu().numpy()
    try:
        weights = np.asarray(answer)
    except (TypeError, ValueError, RuntimeError):
        weights = np.array(None)
    if weights.dtype.kind not in "biuf":
        raise CribbageError(f"answered {quoted(answer)}, which is not an array of numbers")
    if weights.shape != shape:
        raise CribbageError(f"gave probabilities of shape {weights.shape}, not {shape}")
    return weights


class BatchedPolicy(Policy):
    def __init__(self, name: str, bot: Batched, options: BotOptions, quiet: bool = False) -> None:
        """With `quiet`, what it prints goes to standard error, and so cannot spoil a result."""
        self._name = name
        self._bot = bot
        self._options = options
        self._quiet = quiet
        self._imports = imports.of(bot)
        self._observation_size, self._actions = spaces.sizes(options.rules)
        self._waited = _Waited()
        self._warned = False
        self._closed = False
        self._stuck = False

    @classmethod
    def load(cls, spec: str, options: BotOptions) -> Self:
        try:
            with signals.stopping_at_once(), one_at_a_time(), _prints_to_stderr():
                bot = plugins.load(spec)()
        except (Exception, SystemExit) as error:
            raise CribbageError(f"bot {spec!r} failed: {plugins.describe(error)}") from error
        return cls(spec, bot, options, quiet=True)

    def _is_unwanted(self) -> bool:
        return self._closed or self._options.stop.is_set() or signals.STOP_REQUESTED.is_set()

    def _answer(self, observations: Array, masks: Array) -> Array:
        shape = masks.shape
        try:
            answer = self._bot.probabilities(observations, masks)
        except (Exception, SystemExit) as error:
            raise CribbageError(f"failed: {plugins.describe(error)}") from error
        return _as_array(answer, shape).copy()  # Its next answer may reuse the array.

    def _call(self, observations: Array, masks: Array) -> Array:
        began = time.perf_counter_ns()
        output = _prints_to_stderr() if self._quiet else contextlib.nullcontext()
        with one_at_a_time(), self._imports.in_use(), output:
            self._waited.nanoseconds += time.perf_counter_ns() - began
            if self._stuck:  # It may still be in that call, and is never in two at once.
                raise signals.Stopped
            try:
                return interruptibly(lambda: self._answer(observations, masks), self._is_unwanted)
            except signals.Stopped:
                self._stuck = True
                raise

    def _fault(self, cause: object, g: Record | None = None) -> None:
        """Raise it, unless faults are forfeits."""
        if self._warned:
            return
        message = f"bot {self._name!r} {cause}"
        if g is not None:
            message += f" [{describe_position(g, view_of(g, int(g['turn']), self._options.rules))}]"
        if not self._options.forfeit:
            raise BotFault(message) from getattr(cause, "__cause__", None)
        self._warned = True
        warnings.warn(f"{message}; this and later faults are forfeits", stacklevel=2)

    def _ask(self, games: Games, rows: Array) -> Array:
        observations = np.empty((len(rows), self._observation_size), np.uint8)
        masks = np.empty((len(rows), self._actions), np.int8)
        write_observations(games, rows, observations)
        write_masks(games, rows, masks)
        legal = masks.astype(bool)  # A copy, since the bot may write on what it is given.
        try:
            probabilities, faults = normalised(self._call(observations, masks), legal)
        except CribbageError as error:
            self._fault(error)
            if len(rows) == 1:
                return np.zeros(legal.shape, np.float32)
            # Only the games that it fails on are forfeited, whichever others shared their batch.
            return np.concatenate([self._ask(games, half) for half in np.array_split(rows, 2)])
        for row, cause in faults.items():
            self._fault(cause, games[rows[row]])
        return probabilities

    def probabilities(self, games: Games, rows: Array) -> Array:
        if len(rows) <= MOST_ROWS:
            return self._ask(games, rows)
        parts = np.array_split(rows, math.ceil(len(rows) / MOST_ROWS))
        return np.concatenate([self._ask(games, part) for part in parts])

    def idle_nanoseconds(self) -> int:
        return self._waited.nanoseconds

    def close(self) -> None:
        self._closed = True
