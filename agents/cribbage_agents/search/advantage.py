"""What a move that was made gains over a known policy's, and what that policy's board table misses.

Both are unbiased estimates, in chances of winning a two-player game. Each is noisy, and is meant
to be summed over many games. docs/statistics.md has the method.
"""

import math

import numpy as np

from cribbage_agents.engine import rollouts
from cribbage_agents.engine.board_values import before_deal, needs
from cribbage_agents.engine.evaluator import Measure, Position
from cribbage_agents.engine.play import self_play
from cribbage_agents.engine.policy import FORFEIT, Policy, one_hot
from cribbage_agents.search.ranges.posterior import posterior_worlds
from cribbage_agents.search.request import Model, Request
from cribbage_agents.search.rollouts import Rollouts
from cribbage_env.kernel.actions import action_choice, decision_noise
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.rng import derive, draw, uniform
from cribbage_env.kernel.state import Array, Games, Record
from cribbage_env.position import blank

# Streams of random numbers. A search draws from those above 0, so it shares none with its rating.
_PRICED, _RIVAL, _WORLDS, _TABLE_DEALS, _EXTRA_DEALS = range(-105, -100)
_ONLY_ROW = np.arange(1)

# Samples go where the noise is (Neyman allocation): so many for each unit of the table's slope.
_WORLDS_BY_SLOPE = 2900
_DEALS_BY_SLOPE = 1500
_EXTRA_BY_SLOPE = 70
_STEEPEST = 0.1  # No true table is steeper. It bounds the work that a weights file can ask for.
_FEWEST_WORLDS = 6
_FEWEST_DEALS = 2
_LAST_HOLES = 10  # From here the play often ends the game, and its moves vary most in value.
_MORE_IN_LAST_HOLES = 2
_FEWER_WORLDS = 0.5  # Once the other seat has one card left, little is hidden.
_LAST_DEALS = 30  # From here a deal may be the game's last.
_MORE_DEALS = 2.3
# Where the policy makes another move less often than this, only some decisions are priced, and
# those count for more.
_SELDOM = 0.25


class _RolloutsInHindsight(Rollouts):
    def worlds(
        self, position: Position, policy: Policy, count: int, key: int
    ) -> tuple[Games, Array]:
        return posterior_worlds(position, policy, count, key)


def _slope(model: Model, dealt: Record) -> float:
    slope = float(before_deal(model.board(WIN).slope, dealt, 0))
    return min(max(slope, 0.0), _STEEPEST)


def _worlds_wanted(model: Model, dealt: Record, g: Record) -> float:
    worlds = _WORLDS_BY_SLOPE * _slope(model, dealt)
    if min(needs(dealt)) <= _LAST_HOLES:
        worlds *= _MORE_IN_LAST_HOLES
    if int(g["hand"][1 - g["turn"]]).bit_count() <= 1:
        worlds *= _FEWER_WORLDS
    return worlds


def _deals_wanted(model: Model, dealt: Record) -> int:
    deals = _DEALS_BY_SLOPE * _slope(model, dealt)
    if min(needs(dealt)) <= _LAST_DEALS:
        deals *= _MORE_DEALS
    return max(math.ceil(deals), _FEWEST_DEALS)


def _fresh_deals(model: Model, dealt: Record, count: int, key: int) -> Games:
    """The same deal of a game, so many times, with other cards."""
    deals = blank(model.rules).repeat(count)
    for field in ("scores", "first_scores", "dealer", "deal"):
        deals[field] = dealt[field]
    start_all(deals, key, 0)
    return deals


def extra_deals(model: Model, dealt: Record, seat: int) -> Games:
    """More deals for a bot to play at these scores, if one move there may decide the game.

    Such moves are rare, and hold most of a sum's variance. A mean over several deals has less.
    """
    nearest = min(needs(dealt))
    count = _EXTRA_BY_SLOPE * _slope(model, dealt) if nearest <= _LAST_DEALS else 0
    if nearest <= _LAST_HOLES:
        count *= _MORE_IN_LAST_HOLES
    key = derive(derive(dealt["key"], _EXTRA_DEALS), seat)
    return _fresh_deals(model, dealt, int(count), key)


def _win_chances(model: Model, game: Games, moves: list[int], worlds: float) -> Array:
    request = Request(
        measures=(Measure.WIN_CHANCE,),
        moves=np.array(moves),
        samples=max(math.ceil(worlds), _FEWEST_WORLDS),
        key=derive(decision_noise(game[0]), _WORLDS),
    )
    values = _RolloutsInHindsight(model, request).evaluate(Position(game))
    return values.estimates[Measure.WIN_CHANCE].means


def advantage(model: Model, dealt: Record, game: Games, move: int, effort: float) -> float:
    """The move's value less that of the policy's mix, with the policy playing on in both seats.

    `dealt` is the game as its deal began. The other seat must have followed the policy since. The
    move may be `FORFEIT`. `effort` scales the number of worlds.
    """
    g = game[0]
    noise = decision_noise(g)
    others = model.policy.probabilities(game, _ONLY_ROW)[0]
    others[one_hot(game, _ONLY_ROW, np.array([move]))[0] > 0] = 0
    share = float(others.sum())  # How often the policy makes another move.
    weight = max(share, _SELDOM)
    if uniform(derive(noise, _PRICED)) >= share / weight:
        return 0.0
    # One of those other moves, drawn as the policy would, stands for them all.
    rival = action_choice(g, draw(derive(noise, _RIVAL), others))
    worlds = effort * weight * _worlds_wanted(model, dealt, g)
    if move == FORFEIT:
        return -weight * float(_win_chances(model, game, [rival], worlds)[0])
    made, instead = _win_chances(model, game, [move, rival], worlds)
    return weight * float(made - instead)


def table_errors(model: Model, games: Games, seats: Array) -> Array:
    """For a seat in each game: its mean value after a deal of self-play, less the table's before.

    These games are at the start of a deal, and have one key. They are dealt the same fresh cards,
    so that most of the luck cancels between seats that face each other at nearly the same scores.
    """
    board = model.board(WIN)
    count = max(_deals_wanted(model, g) for g in games)
    key = derive(games[0]["key"], _TABLE_DEALS)
    deals = np.concatenate([_fresh_deals(model, g, count, key) for g in games], dtype=games.dtype)
    self_play(deals, model.policy)
    after = rollouts.evaluate(deals, seats.repeat(count), WIN, board, every_starter=False)
    before = [before_deal(board.value, g, seat) for g, seat in zip(games, seats, strict=True)]
    return after[:, rollouts.VALUE].reshape(len(games), count).mean(axis=1) - before
