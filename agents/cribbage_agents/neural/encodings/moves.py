"""The moves that a network chooses among: each way to discard, or each rank that can be played."""

import numpy as np

from cribbage_env.kernel.actions import MAX_SPLITS, action_of, split, split_count
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import KEPT, of_rank, only, rank_of
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DISCARD, Array, Games, Record
from cribbage_env.kernel.turns import legal_cards

NO_ACTION = -1


def most_moves(players: int, phase: int) -> int:
    return KEPT if phase != DISCARD else MAX_SPLITS if players == 2 else KEPT + 1


@compiled
def list_moves(g: Record, cards: Array) -> int:
    """Write the cards of each move, and return how many moves there are."""
    if g["phase"] == DISCARD:
        for k in range(split_count(g)):
            cards[k] = split(g, k)
        return split_count(g)
    legal, moves = legal_cards(g), 0
    while legal:
        cards[moves], moves = only(lowest(legal)), moves + 1
        legal &= ~of_rank(rank_of(lowest(legal)))
    return moves


@compiled
def _list_all(games: Games, rows: Array, cards: Array) -> None:
    for i in range(len(rows)):
        list_moves(games[rows[i]], cards[i])


def all_moves(games: Games, rows: Array, most: int) -> Array:
    """`Features.cards` for these decisions."""
    _list_all(games, rows, cards := np.zeros((len(rows), most), np.int64))
    return cards


@compiled
def _write_actions(games: Games, rows: Array, cards: Array, actions: Array) -> None:
    for i in range(len(rows)):
        for k in range(cards.shape[1]):
            actions[i, k] = action_of(games[rows[i]], cards[i, k]) if cards[i, k] else NO_ACTION


def actions_of(games: Games, rows: Array, cards: Array) -> Array:
    """The environment's action for each of `Features.cards`."""
    _write_actions(games, rows, cards, actions := np.empty_like(cards))
    return actions
