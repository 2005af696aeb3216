"""One decision: what the move that was made cost, and what each other move was worth."""

from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.advise import Interval, interval
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.rollouts import (
    POINTS,
    WIN_CHANCE,
    choices_from,
    mean_and_error,
    try_moves,
)
from cribbage_env.kernel.rng import derive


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


def judge(
    position: Position, cards: int, model: Policy, board: BoardValues, samples: int, key: int
) -> Judgement:
    """One set of cards picks the best moves and another prices them, or luck would add cost."""
    moves = choices_from(position.game[0], cards)  # The move made is first, and so wins a tie.
    _, weights, outcomes = try_moves(position, moves, model, board, samples, derive(key, 0))
    best = mean_and_error(weights, outcomes)[0].round(9).argmax(axis=0)
    if best[WIN_CHANCE] or best[POINTS]:
        _, weights, outcomes = try_moves(position, moves, model, board, 2 * samples, derive(key, 1))
    means = mean_and_error(weights, outcomes)[0]
    behind = np.take_along_axis(outcomes, best[None, None], axis=1) - outcomes
    costs, errors = mean_and_error(weights, behind)
    priced = [
        Priced(
            cards=int(move),
            win_chance=min(float(mean[WIN_CHANCE]), 1.0),
            win_chance_cost=float(cost[WIN_CHANCE]),
            win_chance_cost_ci95=interval(cost[WIN_CHANCE], error[WIN_CHANCE]),
            points_cost=float(cost[POINTS]),
            points_cost_ci95=interval(cost[POINTS], error[POINTS]),
        )
        for move, mean, cost, error in zip(moves, means, costs, errors, strict=True)
    ]
    first = priced[best[WIN_CHANCE]]
    ranked = sorted(priced, key=lambda move: (move is not first, move.win_chance_cost))
    return Judgement(made=priced[0], moves=tuple(ranked))
