"""`--aivat`: rating a bot by what its decisions gain over those of its opponent, the reference.

In a set the bot takes each seat once, and the reference against itself wins exactly one of those
two games on average. So the bot's win rate is a half, plus the mean of its `PARTS`.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent import champions
from cribbage_agents.agent.policy import Agent
from cribbage_agents.arena.lineup import Lineup
from cribbage_agents.arena.plan import Plan
from cribbage_agents.bots.loading import weights_named
from cribbage_agents.engine import rollouts
from cribbage_agents.engine.play import make_moves, play
from cribbage_agents.engine.policy import FORFEIT, Policy
from cribbage_agents.search.advantage import advantage, extra_deals, table_errors
from cribbage_agents.search.request import Model
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.cards import KEPT, only
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import (
    DEAL_OVER,
    DISCARD,
    DISCARDED,
    GAME,
    NOBODY,
    PLAYED,
    SHOW,
    Array,
    Games,
    Record,
)
from cribbage_env.kernel.turns import is_forced
from cribbage_env.rules import CLAIM_RULES, Rules
from cribbage_env.view import read_log

DISCARDS = "aivat_discards"
PLAYS = "aivat_plays"
CLAIMS = "aivat_claims"
CORRECTION = "aivat_correction"
PARTS = (DISCARDS, PLAYS, CLAIMS, CORRECTION)
_ONLY_ROW = np.arange(1)


class Reference(NamedTuple):
    bot: int  # Which of the match's two.
    model: Model
    corrected: bool
    """Whether its table's error is measured in the match. A champion's is known to be small."""


class _Unfit(Exception):
    """Why a bot cannot be the reference."""


def _model(name: str, policy: Policy, rules: Rules) -> Model:
    if not isinstance(policy, Agent):
        raise _Unfit("is not a trained agent of ours")
    weights = weights_named(name, rules)
    board = weights.board()
    if board is None:
        raise _Unfit("has no board table")
    if (weights.task, weights.reward) != ("game", "win"):
        raise _Unfit("was not trained to win whole games, so its table holds no chances of winning")
    others = [
        f"{rule}={value}"
        for rule, value in dataclasses.asdict(weights.rules).items()
        if value != getattr(rules, rule) and rule not in (*CLAIM_RULES, "match_points")
    ]
    if others:
        raise _Unfit(f"has a board table for other rules ({', '.join(others)})")
    return Model(rules, policy, board=lambda _: board, is_opponent=True)


def find_reference(plan: Plan, policies: Sequence[Policy]) -> Reference:
    """The last bot named that can be one."""
    reasons = []
    for bot in reversed(range(len(plan.bots))):
        name = plan.bots[bot].strip()
        try:
            model = _model(name, policies[bot], plan.rules)
        except _Unfit as reason:
            reasons.append(f"{quoted(name)} {reason}")
        else:
            return Reference(bot, model, corrected=name.lower() not in champions.NAMES)
    raise CribbageError(
        "AIVAT needs one of our agents with a board table, such as champion, to price the other "
        f"bot's moves: {', and '.join(reasons)}"
    )


def _moves_made(g: Record) -> list[int]:
    """The discards and plays of a deal that has ended, in order."""
    moves = []
    for kind, seat, card, _ in read_log(g):
        if kind == DISCARDED:
            moves.append(int(g["discards"][seat]))
        elif kind == PLAYED:
            moves.append(only(card))
    in_the_show = int(g["played"]).bit_count() == 2 * KEPT
    if g["forfeit"] != NOBODY and not in_the_show:
        moves.append(FORFEIT)
    return moves


class Ledger:
    """The `PARTS` of each game in a block. `numbers` says which game each record is."""

    def __init__(self, reference: Reference, lineup: Lineup, games: int) -> None:
        self._reference = reference
        self._model = reference.model
        self._lineup = lineup
        self._parts = {part: np.zeros(games) for part in PARTS}
        if not self._model.rules.muggins:
            del self._parts[CLAIMS]
        if not reference.corrected:
            del self._parts[CORRECTION]
        self.rated = 1 - reference.bot  # The match's other bot.
        # The rated bot's. In a set, the match's first bot takes seat 0 and then seat 1.
        self._seats = (np.arange(games) + self.rated) % 2
        self.forfeits = 0  # The rated bot's, in extra deals.

    def add_deal(self, dealt: Games, ended: Games, numbers: Array) -> None:
        """Price a deal of each game, given as it was dealt and as it ended."""
        if self._reference.corrected:
            for set_number in np.unique(numbers // 2):
                rows = np.flatnonzero(numbers // 2 == set_number)
                self._correct(dealt[rows], numbers[rows])
        if not self._lineup.instances:  # A stateful bot plays only the games themselves.
            dealt, ended, numbers = self._with_extra_deals(dealt, ended, numbers)
        deals_of_game = np.bincount(numbers)
        for row, number in enumerate(numbers):
            self._price_moves(dealt[[row]], ended[[row]], number, 1 / deals_of_game[number])

    def _with_extra_deals(
        self, dealt: Games, ended: Games, numbers: Array
    ) -> tuple[Games, Games, Array]:
        seats = self._seats[numbers]
        by_game = [extra_deals(self._model, g, seat) for g, seat in zip(dealt, seats, strict=True)]
        extra = np.concatenate(by_game, dtype=GAME)
        extra_numbers = numbers.repeat([len(deals) for deals in by_game])
        played = extra.copy()
        play(played, self._lineup.seatings[extra_numbers % 2], self._lineup.policies, DEAL_OVER)
        self.forfeits += int(np.count_nonzero(played["forfeit"] != NOBODY))
        return (
            np.concatenate([dealt, extra], dtype=GAME),
            np.concatenate([ended, played], dtype=GAME),
            np.concatenate([numbers, extra_numbers]),
        )

    def _price_moves(self, game: Games, ended: Games, number: int, share: float) -> None:
        """Play the deal again from its start, and add a share of each of the rated bot's gains."""
        dealt = game.copy()[0]
        g = game[0]
        seat = self._seats[number]
        for move in _moves_made(ended[0]):
            if g["turn"] == seat and not is_forced(g):
                part = DISCARDS if g["phase"] == DISCARD else PLAYS
                gain = advantage(self._model, dealt, game, move, effort=share)
                self._parts[part][number] += share * gain
            make_moves(game, _ONLY_ROW, np.array([move]))
        if g["phase"] == SHOW and g["muggins"]:  # The reference would have claimed correctly.
            gain = self._value(ended, seat) - self._value(game, seat)
            self._parts[CLAIMS][number] += share * gain

    def _value(self, game: Games, seat: int) -> float:
        """Once any show that is still to come has been counted."""
        found = rollouts.evaluate(game, np.array([seat]), WIN, self._model.board(WIN), False)
        return float(found[0, rollouts.VALUE])

    def _correct(self, games: Games, numbers: Array) -> None:
        """Add the board table's error at the scores of one set's games."""
        if len(games) == 2 and np.array_equal(*games["scores"]):
            return  # One seat's error is the other's, with the opposite sign.
        self._parts[CORRECTION][numbers] += table_errors(self._model, games, self._seats[numbers])

    def gains(self) -> dict[str, Array]:
        """By part and set: the wins that the match's first bot gains in the set's two games."""
        sign = 1 if self.rated == 0 else -1
        return {part: sign * own.reshape(-1, 2).sum(axis=1) for part, own in self._parts.items()}
