"""The bots at the learner's table."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.bots.specs import Spec
from cribbage_agents.engine.play import CALLER, play
from cribbage_agents.engine.policy import Composite, Policy
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.state import OVER, Array, Games
from cribbage_env.rules import Rules


class _Learner(Policy):
    """Holds the learner's seat: games stop at its turn, for the next `step`."""

    baselines = (CALLER,) * 3

    def probabilities(self, games: Games, rows: Array) -> Array:
        raise AssertionError("the learner moves by step()")


def _one_a_seat(opponents: Spec | Sequence[Spec], seats: int) -> list[Spec]:
    if isinstance(opponents, str) or not isinstance(opponents, Sequence):
        return [opponents] * seats
    if len(opponents) != seats:
        raise CribbageError(
            f"opponents must be a bot, or a list of {seats} with one for each other seat, "
            f"not {quoted(opponents)}"
        )
    return list(opponents)


class Opponents:
    """The bots in the other seats, and the one that discards for every seat, if there is one."""

    def __init__(
        self,
        size: int,
        rules: Rules,
        opponents: Spec | Sequence[Spec],
        discarder: Spec | None,
        pegging: bool,
    ) -> None:
        self._arguments = (size, rules, opponents, discarder, pegging)
        self._policies: list[Policy] = [_Learner()]
        with contextlib.ExitStack() as stack:
            stack.callback(self.close)
            for spec in _one_a_seat(opponents, rules.players - 1):
                self._policies.append(load_policy(spec, BotOptions(rules, discards=not pegging)))
            if discarder is not None:
                discard = load_policy(discarder, BotOptions(rules))
                self._policies = [Composite(discard, policy) for policy in self._policies]
            stack.pop_all()
        self._seating = np.tile(np.arange(rules.players), (size, 1))

    def __reduce__(self) -> tuple[Any, ...]:
        # A bot may be a process, which cannot be copied, so a copy seats its own.
        return type(self), self._arguments

    def play(self, games: Games, rows: Array, skip_forced: bool, last_deals: Games) -> None:
        """Move in these games until each is over or waits for the learner."""
        play(games, self._seating, self._policies, OVER, rows, skip_forced, last_deals)

    def close(self) -> None:
        for policy in self._policies:
            policy.close()
