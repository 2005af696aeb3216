"""The dealer's value as a deal of two sides ends, for code that counts the show from tables."""

import numpy as np

from cribbage_agents.engine.board_values import BoardValues, final_value
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DEAL_OVER, OVER, Array, Games, Record

_PONE, _DEALER = range(2)


@compiled
def _write_values(g: Record, reward: int, board: BoardValues, values: Array) -> None:
    g["dealer"] = _DEALER
    for dealer_need in range(len(values)):
        for pone_need in range(len(values)):
            g["scores"][_DEALER] = g["target"] - dealer_need
            g["scores"][_PONE] = g["target"] - pone_need
            g["phase"] = DEAL_OVER if dealer_need and pone_need else OVER
            g["winner"] = _DEALER if pone_need else _PONE
            values[dealer_need, pone_need] = final_value(g, _DEALER, reward, board)


def values_by_needs(games: Games, reward: int, board: BoardValues, most: int) -> Array:
    """[dealer's need, pone's need], each from 0 to `most`, under the rules of these games."""
    values = np.empty((most + 1, most + 1))
    _write_values(games[:1].copy()[0], reward, board, values)
    return values
