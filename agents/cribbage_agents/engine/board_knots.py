"""A board table as a weights file keeps it.

The table of three sides is too large to keep whole. Far from home it is smooth, so only some
needs, the knots, are kept, and the rest are interpolated.
"""

from collections.abc import Mapping

import numpy as np

from cribbage_agents.engine.board_values import BoardValues, checked_board
from cribbage_env.kernel.state import Array
from cribbage_env.rules import MAX_TARGET, Rules

_KNOTS = np.array([*range(1, 20), *range(20, 50, 2), *range(50, MAX_TARGET, 4)])


def _knots(length: int) -> Array:
    return np.append(_KNOTS[length > _KNOTS], length)


def to_stored(board: BoardValues) -> dict[str, Array]:
    if board.value.shape[3] == 2:
        return board._asdict()
    kept = np.ix_(*[_knots(len(board.value)) - 1] * 3)
    return {name: table[kept] for name, table in board._asdict().items()}


def from_stored(rules: Rules, stored: Mapping[str, Array]) -> BoardValues | None:
    """None if it does not reach the start of the board: release 0.1 cut three sides off at 121."""
    board = checked_board(rules, **stored)
    if rules.sides == 2:
        return board
    knots = _knots(rules.target)
    if len(board.value) < len(knots):
        return None
    needs = np.arange(1, rules.target + 1)
    shares = np.array([np.interp(needs, knots, one) for one in np.eye(len(knots))], np.float32)
    tables = (np.einsum("abcs,ai,bj,ck->ijks", t, *[shares] * 3, optimize=True) for t in board)
    return BoardValues(*map(np.ascontiguousarray, tables))
