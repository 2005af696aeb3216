"""Board tables for skunks and match points, worked out from the usual table of win chances."""

import functools

import numpy as np

from cribbage_agents.engine.board_values import (
    SKUNK,
    SKUNKED,
    BoardValues,
)
from cribbage_agents.search.rollouts import usual_board
from cribbage_env.kernel.outcome import MATCH, SKUNK_MARGIN, WIN
from cribbage_env.kernel.state import Array
from cribbage_env.rules import Rules


def _won_by(margin: int, wins: Array) -> Array:
    """The chance of winning while every other side still needs more than so many points.

    That is the chance of winning at all, if those sides were so many points further on.
    """
    sides, table = wins.shape[3], np.zeros_like(wins)
    for side in range(sides):
        others = [axis < sides and axis != side for axis in range(3)]
        far = tuple(slice(margin if other else None, None) for other in others)
        near = tuple(slice(-margin if other else None) for other in others)
        table[..., side][far] = wins[..., side][near]
    return table


def _others(table: Array) -> Array:
    return table.sum(axis=3, keepdims=True) - table


@functools.lru_cache(maxsize=4)
def board_for(rules: Rules, reward: int) -> BoardValues:
    """The table for `WIN`, `MATCH`, `SKUNK` or `SKUNKED`."""
    board = usual_board(rules)
    if reward == WIN:
        return board
    skunks = _won_by(SKUNK_MARGIN, board.value)
    if reward in (SKUNK, SKUNKED):
        return board._replace(value=skunks if reward == SKUNK else _others(skunks))
    win, skunk, double = np.diff(rules.match_points, prepend=0).tolist()
    won = win * board.value + skunk * skunks + double * _won_by(2 * SKUNK_MARGIN, board.value)
    return board._replace(value=won - _others(won) / (rules.sides - 1))


def more_boards(rules: Rules) -> dict[int, BoardValues]:
    """For `try_moves`."""
    return {reward: board_for(rules, reward) for reward in (MATCH, SKUNK, SKUNKED)}
