"""`Policy`, the one interface through which everything here sees every kind of bot.

A policy speaks in the environments' actions. The kernel takes moves: a set of cards, or under
muggins the points claimed. `sample` turns the first into the second, and `one_hot` turns them back.
"""

import abc
import contextlib
from collections.abc import Iterator

import numpy as np

from cribbage_agents.baselines.choose import BASELINES, RANDOM, baseline_moves
from cribbage_env.kernel.actions import (
    ILLEGAL,
    action_choice,
    action_count,
    action_of,
    decision_noise,
    write_mask,
)
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.rng import draw
from cribbage_env.kernel.state import DISCARD, PLAY, SHOW, Array, Games, Record

NOT_COMPILED = -1
FORFEIT = ILLEGAL  # The move of a policy that gives no action any probability.


class Policy(abc.ABC):
    baselines: tuple[int, ...] = (NOT_COMPILED,) * 3
    """For the discard, the play and the claims: a baseline that compiled loops call instead."""
    slow: bool = False
    """It takes far longer over a move than a network does, so it is given fewer games at once."""

    @abc.abstractmethod
    def probabilities(self, games: Games, rows: Array) -> Array:
        """float32 [row, action], for the seat in turn in each of `games[rows]`.

        Those games are all in one phase, and are left as they are. Only legal actions have any
        probability. A row adds up to 1, or to 0 if the seat forfeits.
        """

    def act(self, games: Games, rows: Array) -> Array:
        """A move for each row."""
        return sample(games, rows, self.probabilities(games, rows))

    @contextlib.contextmanager
    def in_seat(self, seat: int) -> Iterator["Policy"]:
        """What plays this seat of one game after another: itself, unless it is a stateful bot."""
        yield self

    def observe(self, g: Record) -> None:  # noqa: B027
        """Show a stateful bot's instance, from `in_seat`, each deal of its game as it ends."""

    def idle_nanoseconds(self) -> int:
        """How much of this thread's time in `probabilities` was not the bot's own thinking."""
        return 0

    def close(self) -> None:  # noqa: B027
        """Release whatever it has started."""


def phase_of(games: Games, rows: Array) -> int:
    return int(games[rows[0]]["phase"])


def no_probabilities(games: Games, rows: Array) -> Array:
    """Zeros, in the shape that `Policy.probabilities` returns."""
    g = games[0]
    return np.zeros((len(rows), action_count(int(g["players"]), bool(g["muggins"]))), np.float32)


@compiled
def _sample(games: Games, rows: Array, probabilities: Array, moves: Array) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        moves[i] = action_choice(g, draw(decision_noise(g), probabilities[i]))


def sample(games: Games, rows: Array, probabilities: Array) -> Array:
    """A move for each row. The draw depends on the seed, the game and the decision alone."""
    _sample(games, rows, probabilities, moves := np.empty(len(rows), np.int64))
    return moves


@compiled
def _mark(games: Games, rows: Array, moves: Array, probabilities: Array) -> None:
    for i in range(len(rows)):
        if moves[i] != FORFEIT:
            probabilities[i, action_of(games[rows[i]], moves[i])] = 1


def one_hot(games: Games, rows: Array, moves: Array) -> Array:
    """The probabilities of a policy that is sure to make these moves."""
    _mark(games, rows, moves, probabilities := no_probabilities(games, rows))
    return probabilities


@compiled
def write_masks(games: Games, rows: Array, masks: Array) -> None:
    for i in range(len(rows)):
        write_mask(games[rows[i]], games[rows[i]]["turn"], masks[i])


class Baseline(Policy):
    def __init__(self, name: str) -> None:
        self.baselines = (BASELINES.index(name),) * 3

    def probabilities(self, games: Games, rows: Array) -> Array:
        if self.baselines[0] != RANDOM or phase_of(games, rows) == SHOW:
            return one_hot(games, rows, self.act(games, rows))
        write_masks(games, rows, masks := no_probabilities(games, rows))
        return masks / masks.sum(axis=1, keepdims=True)

    def act(self, games: Games, rows: Array) -> Array:
        baseline_moves(self.baselines[0], games, rows, moves := np.empty(len(rows), np.int64))
        return moves


def correct_claims(games: Games, rows: Array) -> Array:
    """The probabilities of a policy that claims what its cards are worth, as baselines do."""
    return Baseline("greedy").probabilities(games, rows)


class Composite(Policy):
    """One bot's discards and another's pegging and claims."""

    def __init__(self, discard: Policy, pegging: Policy) -> None:
        self._discard, self._pegging = discard, pegging
        self.baselines = (discard.baselines[DISCARD], *pegging.baselines[PLAY:])
        self.slow = discard.slow or pegging.slow

    def part(self, phase: int) -> Policy:
        return self._discard if phase == DISCARD else self._pegging

    def probabilities(self, games: Games, rows: Array) -> Array:
        return self.part(phase_of(games, rows)).probabilities(games, rows)

    @contextlib.contextmanager
    def in_seat(self, seat: int) -> Iterator[Policy]:
        with self._discard.in_seat(seat) as discard, self._pegging.in_seat(seat) as pegging:
            same = discard is self._discard and pegging is self._pegging
            yield self if same else Composite(discard, pegging)

    def observe(self, g: Record) -> None:
        self._discard.observe(g)
        self._pegging.observe(g)

    def idle_nanoseconds(self) -> int:
        return self._discard.idle_nanoseconds() + self._pegging.idle_nanoseconds()

    def close(self) -> None:
        self._discard.close()
        self._pegging.close()
