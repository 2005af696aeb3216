"""The board table: the value of each position between deals. board_fit.py makes one.

Sides are numbered from the dealer's here, and a position is the points that each still needs.
"""

from typing import NamedTuple

import numpy as np

from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.outcome import MATCH, POINTS, REWARDS, skunk
from cribbage_env.kernel.state import (
    MAX_SIDES,
    NOBODY,
    OVER,
    WHOLE_GAME,
    Array,
    Games,
    Record,
    side_after,
    side_of,
    steps_to,
)
from cribbage_env.kernel.turns import show
from cribbage_env.rules import Rules

_MOST_SCORINGS = 32
OUT_OF_REACH = 1000
# Beside the kernel's rewards: these name tables of the chance of a win, and a loss, by a skunk.
SKUNK, SKUNKED = range(len(REWARDS), len(REWARDS) + 2)

# One deal's points, in the order in which they were scored.
DEAL = np.dtype(
    [
        ("total", np.int16, MAX_SIDES),
        ("scorings", np.int16),
        ("side", np.int8, _MOST_SCORINGS),
        ("points", np.int8, _MOST_SCORINGS),
    ]
)


class BoardValues(NamedTuple):
    """Both are indexed by three needs less one, then the side. With two sides the third is 0."""

    value: Array
    """The chance of winning; for a match, the mean of match points won less those lost."""
    slope: Array
    """About d(value)/d(point): the value's deviation over one deal, divided by the net points'."""


def checked_board(rules: Rules, value: Array, slope: Array) -> BoardValues:
    if value.shape != slope.shape or value.shape[3:] != (rules.sides,) or not value.size:
        raise ValueError("the board table has the wrong shape")
    return BoardValues(value.astype(np.float32), slope.astype(np.float32))


@compiled
def _write_deals(games: Games, deals: Array) -> None:
    for i in range(len(games)):
        g, deal = games[i], deals[i]
        g["target"], g["task"] = OUT_OF_REACH, WHOLE_GAME
        show(g)
        for event in range(g["logged"]):
            if g["log_points"][event]:
                side = side_of(g, steps_to(g, g["dealer"], g["log_seat"][event]))
                deal["side"][deal["scorings"]] = side
                deal["points"][deal["scorings"]] = g["log_points"][event]
                deal["total"][side] += g["log_points"][event]
                deal["scorings"] += 1


def deal_points(games: Games) -> Array:
    """A `DEAL` for each game that has been played up to the show, with all of the show counted."""
    deals = np.zeros(len(games), DEAL)
    _write_deals(games.copy(), deals)
    return deals


@inlined
def lookup(table: Array, first: int, second: int, third: int, side: int) -> float:
    """The entry for these needs. One past the table's edge reads as the edge."""
    first = max(min(first, table.shape[0]) - 1, 0)
    second = max(min(second, table.shape[1]) - 1, 0)
    return table[first, second, max(min(third, table.shape[2]) - 1, 0), side]


@inlined
def after_deal(table: Array, first: int, second: int, third: int, side: int) -> float:
    """A side's entry once the deal has passed on, all numbered from the old dealer."""
    if table.shape[3] == 2:
        return lookup(table, second, first, 1, 1 - side)
    return lookup(table, second, third, first, side - 1 if side else 2)


@inlined
def _need(g: Record, steps: int) -> int:
    if steps >= g["sides"]:
        return OUT_OF_REACH
    return int(g["target"] - g["scores"][side_after(g, g["dealer"], steps)])


@inlined
def needs(g: Record) -> tuple[int, int, int]:
    return _need(g, 0), _need(g, 1), _need(g, 2)


@inlined
def side_from_dealer(g: Record, seat: int) -> int:
    return side_of(g, steps_to(g, g["dealer"], seat))


@inlined
def before_deal(table: Array, g: Record, seat: int) -> float:
    """A seat's entry at the start of the game's deal."""
    first, second, third = needs(g)
    return lookup(table, first, second, third, side_from_dealer(g, seat))


@inlined
def payoff(g: Record, reward: int, won: bool, level: int) -> float:
    if reward >= SKUNK:
        return 1.0 if won != (reward == SKUNKED) and level > 0 else 0.0
    if reward != MATCH:
        return 1.0 if won else 0.0
    return g["match_points"][level] * (1.0 if won else -1.0 / (g["sides"] - 1))


@inlined
def final_value(g: Record, seat: int, reward: int, board: BoardValues) -> float:
    """A seat's value at the end of a deal: the game's result, or else the board table's."""
    side = side_of(g, seat)
    if reward == POINTS:
        others = g["scores"][0] + g["scores"][1] + g["scores"][2] - g["scores"][side]
        return g["scores"][side] - others / (g["sides"] - 1)
    if g["phase"] == OVER and g["winner"] == NOBODY:  # A single deal can be tied.
        return 1 / g["sides"]
    if g["phase"] == OVER:
        return payoff(g, reward, g["winner"] == side, skunk(g))
    first, second, third = needs(g)
    return after_deal(board.value, first, second, third, side_from_dealer(g, seat))
