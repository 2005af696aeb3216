"""The board table: the value of a position between deals, by dynamic programming over deals.

Sides are numbered from the dealer's here, and a position is the points that each still needs.
"""

from typing import NamedTuple

import numpy as np

from cribbage_env import position
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.outcome import MATCH, POINTS, skunk, skunk_level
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
_LONGEST_FOR_THREE = 121  # The table of three sides grows with the cube of its length.
_FIT_WORK = 150_000_000  # Positions times deals: about a second.
_FEWEST_DEALS = 200
OUT_OF_REACH = 1000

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
    """About what one point is worth: the spread of one deal's outcomes over that of its points."""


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


@inlined
def _finish(g: Record, deal: Record, first: int, second: int, third: int) -> tuple[int, int]:
    """The winner and the skunk of a deal that ends the game."""
    side = 0
    for i in range(deal["scorings"]):
        side, points = int(deal["side"][i]), int(deal["points"][i])
        first -= points * (side == 0)
        second -= points * (side == 1)
        third -= points * (side == 2)
        if min(first, second, third) <= 0:
            break
    runner_up = first + second + third - min(first, second, third) - max(first, second, third)
    return side, skunk_level(g["target"], g["target"] - runner_up)


@inlined
def _fit_position(
    g: Record,
    reward: int,
    deals: Array,
    board: BoardValues,
    first: int,
    second: int,
    third: int,
    sums: Array,
) -> None:
    sides = board.value.shape[3]
    left = (first, second, third if sides == 3 else OUT_OF_REACH)
    for i in range(len(deals)):
        total = deals[i]["total"]
        a, b, c = left[0] - total[0], left[1] - total[1], left[2] - total[2]
        ends = min(a, b, c) <= 0
        winner, level = _finish(g, deals[i], left[0], left[1], left[2]) if ends else (0, 0)
        for side in range(sides):
            if ends:
                value = payoff(g, reward, side == winner, level)
            else:
                value = after_deal(board.value, a, b, c, side)
            sums[0, side] += value
            sums[1, side] += value * value
    for side in range(sides):
        mean = sums[0, side] / len(deals)
        board.value[first - 1, second - 1, third - 1, side] = mean
        variance = max(sums[1, side] / len(deals) - mean * mean, 0.0)
        board.slope[first - 1, second - 1, third - 1, side] = np.sqrt(variance)
        sums[0, side] = sums[1, side] = 0.0


@compiled
def _fit(g: Record, reward: int, deals: Array, board: BoardValues, sums: Array) -> None:
    length, _, depth, _ = board.value.shape
    # A deal only ever lowers the sum of the needs, so smaller sums are known first.
    for total in range(3, 2 * length + depth + 1):
        for third in range(1, depth + 1):
            for first in range(max(1, total - third - length), min(length, total - third - 1) + 1):
                _fit_position(g, reward, deals, board, first, total - third - first, third, sums)


def fit_board_values(rules: Rules, reward: int, deals: Array) -> BoardValues:
    """The table for players whose deals go like these, wherever they are on the board."""
    length = rules.target if rules.sides == 2 else min(rules.target, _LONGEST_FOR_THREE)
    shape = (length, length, 1 if rules.sides == 2 else length, rules.sides)
    board = BoardValues(np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    deals = deals[-max(_FIT_WORK // length**rules.sides, _FEWEST_DEALS) :]
    _fit(position.blank(rules)[0], reward, deals, board, np.zeros((2, rules.sides)))
    totals = deals["total"][:, : rules.sides]
    board.slope[:] /= np.std(totals[:, 0] - totals[:, 1:].mean(axis=1))
    return board
