"""Fitting the lookahead's tables to an agent's own deals, and checking stored ones."""

import numpy as np

from cribbage_agents.baselines.odds import RANK_SET
from cribbage_agents.engine.board_values import BoardValues, after_deal, payoff
from cribbage_agents.rank_game.book import ENTRIES, NO_BOOK
from cribbage_agents.search.lookahead import LookaheadTables
from cribbage_env.kernel.cards import KEPT, RANKS, SUITS
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.outcome import POINTS, skunk_level
from cribbage_env.kernel.show import MAX_SHOW, RANK_POINTS, rank_index, show_points
from cribbage_env.kernel.state import Array, Games, Record

_PSEUDO_COUNT = 2  # So that a hand that was seldom dealt is taken to be kept as often as any.
_FAR = 122  # The length of the tables of an agent that plays for points.


@compiled
def _count(games: Games, kept: Array, cribs: Array) -> None:
    for g in games:
        cribs[show_points(g["crib"], g["starter"], True, g["flushes"])] += 1
        for seat in range(2):
            kept[int(seat == g["dealer"]), rank_index(g["kept"][seat])] += 1


@compiled
def _write_values(g: Record, reward: int, board: Array, cribs: Array, values: Array) -> None:
    for need in range(1, len(values)):
        level = skunk_level(g["target"], g["target"] - need)
        values[0, need] = payoff(g, reward, True, level)
        values[need, 0] = payoff(g, reward, False, level)
    for dealer in range(1, len(values)):
        for pone in range(1, len(values)):
            for points in range(len(cribs)):
                after = after_deal(board, dealer - points, pone, 1, 0)
                values[dealer, pone] += cribs[points] * (
                    after if points < dealer else values[0, pone]
                )


def _chances_to_draw() -> Array:
    """Each set of four ranks, from a whole deck."""
    ranks, ways = np.indices((RANKS,) * KEPT), np.ones(RANK_SET.shape)
    for nth in range(KEPT):
        ways *= SUITS - (ranks[:nth] == ranks[nth]).sum(axis=0)
    return np.bincount(RANK_SET.ravel(), ways.ravel()) / ways.sum()


def fit_tables(games: Games, reward: int, board: BoardValues) -> LookaheadTables:
    """From deals that are past their discards."""
    kept, cribs = np.zeros((2, len(RANK_POINTS))), np.zeros(MAX_SHOW + 1)
    _count(games, kept, cribs)
    kept = (kept + _PSEUDO_COUNT) / (len(games) * _chances_to_draw() + _PSEUDO_COUNT)
    value, slope = np.zeros((2, *[_FAR if reward == POINTS else len(board.value) + 1] * 2))
    if reward != POINTS:
        _write_values(games[0], reward, board.value, cribs / len(games), value)
        slope[1:, 1:] = board.slope[:, :, 0, 0]
    return checked_tables(kept, value, slope)


def checked_tables(
    kept: Array, value: Array, slope: Array, book: Array = NO_BOOK
) -> LookaheadTables:
    square = value.shape == slope.shape == value.shape[:1] * 2 and value.size > 1
    if kept.shape != (2, len(RANK_POINTS)) or not square or kept.min() <= 0 or slope.min() < 0:
        raise ValueError("the lookahead's tables are not usable")
    if book.shape not in ((0,), (ENTRIES,)) or book.dtype != np.uint8:
        raise ValueError("the opening book is not usable")
    kept, value, slope = (table.astype(np.float32) for table in (kept, value, slope))
    return LookaheadTables(kept, value, slope, np.array(book))
