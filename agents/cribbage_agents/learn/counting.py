"""How much play a learner has used, in deals and in decisions.

A decision is a discard, or a play with more than one legal card, by any seat. A deal counts when
its first decision is made. A rollout adds decisions and no deal.
"""

import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cribbage_agents.engine.policy import Policy
from cribbage_env.batch import BatchEnv, positions_of
from cribbage_env.kernel.batch import Step
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import only, playable, rank_of, value_of
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DISCARDED, PLAY, PLAYED, RESET, Array, Games
from cribbage_env.kernel.turns import is_forced

_ADDING = threading.Lock()  # Not a counter's own, so that a user can pickle an environment.


class PlayCounter:
    """Any thread may add to it."""

    def __init__(self) -> None:
        self._deals = 0
        self._decisions = 0

    def __deepcopy__(self, memo: object) -> "PlayCounter":
        """What is played in a copy of an environment counts too."""
        return self

    def add(self, deals: int, decisions: int) -> None:
        with _ADDING:
            self._deals += deals
            self._decisions += decisions

    def take(self) -> dict[str, float]:
        """The counts since they were last taken."""
        with _ADDING:
            counts: dict[str, float] = {"deals": self._deals, "decisions": self._decisions}
            self._deals = 0
            self._decisions = 0
        return counts


@compiled
def _count_turns(games: Games, rows: Array) -> tuple[int, int]:
    """The deals and the decisions that one move in each of these games adds."""
    deals = 0
    decisions = 0
    for row in rows:
        g = games[row]
        if g["phase"] > PLAY or is_forced(g):
            continue
        decisions += 1
        is_first = g["played"] == 0 if g["blind_discards"] else g["logged"] == 0
        if is_first:
            deals += 1
    return deals, decisions


@compiled
def decisions_made(games: Games) -> int:
    """How many there have been so far, in the deals that these games are in."""
    decisions = 0
    for i in range(len(games)):
        g = games[i]
        played = 0
        count = 0
        for event in range(g["logged"]):
            kind = g["log_kind"][event]
            if kind == DISCARDED and not g["blind_discards"]:
                decisions += 1
            elif kind == RESET:
                count = 0
            elif kind == PLAYED:
                held = g["kept"][g["log_seat"][event]] & ~played
                if size(held & playable(count)) > 1:
                    decisions += 1
                card = int(g["log_card"][event])
                played |= only(card)
                count += value_of(rank_of(card))
    return decisions


class CountingEnv(BatchEnv):
    def __init__(self, counter: PlayCounter, games: int, **options: Any) -> None:
        super().__init__(games, **options)
        self._counter = counter
        self._every_row = np.arange(len(self))

    def step(self, actions: ArrayLike) -> Step:
        deals, decisions = _count_turns(positions_of(self), self._every_row)
        step = super().step(actions)
        self._counter.add(deals, decisions)  # Only now, since an illegal action moves no game.
        return step


class CountingPolicy(Policy):
    """An agent that has every seat, in games that are out of the learner's sight."""

    def __init__(self, counter: PlayCounter, agent: Policy) -> None:
        self._counter = counter
        self._agent = agent

    def probabilities(self, games: Games, rows: Array) -> Array:
        self._counter.add(*_count_turns(games, rows))
        return self._agent.probabilities(games, rows)
