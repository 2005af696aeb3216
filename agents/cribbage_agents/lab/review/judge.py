"""One decision: what the move that was made cost, and what each other move was worth."""

from typing import NamedTuple

import numpy as np

from cribbage_agents.arena.statistics import Z
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.advise.api import Interval, around
from cribbage_agents.search.beliefs import mixing
from cribbage_agents.search.boards import usual_board
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.ensemble import models_for, try_with_each
from cribbage_agents.search.rollouts import (
    POINTS,
    WIN_CHANCE,
    choices_from,
)
from cribbage_agents.search.subgame import QUICK, Subgame, subgame_tree
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.state import WHOLE_GAME, Array
from cribbage_env.rules import Rules

_DEALS_A_SAMPLE = 3  # Asking about a discard is quicker than a rollout.


class Priced(NamedTuple):
    """A move. Each cost is against the best move by that measure, and is 0 for that move."""

    cards: int
    win_chance: float
    win_chance_cost: float
    win_chance_cost_ci95: Interval
    points_cost: float
    points_cost_ci95: Interval


class Judgement(NamedTuple):
    made: Priced
    moves: tuple[Priced, ...]
    """All of them: the best by win chance, whose chance is the position's, and then by cost."""


def _judgement(moves: Array, best: int, means: Array, costs: Array, margins: Array) -> Judgement:
    """The arrays are [move, measure], with the move that was made first."""
    priced = [
        Priced(
            cards=int(move),
            win_chance=min(max(0.0, float(mean[WIN_CHANCE])), 1.0),
            win_chance_cost=float(cost[WIN_CHANCE]),
            win_chance_cost_ci95=around(cost[WIN_CHANCE], margin[WIN_CHANCE]),
            points_cost=float(cost[POINTS]),
            points_cost_ci95=around(cost[POINTS], margin[POINTS]),
        )
        for move, mean, cost, margin in zip(moves, means, costs, margins, strict=True)
    ]
    ranked = sorted(priced, key=lambda move: (move is not priced[best], move.win_chance_cost))
    return Judgement(made=priced[0], moves=tuple(ranked))


def _by_rollouts(
    position: Position, moves: Array, models: list[Policy], rules: Rules, samples: int, key: int
) -> Judgement:
    """One set of cards picks the best moves and another prices them, or luck would add cost."""
    board = usual_board(rules)
    found = try_with_each(position, moves, models, board, samples, derive(key, 0))
    best = found.means(Z)[0].round(9).argmax(axis=0)
    if best[WIN_CHANCE] or best[POINTS]:
        found = try_with_each(position, moves, models, board, 2 * samples, derive(key, 1))
    return _judgement(moves, best[WIN_CHANCE], found.means(Z)[0], *found.losses(best, Z))


def _by_solving(subgame: Subgame, moves: Array) -> Judgement:
    """A cost in win chance is uncertain by the solve's exploitability."""
    subgame.solve(QUICK)
    means = subgame.outcomes(moves, (WIN_CHANCE, POINTS))
    best, costs = means.round(9).argmax(axis=0), (means.max(axis=0) - means).round(9)
    margins = np.zeros(costs.shape)
    margins[:, WIN_CHANCE] = subgame.exploitability * (costs[:, WIN_CHANCE] > 0)
    return _judgement(moves, best[WIN_CHANCE], means, costs, margins)


def judge(
    position: Position,
    cards: int,
    model: Policy,
    rules: Rules,
    samples: int,
    key: int,
    against_model: bool,
) -> Judgement:
    """By the solver where it is quick, unless the moves are to be judged `against_model`."""
    moves = choices_from(position.game[0], cards)  # The move made is first, and so wins a tie.
    if against_model:
        return _by_rollouts(position, moves, [model], rules, samples, key)
    model, whole_game = mixing(model), position.game[0]["task"] == WHOLE_GAME
    if whole_game and (tree := subgame_tree(position, rules, QUICK.most_nodes)):
        return _by_solving(Subgame(position, tree, model, _DEALS_A_SAMPLE * samples, key), moves)
    return _by_rollouts(position, moves, models_for(position, model), rules, samples, key)
