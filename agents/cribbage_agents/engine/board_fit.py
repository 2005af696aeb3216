"""Fitting a board table by dynamic programming: a position's value is its mean over sample deals.

Near the end of the board, bots discard and peg in other ways. `fit_to_policy` allows for that.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.board_values import (
    DEAL,
    OUT_OF_REACH,
    BoardValues,
    after_deal,
    deal_points,
    payoff,
)
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Policy
from cribbage_agents.util.processes import in_threads
from cribbage_env import position
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.outcome import WIN, skunk_level
from cribbage_env.kernel.state import Array, Record
from cribbage_env.rules import Rules

_FIT_WORK = 150_000_000  # Positions times deals: about a second.
_FEWEST_DEALS = 200
# The board is cut into regions by each side's points to go, which in a region are at most these.
_REGION_ENDS = (*range(1, 9), 10, 12, 14, 16, 19, 22, 26, 31, 38, 48, 65)


class _Regions(NamedTuple):
    of_need: Array  # By points to go.
    deals: Array  # [dealer's region, pone's region, deal]: the first sample deals, played there.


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
def _add_deals(
    g: Record, reward: int, deals: Array, table: Array, needs: tuple[int, int, int], sums: Array
) -> None:
    """Add up each side's values after these deals from this position, and their squares."""
    for i in range(len(deals)):
        total = deals[i]["total"]
        a, b, c = needs[0] - total[0], needs[1] - total[1], needs[2] - total[2]
        ends = min(a, b, c) <= 0
        winner, level = _finish(g, deals[i], needs[0], needs[1], needs[2]) if ends else (0, 0)
        for side in range(table.shape[3]):
            if ends:
                value = payoff(g, reward, side == winner, level)
            else:
                value = after_deal(table, a, b, c, side)
            sums[0, side] += value
            sums[1, side] += value * value


@compiled
def _fit_position(
    g: Record,
    reward: int,
    deals: Array,
    regions: _Regions,
    board: BoardValues,
    cell: tuple[int, int, int],
    sums: Array,
) -> None:
    first, second, third = cell
    needs = (first, second, third if g["sides"] == 3 else OUT_OF_REACH)
    here = regions.deals[regions.of_need[first], regions.of_need[second]]
    _add_deals(g, reward, deals, board.value, needs, sums[0])
    # The same cards as played far from home are a control variate for those played here.
    _add_deals(g, reward, here, board.value, needs, sums[1])
    _add_deals(g, reward, deals[: len(here)], board.value, needs, sums[2])
    for side in range(g["sides"]):
        mean, square = sums[0, 0, side] / len(deals), sums[0, 1, side] / len(deals)
        change = (sums[1, 0, side] - sums[2, 0, side]) / max(len(here), 1)
        board.value[first - 1, second - 1, third - 1, side] = mean + change
        board.slope[first - 1, second - 1, third - 1, side] = np.sqrt(max(square - mean**2, 0.0))
        for sample in range(3):
            sums[sample, 0, side] = sums[sample, 1, side] = 0.0


@compiled
def _fit(
    g: Record, reward: int, deals: Array, regions: _Regions, board: BoardValues, sums: Array
) -> None:
    length, _, depth, _ = board.value.shape
    # A deal only ever lowers the sum of the needs, so smaller sums are known first.
    for total in range(3, 2 * length + depth + 1):
        for third in range(1, depth + 1):
            for first in range(max(1, total - third - length), min(length, total - third - 1) + 1):
                cell = (first, total - third - first, third)
                _fit_position(g, reward, deals, regions, board, cell, sums)


def _fitted(rules: Rules, reward: int, deals: Array, regions: _Regions) -> BoardValues:
    length = rules.target
    shape = (length, length, 1 if rules.sides == 2 else length, rules.sides)
    board = BoardValues(np.zeros(shape, np.float32), np.zeros(shape, np.float32))
    _fit(position.blank(rules)[0], reward, deals, regions, board, np.zeros((3, 2, rules.sides)))
    totals = deals["total"][:, : rules.sides]
    board.slope[:] /= np.std(totals[:, 0] - totals[:, 1:].mean(axis=1))
    return board


def most_deals(rules: Rules) -> int:
    """How many deals a table is fitted to."""
    return max(_FIT_WORK // rules.target**rules.sides, _FEWEST_DEALS)


def fit_board_values(rules: Rules, reward: int, deals: Array) -> BoardValues:
    """The table for players whose deals go like these, wherever they are on the board."""
    nowhere = _Regions(np.zeros(rules.target + 1, np.int64), np.zeros((1, 1, 0), DEAL))
    return _fitted(rules, reward, deals[-most_deals(rules) :], nowhere)


def fit_to_policy(
    rules: Rules,
    reward: int,
    policy: Policy,
    deals: int,
    region_deals: int,
    seed: int,
    threads: int,
) -> BoardValues:
    """The table for two sides that both follow this policy.

    It plays `deals` from the start of the board, and the first `region_deals` again in each region.
    """
    ends = [*(end for end in _REGION_ENDS if end < rules.target), rules.target]

    def play(needs: tuple[int, int], count: int = min(region_deals, deals)) -> Array:
        blank = position.blank(rules, dealer=0, scores=[rules.target - need for need in needs])
        return deal_points(play_deals(blank, policy, count, seed))

    corners = [(dealer, pone) for dealer in ends for pone in ends]
    played = np.stack(list(in_threads(play, corners, threads))).reshape(len(ends), len(ends), -1)
    regions = _Regions(np.searchsorted(ends, np.arange(rules.target + 1)), played)
    board = _fitted(rules, reward, play(corners[-1], deals), regions)
    if reward == WIN:  # The control variate can overshoot a sure thing.
        board.value.clip(0, 1, out=board.value)
    return board
