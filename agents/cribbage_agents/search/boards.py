"""Board tables for skunks and match points, to go with the usual table of win chances."""

import functools

import numpy as np

from cribbage_agents.engine.board_fit import fit_board_values
from cribbage_agents.engine.board_values import (
    DOUBLE_SKUNK,
    OUT_OF_REACH,
    SKUNK,
    SKUNKED,
    BoardValues,
    deal_points,
)
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.search.rollouts import usual_board
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import Array
from cribbage_env.position import blank
from cribbage_env.rules import Rules

_DEALS = {2: 2048, 3: 64}  # By sides. The table of three is far bigger.


@functools.lru_cache(maxsize=8)
def _skunks(rules: Rules, reward: int) -> Array:
    endless = blank(rules)
    endless["target"] = OUT_OF_REACH
    games = play_deals(endless, Baseline("expert"), _DEALS[rules.sides], 0)
    return fit_board_values(rules, reward, deal_points(games)).value


def _others(table: Array) -> Array:
    return table.sum(axis=3, keepdims=True) - table


def board_for(rules: Rules, reward: int) -> BoardValues:
    """The table for `WIN`, `MATCH`, `SKUNK` or `SKUNKED`."""
    board = usual_board(rules)
    if reward == WIN:
        return board
    skunks = _skunks(rules, SKUNK)
    if reward in (SKUNK, SKUNKED):
        return board._replace(value=skunks if reward == SKUNK else _others(skunks))
    win, skunk, double = np.diff(rules.match_points, prepend=0).tolist()
    won = win * board.value + skunk * skunks + double * _skunks(rules, DOUBLE_SKUNK)
    return board._replace(value=won - _others(won) / (rules.sides - 1))
