"""The bots at the learner's table."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from cribbage_agents.bots.outside import Terms
from cribbage_agents.bots.player import NOT_COMPILED, Player
from cribbage_agents.bots.specs import Spec, load_player, spec_text
from cribbage_agents.gym import loops
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.state import DISCARD, PLAY, SHOW, Array, Games
from cribbage_env.rules import Rules

_PHASES = (DISCARD, PLAY, SHOW)  # The show has turns only under muggins.


def _one_a_seat(opponents: Spec | Sequence[Spec], seats: int) -> list[Spec]:
    if isinstance(opponents, str | os.PathLike):
        return [opponents] * seats
    if not isinstance(opponents, Sequence) or len(opponents) != seats:
        raise CribbageError(
            f"opponents must be a bot's name, or a list of {seats} with one for each other seat, "
            f"not {quoted(opponents)}"
        )
    return list(opponents)


class Company:
    """The bots in the other seats, and the one that discards for every seat, if there is one."""

    def __init__(
        self, rules: Rules, opponents: Spec | Sequence[Spec], discarder: Spec | None, pegging: bool
    ) -> None:
        if discarder is not None and not pegging:
            raise CribbageError("a discarder is only for the pegging task")
        self._arguments = (rules, opponents, discarder, pegging)
        self._bots: list[Player] = []
        bots = np.full((len(_PHASES), rules.players), loops.LEARNER)
        with contextlib.ExitStack() as stack:
            stack.callback(self.close)
            for seat, spec in enumerate(_one_a_seat(opponents, rules.players - 1), 1):
                bots[:, seat] = self._seat(spec, Terms(rules, discards=not pegging))
            if discarder is not None:
                bots[DISCARD] = self._seat(discarder, Terms(rules))
            stack.pop_all()
        baselines = np.full_like(bots, NOT_COMPILED)
        for number, bot in enumerate(self._bots):
            for phase in _PHASES:
                baselines[phase, bots[phase] == number] = bot.baselines[min(phase, PLAY)]
        self._seating = loops.Seating(bots, baselines)

    def _seat(self, spec: Spec, terms: Terms) -> int:
        self._bots.append(load_player(spec_text(spec), terms))
        return len(self._bots) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        # A bot may be a process, which cannot be copied, so a copy seats its own.
        return type(self), self._arguments

    def play(self, games: Games, rows: Array, skip_forced: bool, last_deals: Games) -> None:
        """Move in these games until each is over or waits for the learner."""
        rows, asked = rows.copy(), np.empty_like(rows)
        while waiting := loops.advance(games, rows, self._seating, skip_forced, last_deals, asked):
            rows, asked = rows[:waiting], asked[:waiting]
            phases = games["phase"][rows]
            for number, phase in sorted({*zip(asked.tolist(), phases.tolist(), strict=True)}):
                own = rows[(asked == number) & (phases == phase)]
                decide = self._bots[number].claim if phase == SHOW else self._bots[number].decide
                loops.make_moves(games, own, decide(games, own))

    def close(self) -> None:
        for bot in self._bots:
            bot.close()
