"""The rollout learner's data: play a deal, then go back and roll out each decision's other moves.

Every move is rolled out on the deal's own hidden cards, so that the luck they share cancels.
A rollout stops at the deal's end and, unless the reward is points, bootstraps from the board table.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent.policy import Agent
from cribbage_agents.engine.board_values import (
    BoardValues,
    before_deal,
    deal_points,
)
from cribbage_agents.engine.play import play
from cribbage_agents.engine.policy import Policy, phase_of
from cribbage_agents.engine.rollouts import VALUE, evaluate, roll_out
from cribbage_agents.learn.counting import PlayCounter, decisions_made
from cribbage_agents.neural.encodings.replies import read_replies
from cribbage_env.kernel.cards import only
from cribbage_env.kernel.deal import next_deal, start
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.outcome import POINTS
from cribbage_env.kernel.rng import below, derive, uniform
from cribbage_env.kernel.state import (
    DISCARD,
    OVER,
    SHOW,
    Array,
    Games,
)
from cribbage_env.kernel.turns import show

_ENDGAME = 30  # A game that starts in the endgame gives each side up to so many points to go.
_DECIDED = 0.03  # Where a point is worth much less than this, the game is all but over.
# In a last deal the show makes a play's outcome all or nothing. That noise would drown the rest.
_LAST_DEAL = 20  # Points to go.
_LAST_DEAL_WEIGHT = 0.4


class TrainingBatch(NamedTuple):
    """Decisions, with what the network should say of each move that was tried."""

    context: Array
    moves: Array
    target: Array  # [decision, move]: Q(move) - Q(first move) - prior(move), in points.
    reply: Array  # [decision, move]: in the play, the reply that its rollout met.
    tried: Array  # [decision, move]: False for padding.
    weight: Array  # [decision]: in the squared error. Near 0 where the game is all but decided.
    taught: Array  # Like `target`, from the teacher's values, if there is a teacher.


class PlayedDeal(NamedTuple):
    """What one deal of each of a shard's games gives."""

    batches: dict[int, TrainingBatch]  # By phase.
    points: Array  # Each deal's, for the board table.


class _Decisions(NamedTuple):
    """Decisions that were met in play: the games' rows, the positions, and their `Features`."""

    rows: Array
    positions: Games
    context: Array
    moves: Array
    prior: Array
    cards: Array


@compiled
def _read_slopes(games: Games, board: BoardValues, slopes: Array) -> None:
    for i in range(len(games)):
        for side in range(games[i]["sides"]):
            slopes[i, side] = before_deal(board.slope, games[i], side)


@compiled
def _reuse_played(
    branches: Games, moves: Array, games: Games, rows: Array, explored: Array
) -> None:
    """The move that was made has been played out already, unless exploration changed the play."""
    for i in range(len(branches)):
        g = games[rows[i]]
        branch = branches[i]
        if branch["phase"] == DISCARD:
            made = g["discards"][branch["turn"]]
        else:
            made = only(g["log_card"][branch["logged"]])
        if made == moves[i] and not explored[rows[i]]:
            branches[i] = g


@compiled
def _deal_again(games: Games, blank: Games, endgame_share: float) -> None:
    for i in range(len(games)):
        g = games[i]
        if g["phase"] == SHOW:
            show(g)
        if g["phase"] == OVER:
            seed = g["key"]
            games[i] = blank[0]
            if uniform(derive(seed, -1)) < endgame_share:
                for side in range(g["sides"]):
                    need = 1 + below(derive(seed, -4 - side), _ENDGAME)
                    g["scores"][side] = max(g["target"] - need, 0)
            start(g, seed, 0)
        else:
            next_deal(g)


@dataclasses.dataclass(frozen=True)
class SelfPlay:
    """Turns one deal of each game into training batches. The last five fields are `Settings`."""

    policy: Agent
    opponent: Policy | None
    teacher: Agent | None
    blank: Games
    reward: int
    board: BoardValues
    played: PlayCounter
    discards_tried: int
    discard_share: float
    first_card_share: float
    explore: float
    endgame_share: float

    def play_deal(self, games: Games, random: np.random.Generator) -> PlayedDeal:
        """Play each game on by one deal."""
        recorder = _RecordingPolicy(self, len(games), random)
        policies = [policy for policy in (self.policy, self.opponent) if policy is not None]
        sides = games[0]["sides"]
        seating = np.full((len(games), games[0]["players"]), len(policies) - 1)
        seating[:, ::sides] = 0  # The first dealer is random, so one side will do for the learner.
        slopes = np.ones((len(games), sides))
        if self.reward != POINTS:
            _read_slopes(games, self.board, slopes)
        play(games, seating, [recorder, *policies[1:]], until=SHOW)
        self.played.add(len(games), decisions_made(games))
        batches = {
            phase: self._make_targets(recorder, phase, games, seating, policies, slopes)
            for phase in recorder.recorded
        }
        points = deal_points(games)
        _deal_again(games, self.blank, self.endgame_share)
        return PlayedDeal(batches, points)

    def _make_targets(
        self,
        recorder: "_RecordingPolicy",
        phase: int,
        games: Games,
        seating: Array,
        policies: list[Policy],
        slopes: Array,
    ) -> TrainingBatch:
        met = recorder.decisions(phase)
        decision, move = np.nonzero(met.cards)
        branches = met.positions.take(decision)  # One for each move that is tried.
        rows = met.rows[decision]
        seats = branches["turn"].astype(np.int64)
        moves = met.cards[decision, move]
        _reuse_played(branches, moves, games, rows, recorder.explored)
        made_before = decisions_made(branches)
        roll_out(branches, moves, games["discards"][rows], seating[rows], policies)
        self.played.add(0, decisions_made(branches) - made_before)
        outcomes = evaluate(
            branches, seats, self.reward, self.board, every_starter=phase == DISCARD
        )
        value = np.zeros(met.cards.shape)
        value[decision, move] = outcomes[:, VALUE]

        replies = np.empty_like(move)
        read_replies(branches, met.positions["logged"][decision], replies)
        reply = np.zeros_like(met.cards)
        reply[decision, move] = replies

        # Dividing by the worth of a point makes positions all over the board weigh alike.
        slope = slopes[met.rows, met.positions["turn"] % slopes.shape[1]]
        advantage = (value - value[:, :1]) / (slope[:, None] + 1e-6)
        weight = np.square(slope / (slope + _DECIDED))
        if phase != DISCARD and self.reward != POINTS:
            to_go = met.positions["target"] - met.positions["scores"].max(axis=1)
            weight[to_go <= _LAST_DEAL] *= _LAST_DEAL_WEIGHT
        return TrainingBatch(
            context=met.context,
            moves=met.moves,
            target=(advantage - met.prior).astype(np.float32),
            reply=reply,
            tried=met.cards != 0,
            weight=weight.astype(np.float32),
            taught=self._taught(met),
        )

    def _taught(self, met: _Decisions) -> Array:
        if self.teacher is None or not len(met.rows):
            return np.zeros_like(met.prior)
        features, values = self.teacher.features_and_values(met.positions, np.arange(len(met.rows)))
        same_move = met.cards[:, :, None] == features.cards[:, None]
        values = np.take_along_axis(values, same_move.argmax(axis=2), axis=1)
        return np.where(met.cards != 0, values - met.prior, 0).astype(np.float32)


class _RecordingPolicy(Policy):
    """Plays as the agent does, with some exploration, and records the moves to roll out."""

    def __init__(self, self_play: SelfPlay, games: int, random: np.random.Generator) -> None:
        self._self_play = self_play
        self._random = random
        self.recorded: dict[int, list[_Decisions]] = {}  # By phase.
        self.explored = np.zeros(games, np.bool_)

    def probabilities(self, games: Games, rows: Array) -> Array:
        agent = self._self_play.policy
        phase = phase_of(games, rows)
        features, values = agent.features_and_values(games, rows)
        noisy = values + self._random.gumbel(size=values.shape)  # Its best is a softmax sample.
        tried: tuple[Array, ...]  # An index into [decision, move].
        if phase == DISCARD:  # Try mostly the best few, since the rest are seldom in doubt.
            kept = np.flatnonzero(self._draw(rows, self._self_play.discard_share))
            best_few = np.argsort(-noisy[kept], axis=1)[:, : self._self_play.discards_tried]
            tried = (kept[:, None], best_few)
        else:  # Try every rank.
            kept = self._plays_to_study(games, rows, features.cards)
            tried = (kept,)
            exploring = self._draw(rows, self._self_play.explore)
            values[exploring] = noisy[exploring]
            self.explored[rows[exploring]] = True
        decisions = _Decisions(
            rows=rows[kept],
            positions=games.take(rows[kept]),
            context=features.context[kept],
            moves=features.moves[tried],
            prior=features.prior[tried],
            cards=features.cards[tried],
        )
        self.recorded.setdefault(phase, []).append(decisions)
        return agent.softmax(games, rows, features.cards, values)

    def _draw(self, rows: Array, chance: float) -> Array:
        """For each row, True with this chance."""
        return self._random.random(len(rows)) < chance

    def _plays_to_study(self, games: Games, rows: Array, cards: Array) -> Array:
        has_a_choice = cards[:, 1] != 0
        seats = games["turn"][rows]
        # A seat's first card has the longest rollouts, and the least to learn.
        is_first_card = games["hand"][rows, seats] == games["kept"][rows, seats]
        skipped = is_first_card & ~self._draw(rows, self._self_play.first_card_share)
        return np.flatnonzero(has_a_choice & ~skipped)

    def decisions(self, phase: int) -> _Decisions:
        fields = zip(*self.recorded[phase], strict=True)
        return _Decisions(*(np.concatenate(field) for field in fields))
