"""Fitting the lookahead's tables to an agent's own deals, and checking stored ones."""

import numpy as np

from cribbage_agents.baselines.odds import FAR, RANK_SET
from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.engine.deal_end import values_by_needs
from cribbage_agents.rank_game.book import ENTRIES, NO_BOOK
from cribbage_agents.search.lookahead import LookaheadTables
from cribbage_env.kernel.cards import KEPT, RANKS, SUITS
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.outcome import POINTS
from cribbage_env.kernel.show import MAX_SHOW, RANK_POINTS, rank_index, show_points
from cribbage_env.kernel.state import Array, Games

_HANDS = len(RANK_POINTS)
_PSEUDO_COUNT = 2  # So that a hand that was seldom dealt is taken to be kept as often as any.


@compiled
def _count(games: Games, kept: Array, cribs: Array) -> None:
    for g in games:
        cribs[show_points(g["crib"], g["starter"], True, g["flushes"])] += 1
        for seat in range(2):
            kept[int(seat == g["dealer"]), rank_index(g["kept"][seat])] += 1


def _chances_to_draw() -> Array:
    """Each hand of four ranks, from a whole deck."""
    ranks = np.indices((RANKS,) * KEPT)
    ways = np.ones(RANK_SET.shape)
    for nth in range(KEPT):
        ways *= SUITS - (ranks[:nth] == ranks[nth]).sum(axis=0)
    return np.bincount(RANK_SET.ravel(), ways.ravel()) / ways.sum()


def _before_the_crib(at_the_end: Array, crib_chances: Array) -> Array:
    """The dealer's values by both needs. The crib only counts while neither seat is out."""
    needs = np.arange(1, len(at_the_end))
    values = at_the_end.copy()
    values[1:, 1:] = 0
    for points, chance in enumerate(crib_chances):
        values[1:, 1:] += chance * at_the_end[np.maximum(needs - points, 0), 1:]
    return values


def fit_tables(games: Games, reward: int, board: BoardValues) -> LookaheadTables:
    """From deals that are past their discards."""
    times_kept = np.zeros((2, _HANDS))
    cribs = np.zeros(MAX_SHOW + 1)
    _count(games, times_kept, cribs)
    times_drawn = len(games) * _chances_to_draw()
    kept = (times_kept + _PSEUDO_COUNT) / (times_drawn + _PSEUDO_COUNT)
    if reward == POINTS:  # The board is then worth nothing.
        nothing = np.zeros((FAR + 1, FAR + 1))
        return checked_tables(kept, nothing, nothing)
    at_the_end = values_by_needs(games, reward, board, most=len(board.value))
    value = _before_the_crib(at_the_end, cribs / len(games))
    slope = np.zeros_like(value)
    slope[1:, 1:] = board.slope[:, :, 0, 0]
    return checked_tables(kept, value, slope)


def checked_tables(
    kept: Array, value: Array, slope: Array, book: Array = NO_BOOK
) -> LookaheadTables:
    """Compiled code checks no bounds, so it must be given nothing of another shape."""
    is_square = value.ndim == 2 and value.shape[0] == value.shape[1] > 1
    shapes_fit = is_square and slope.shape == value.shape and kept.shape == (2, _HANDS)
    if not shapes_fit or kept.min() <= 0 or slope.min() < 0:
        raise ValueError("the lookahead's tables are not usable")
    if book.shape not in ((0,), (ENTRIES,)) or book.dtype != np.uint8:
        raise ValueError("the opening book is not usable")
    return LookaheadTables(
        kept=kept.astype(np.float32),
        value=value.astype(np.float32),
        slope=slope.astype(np.float32),
        book=np.array(book),
    )
