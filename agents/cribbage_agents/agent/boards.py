"""The board tables of advice and search: win chances, and from those skunks and match points."""

import functools

import numpy as np

from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.board_fit import fit_board_values
from cribbage_agents.engine.board_sample import typical_deals
from cribbage_agents.engine.board_values import (
    OUT_OF_REACH,
    SKUNK,
    SKUNKED,
    BoardValues,
    deal_points,
)
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_env.kernel.outcome import MATCH, SKUNK_MARGIN, WIN
from cribbage_env.kernel.state import Array
from cribbage_env.position import blank
from cribbage_env.rules import Rules

_BOARD_DEALS = 4096


@functools.lru_cache(maxsize=4)
def usual_board(rules: Rules) -> BoardValues:
    """Win chances between deals: the champion's, or else from a fixed set of `expert`'s deals."""
    champion = champions.file_of(champions.LATEST[rules.players])
    if champions.learned(rules) and (board := Weights.load(champion).board()):
        return board
    endless = blank(rules)
    endless["target"] = OUT_OF_REACH
    games = play_deals(endless, Baseline("expert"), _BOARD_DEALS, 0)
    return fit_board_values(rules, WIN, typical_deals(rules, deal_points(games)))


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
