"""The evaluator that plays each move out, on worlds that fit what its seat knows."""

import dataclasses
from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import crib_sign
from cribbage_agents.engine import rollouts
from cribbage_agents.engine.board_values import SKUNK, SKUNKED, needs
from cribbage_agents.engine.evaluator import (
    Estimate,
    Evaluator,
    Measure,
    MoveValues,
    Position,
    Replies,
)
from cribbage_agents.engine.play import make_moves, self_play
from cribbage_agents.engine.policy import Policy
from cribbage_agents.neural.encodings.replies import REPLIES, read_replies
from cribbage_agents.search.choices import choices
from cribbage_agents.search.intervals import sampled_estimate, widened
from cribbage_agents.search.ranges.determinization import likely_worlds, sampled_range
from cribbage_agents.search.request import Model, Request
from cribbage_agents.search.seen import other_holders, show_chances
from cribbage_env.kernel.actions import split
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.outcome import MATCH, WIN
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.show import MAX_SHOW
from cribbage_env.kernel.state import (
    DISCARD,
    GO_POINT,
    LAST_CARD,
    PLAY,
    PLAYED,
    Array,
    Games,
    is_play_alone,
    side_of,
)

ROLLOUTS = "rollouts"
BOARD_REWARDS = {
    Measure.WIN_CHANCE: WIN,
    Measure.MATCH_POINTS: MATCH,
    Measure.SKUNK_CHANCE: SKUNK,
    Measure.SKUNKED_CHANCE: SKUNKED,
}
_FAR_FROM_HOME = 32  # From here, nobody pegs with an eye on the starter.
_NEAR_HOME = 10  # From here, the play often ends the game.
_MORE_MODELS = "So near the end, other bots are models too, and the intervals span them all."


class _Samples(NamedTuple):
    worlds: Games
    weights: Array  # [world]
    branches: Games  # Each world after each move, played up to the show.
    outcomes: dict[Measure, Array]  # [world, move]


@compiled
def _add_pegging(branches: Games, seat: int, since: int, pegged: Array, conceded: Array) -> None:
    for i in range(len(branches)):
        g = branches[i]
        for event in range(since, g["logged"]):
            kind = g["log_kind"][event]
            if kind == PLAYED or kind == GO_POINT or kind == LAST_CARD:
                ours = side_of(g, g["log_seat"][event]) == side_of(g, seat)
                total = pegged if ours else conceded
                total[i] += g["log_points"][event]


def _later_discards(worlds: Games, policy: Policy) -> Array:
    """What the seats yet to discard will throw. They cannot see this seat's choice."""
    if worlds[0]["phase"] == DISCARD:
        worlds = worlds.copy()
        make_moves(worlds, np.arange(len(worlds)), np.full(len(worlds), split(worlds[0], 0)))
        self_play(worlds, policy, until=PLAY)
    return worlds["discards"]


def _hand_spreads(position: Position, moves: Array) -> Array:
    """[discard, points]: exact, since only the starter is unknown."""
    g = position.game[0]
    if is_play_alone(g):
        return np.tile(np.arange(MAX_SHOW + 1) == 0, (len(moves), 1)).astype(np.float64)
    dealt = int(g["hand"][g["turn"]])
    return np.array([show_chances(position, dealt & ~thrown) for thrown in moves.tolist()])


def _pooled(each: list[_Samples]) -> _Samples:
    """With every policy's samples counting the same."""
    dtype = each[0].worlds.dtype
    return _Samples(
        worlds=np.concatenate([samples.worlds for samples in each], dtype=dtype),
        weights=np.concatenate([samples.weights for samples in each]) / len(each),
        branches=np.concatenate([samples.branches for samples in each], dtype=dtype),
        outcomes={
            measure: np.concatenate([samples.outcomes[measure] for samples in each])
            for measure in each[0].outcomes
        },
    )


def _by_kind(kinds: Array, amounts: Array, count: int) -> Array:
    """[move, kind]: sums of `amounts[world, move]`, by `kinds[world, move]`."""
    amounts = np.broadcast_to(amounts, kinds.shape)
    return np.array([np.bincount(k, a, count) for k, a in zip(kinds.T, amounts.T, strict=True)])


def _replies(position: Position, samples: _Samples) -> Replies:
    by_branch = np.empty(len(samples.branches), np.int64)
    read_replies(samples.branches, np.full(len(by_branch), position.game[0]["logged"]), by_branch)
    replies = by_branch.reshape(len(samples.worlds), -1)
    weights = samples.weights[:, None]
    chances = _by_kind(replies, weights, REPLIES)
    seen = np.where(chances > 0, chances, np.nan)
    means = {
        measure: _by_kind(replies, weights * outcomes, REPLIES) / seen
        for measure, outcomes in samples.outcomes.items()
    }
    return Replies(chances, means)


class Rollouts(Evaluator):
    """The model plays every seat to the end of the deal, and the board table values the scores."""

    def __init__(self, model: Model, request: Request) -> None:
        self._model = model
        self._request = request

    def applies(self, position: Position) -> bool:
        return bool(position.game[0]["phase"] <= PLAY)

    def worlds(
        self, position: Position, policy: Policy, count: int, key: int
    ) -> tuple[Games, Array]:
        """The deals on which the moves are played out, and their weights."""
        return likely_worlds(position, policy, count, key)

    def _policies(self, position: Position) -> list[Policy]:
        """Near home, a play's value turns on the few replies that a bot favours. So ask others."""
        g = position.game[0]
        if g["phase"] == PLAY and min(needs(g)) <= _NEAR_HOME:
            return [self._model.policy, *self._model.alternatives]
        return [self._model.policy]

    def _show(self, position: Position, branches: Games, reward: int, averaged: bool) -> Array:
        seats = np.full(len(branches), position.game[0]["turn"], np.int64)
        board = self._model.board(reward)
        return rollouts.evaluate(branches, seats, reward, board, averaged, position.suitless)

    def _outcomes(self, position: Position, moves: Array, branches: Games) -> dict[Measure, Array]:
        """By branch."""
        g = position.game[0]
        discarding = g["phase"] == DISCARD
        every_starter = bool(discarding and min(needs(g)) > _FAR_FROM_HOME)
        shown = self._show(position, branches, WIN, every_starter)
        pegged = np.zeros(len(branches))
        conceded = np.zeros(len(branches))
        _add_pegging(branches, int(g["turn"]), int(g["logged"]), pegged, conceded)
        outcomes = {
            Measure.WIN_CHANCE: shown[:, rollouts.VALUE],
            Measure.PEGGED: pegged,
            Measure.CONCEDED: conceded,
            Measure.POINTS: pegged - conceded / (g["sides"] - 1),
        }
        if discarding:
            hands = _hand_spreads(position, moves) @ np.arange(MAX_SHOW + 1)
            outcomes[Measure.HAND] = np.resize(hands, len(branches))
            outcomes[Measure.CRIB] = crib_sign(g) * shown[:, rollouts.CRIB]
            outcomes[Measure.POINTS] += outcomes[Measure.HAND] + outcomes[Measure.CRIB]
        for measure, reward in BOARD_REWARDS.items():
            if measure in self._request.measures and measure not in outcomes:
                shown = self._show(position, branches, reward, every_starter)
                outcomes[measure] = shown[:, rollouts.VALUE]
        return outcomes

    def _sample(self, position: Position, moves: Array, policy: Policy) -> _Samples:
        count = self._request.samples
        key = derive(self._request.key, count)  # So that asking for more gives fresh deals.
        worlds, weights = self.worlds(position, policy, count, key)
        branches = worlds.repeat(len(moves))
        discards = _later_discards(worlds, policy).repeat(len(moves), axis=0)
        seating = np.zeros((len(branches), position.game[0]["players"]), np.int64)
        rollouts.roll_out(branches, np.tile(moves, len(worlds)), discards, seating, [policy])
        outcomes = {
            measure: by_branch.reshape(len(worlds), len(moves))
            for measure, by_branch in self._outcomes(position, moves, branches).items()
            if measure in self._request.measures
        }
        return _Samples(worlds, weights, branches, outcomes)

    def _spreads(self, position: Position, moves: Array, samples: _Samples) -> dict[Measure, Array]:
        cribs = self._show(position, samples.branches, WIN, False)[:, rollouts.CRIB]
        cribs = cribs.astype(np.int64).reshape(-1, len(moves))
        return {
            Measure.HAND: _hand_spreads(position, moves),
            Measure.CRIB: _by_kind(cribs, samples.weights[:, None], MAX_SHOW + 1),
        }

    def evaluate(self, position: Position) -> MoveValues:
        moves = choices(position) if self._request.moves is None else self._request.moves
        each = [self._sample(position, moves, policy) for policy in self._policies(position)]
        samples = _pooled(each) if len(each) > 1 else each[0]
        estimates: dict[Measure, Estimate] = {}
        for measure, outcomes in samples.outcomes.items():
            by_policy = np.array([one.weights @ one.outcomes[measure] for one in each])
            estimates[measure] = widened(sampled_estimate(samples.weights, outcomes), by_policy)
        note = _MORE_MODELS if len(each) > 1 else ""
        values = MoveValues(ROLLOUTS, moves, estimates, sampled=True, note=note)
        if not self._request.explain:
            return values
        if position.game[0]["phase"] == DISCARD:
            return dataclasses.replace(values, spreads=self._spreads(position, moves, samples))
        ranges = {
            seat: sampled_range(position, samples.worlds, samples.weights, seat)
            for seat in other_holders(position)
        }
        return dataclasses.replace(values, ranges=ranges, replies=_replies(position, samples))
