"""Self-play that tries each move on the same hidden cards, so that shared luck cancels."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from cribbage_agents.agent.player import Agent
from cribbage_agents.agent.sight import Sight
from cribbage_agents.board import (
    Board,
    before_deal,
    sample_deals,
    worth_of,
)
from cribbage_agents.bots.player import Player
from cribbage_agents.bots.table import play_phase, play_to_show
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import DECK, RANKS, nth, of_rank
from cribbage_env.kernel.chance import below, derive
from cribbage_env.kernel.deal import next_deal, start
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.outcome import POINTS
from cribbage_env.kernel.state import (
    DISCARD,
    OVER,
    PLAY,
    SHOW,
    Array,
    Games,
    Record,
)
from cribbage_env.kernel.turns import lay, show

_DECIDED = 0.002  # Where a point is worth less than this, the game is all but over.


class Lessons(NamedTuple):
    """Decisions, with what each move that was tried went on to earn."""

    context: Array
    moves: Array
    target: Array  # [decision, move]: the outcome less the prior, in points.
    tried: Array  # [decision, move]
    weight: Array  # [decision]


class _Choices(NamedTuple):
    """Decisions that were met in play: the games' rows, the positions, and their `Sight`."""

    rows: Array
    positions: Games
    context: Array
    moves: Array
    prior: Array
    cards: Array


@inlined
def _worth_over_starters(g: Record, spare: Games, seat: int, reward: int, board: Board) -> float:
    """`worth_of`, with the show averaged over the ranks that could have been cut."""
    starters, total = DECK & ~g["crib"] & ~g["played"], 0.0
    for rank in range(RANKS):
        ways = size(starters & of_rank(rank))
        if ways:
            suit = below(derive(g["noise"] + g["deal"], rank), ways)
            spare[0] = g
            spare[0]["starter"] = nth(starters & of_rank(rank), suit)
            show(spare[0])
            total += ways * worth_of(spare[0], seat, reward, board)
    return total / size(starters)


@compiled
def _judge(
    branches: Games, seats: Array, recut: bool, reward: int, board: Board, spare: Games, out: Array
) -> None:
    for i in range(len(branches)):
        g = branches[i]
        if g["phase"] == SHOW and recut:
            out[i] = _worth_over_starters(g, spare, seats[i], reward, board)
            continue
        if g["phase"] == SHOW:
            show(g)
        out[i] = worth_of(g, seats[i], reward, board)


@compiled
def _branch(branches: Games, cards: Array, discards: Array) -> None:
    """Make another move. Seats yet to discard cannot see it, so they discard as they did."""
    for i in range(len(branches)):
        g = branches[i]
        lay(g, cards[i])
        while g["phase"] == DISCARD:
            lay(g, discards[i, g["turn"]])


@compiled
def _read_slopes(games: Games, board: Board, slopes: Array) -> None:
    for i in range(len(games)):
        for side in range(games[i]["sides"]):
            slopes[i, side] = before_deal(board.slope, games[i], side)


@compiled
def _deal_again(games: Games, blank: Games) -> None:
    for i in range(len(games)):
        g = games[i]
        if g["phase"] == SHOW:
            show(g)
        if g["phase"] == OVER:
            seed = g["key"]
            games[i] = blank[0]
            start(g, seed, 0)
        else:
            next_deal(g)


@dataclasses.dataclass(frozen=True)
class Rollouts:
    """How to turn one deal of each game into lessons."""

    agent: Agent
    opponent: Player | None
    blank: Games
    reward: int
    board: Board
    discards_tried: int
    discard_share: float
    explore: float

    def play_deal(
        self, games: Games, random: np.random.Generator
    ) -> tuple[dict[int, Lessons], Array]:
        """Play on by one deal. Returns each phase's lessons, and the deals for the board table."""
        student = _Student(self, random)
        players = [player for player in (self.agent, self.opponent) if player is not None]
        seating = np.full((len(games), games[0]["sides"]), len(players) - 1)
        seating[:, 0] = 0  # The first dealer is random, so one side will do for the learner.
        slopes = np.ones(seating.shape)
        if self.reward != POINTS:
            _read_slopes(games, self.board, slopes)
        play_to_show(games, seating, [student, *players[1:]])
        lessons = {
            phase: self._teach(_joined(choices), games["discards"], seating, players, slopes)
            for phase, choices in student.choices.items()
        }
        deals = sample_deals(games)
        _deal_again(games, self.blank)
        return lessons, deals

    def _teach(
        self,
        choices: _Choices,
        discards: Array,
        seating: Array,
        players: list[Player],
        slopes: Array,
    ) -> Lessons:
        rows, positions, sight = choices.rows, choices.positions, Sight(*choices[2:])
        decision, move = np.nonzero(sight.cards)
        branches = positions.take(decision)
        seats, recut = branches["turn"].copy(), bool((positions["phase"] == DISCARD).all())
        _branch(branches, sight.cards[decision, move], discards[rows[decision]])
        play_phase(branches, seating[rows[decision]], players, PLAY)
        worth, outcome = np.empty(len(move)), np.zeros(sight.cards.shape)
        _judge(branches, seats, recut, self.reward, self.board, self.blank.copy(), worth)
        outcome[decision, move] = worth
        slope = slopes[rows, positions["turn"] % slopes.shape[1]]
        points = (outcome - outcome[:, :1]) / (slope[:, None] + 1e-6)
        target = (points - sight.prior).astype(np.float32)
        weight = np.square(slope / (slope + _DECIDED)).astype(np.float32)
        return Lessons(sight.context, sight.moves, target, sight.cards != 0, weight)


def _joined(choices: list[_Choices]) -> _Choices:
    return _Choices(*map(np.concatenate, zip(*choices, strict=True)))


class _Student(Player):
    """Plays as the agent does, and notes the moves that are worth trying afterwards."""

    def __init__(self, plan: Rollouts, random: np.random.Generator) -> None:
        self._plan, self._random = plan, random
        self.choices: dict[int, list[_Choices]] = {}

    def decide(self, games: Games, rows: Array) -> Array:
        sight, values = self._plan.agent.weigh(games, rows)
        phase = int(games[rows[0]]["phase"])
        shaken = values + self._random.gumbel(size=values.shape)
        if phase == DISCARD:  # Mostly the best few, since the rest are seldom in doubt.
            studied = np.flatnonzero(self._random.random(len(rows)) < self._plan.discard_share)
            tried = np.argsort(-shaken[studied], axis=1)[:, : self._plan.discards_tried]
            pick: Any = (studied[:, None], tried)
        else:
            studied = pick = np.flatnonzero(sight.cards[:, 1])
            # Stray now and then, to meet positions that other players make.
            strays = self._random.random(len(rows)) < self._plan.explore
            values[strays] = shaken[strays]
        self.choices.setdefault(phase, []).append(
            _Choices(
                rows[studied],
                games.take(rows[studied]),
                sight.context[studied],
                sight.moves[pick],
                sight.prior[pick],
                sight.cards[pick],
            )
        )
        return sight.cards[np.arange(len(rows)), values.argmax(axis=1)]
