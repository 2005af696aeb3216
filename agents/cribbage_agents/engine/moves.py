"""A seat's distinct moves: each way to discard, or each rank that it can play.

Suits do not matter in the play, so the lowest card of a rank stands for that rank.
"""

import numpy as np

from cribbage_env.kernel.actions import MAX_SPLITS, action_of, split, split_count
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import KEPT, of_rank, only, rank_of
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DISCARD, Array, Games, Record
from cribbage_env.kernel.turns import legal_cards

NO_ACTION = -1


def most_moves(players: int, phase: int) -> int:
    if phase != DISCARD:
        return KEPT
    return MAX_SPLITS if players == 2 else KEPT + 1


@compiled
def list_moves(g: Record, moves: Array) -> int:
    """Write each move as a set of cards, and return how many there are."""
    if g["phase"] == DISCARD:
        for k in range(split_count(g)):
            moves[k] = split(g, k)
        return split_count(g)
    legal = legal_cards(g)
    count = 0
    while legal:
        card = lowest(legal)
        moves[count] = only(card)
        count += 1
        legal &= ~of_rank(rank_of(card))
    return count


def distinct_moves(g: Record) -> Array:
    """The moves of the seat in turn, each as a set of cards."""
    moves = np.zeros(MAX_SPLITS, np.int64)
    return moves[: list_moves(g, moves)]


@compiled
def _list_all(games: Games, rows: Array, moves: Array) -> None:
    for i in range(len(rows)):
        list_moves(games[rows[i]], moves[i])


def all_moves(games: Games, rows: Array, most: int) -> Array:
    """[row, move]: each decision's moves, padded with empty sets."""
    moves = np.zeros((len(rows), most), np.int64)
    _list_all(games, rows, moves)
    return moves


@compiled
def _write_actions(games: Games, rows: Array, moves: Array, actions: Array) -> None:
    for i in range(len(rows)):
        for k in range(moves.shape[1]):
            actions[i, k] = action_of(games[rows[i]], moves[i, k]) if moves[i, k] else NO_ACTION


def actions_of(games: Games, rows: Array, moves: Array) -> Array:
    """The environment's action for each of `all_moves`."""
    actions = np.empty_like(moves)
    _write_actions(games, rows, moves, actions)
    return actions
