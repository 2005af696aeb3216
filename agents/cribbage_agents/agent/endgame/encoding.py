"""The endgame network's inputs, in the layout of the encoding `replies`.

The scores reach the network mostly as stakes, so what it learns at one score serves at others. It
is not shown its discards, of which the solver knows nothing, but they count in what it believes of
the other hand. Stored weights depend on the order and meaning of these numbers.
"""

import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent.endgame import moves
from cribbage_agents.agent.endgame.kept import other_seats_table, write_belief
from cribbage_agents.agent.endgame.moves import Scratch
from cribbage_agents.agent.endgame.stakes import MOST_PEGGED, OURS, THEIRS, write_stakes
from cribbage_agents.baselines.odds import need, own_show
from cribbage_agents.neural.encodings import engineered, replies
from cribbage_agents.neural.features import (
    Features,
    blank_features,
    one_hot,
    rank_counts,
    scalar,
    two_hot,
)
from cribbage_agents.rank_game.book import NO_BOOK
from cribbage_agents.search.lookahead import LookaheadTables
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import KEPT, RANKS, rank_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import top_rank, under_top
from cribbage_env.kernel.state import Array, Games, Record

WIDTHS = (255, moves.WIDTH)  # Of a context, and of a move.
USUAL_POINT = 0.03  # What a point is worth in a close game, in win chance.
_NEEDS = np.array([*range(9), 10, 12, 15, 18, 22, 27, 34, 45])


class Encoded(NamedTuple):
    features: Features
    point: Array  # [decision]: the win chance that one point of its payoffs stands for.


@inlined
def _write_stakes(g: Record, scratch: Scratch, point: float, out: Array, at: int) -> int:
    stakes = scratch.stakes
    for points in range(MOST_PEGGED):  # The worth of each side's next point, and of those after.
        ours = stakes.values[points + 1, 0] - stakes.values[points, 0]
        theirs = stakes.values[0, points] - stakes.values[0, points + 1]
        at = scalar(out, at, math.sqrt(max(ours / point, 0.0) / 2))
        at = scalar(out, at, math.sqrt(max(theirs / point, 0.0) / 2))
    # The values are the dealer's win chance, or for the pone its negative.
    win_chance = stakes.values[0, 0] + (0 if g["turn"] == g["dealer"] else 1)
    at = scalar(out, at, 2 * win_chance - 1)
    at = scalar(out, at, math.log(point / USUAL_POINT) / 2)
    for side in (OURS, THEIRS):
        for rank in range(RANKS):
            at = scalar(out, at, 2 * stakes.held[side, rank] / stakes.point[side])
    return at


@inlined
def _write_near_misses(g: Record, show: Array, out: Array, at: int) -> int:
    """The chances that the other seat's hand leaves it 1, 2, 3... points short."""
    for short_by in range(1, MOST_PEGGED + 1):
        points = need(g, 1) - short_by
        at = scalar(out, at, 4 * show[points] if 0 <= points < len(show) else 0.0)
    return at


@compiled
def write_context(g: Record, scratch: Scratch, point: float, out: Array) -> int:
    """Returns its width."""
    seat = g["turn"]
    at = one_hot(out, 0, rank_of(g["starter"]), RANKS)
    at = one_hot(out, at, int(seat == g["dealer"]), 2)
    at = two_hot(out, at, need(g, 0), _NEEDS)
    at = two_hot(out, at, need(g, 1), _NEEDS)
    at = two_hot(out, at, need(g, 0) - own_show(g), _NEEDS)
    at = _write_stakes(g, scratch, point, out, at)
    at = _write_near_misses(g, scratch.belief.show, out, at)
    at = rank_counts(out, at, g["kept"][seat] & g["played"])
    at = one_hot(out, at, size(g["hand"][seat]) - 1, KEPT)
    at = engineered.other_seat(g, 1 - seat, out, at)
    pile = g["pile"]
    for _ in range(engineered.PILE_DEPTH):
        at = one_hot(out, at, top_rank(pile), RANKS)
        pile = under_top(pile)
    at = engineered.opening(g, out, at)
    replies.write_scaled_passed_up(g, 1 - seat, out[at:])
    return at + RANKS


@compiled
def _write(
    games: Games,
    rows: Array,
    tables: LookaheadTables,
    kept: Array,
    scratch: Scratch,
    encoded: Encoded,
) -> None:
    features = encoded.features
    for i in range(len(rows)):
        g = games[rows[i]]
        kept_here = kept[other_seats_table(g)]
        write_belief(g, kept_here, scratch.belief)
        write_stakes(g, tables, scratch.belief, scratch.stakes)
        point = moves.write_moves(
            g, tables, kept_here, scratch, features.cards[i], features.moves[i]
        )
        write_context(g, scratch, point, features.context[i])
        encoded.point[i] = point


def encode(tables: LookaheadTables, kept: Array, games: Games, rows: Array) -> Encoded:
    """The plays that wait in these games. `kept` has the tables of kept.py."""
    encoded = Encoded(blank_features(len(rows), KEPT, *WIDTHS), np.empty(len(rows), np.float32))
    # This near the end, the book says little of what the other seat holds.
    _write(games, rows, tables._replace(book=NO_BOOK), kept, moves.new_scratch(), encoded)
    moves.write_book(tables.book, games, rows, encoded.features)
    return encoded
