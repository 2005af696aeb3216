"""Each move as the endgame network sees it, with what each reply to it would be worth."""

import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent.endgame.kept import Belief, new_belief
from cribbage_agents.agent.endgame.stakes import OURS, THEIRS, Stakes, new_stakes, value_of_gains
from cribbage_agents.baselines.odds import may_hold
from cribbage_agents.engine.moves import list_moves
from cribbage_agents.neural.encodings import engineered, replies
from cribbage_agents.neural.encodings.replies import (
    NO_REPLY,
    PAYOFF,
    PAYOFF_SCALE,
    PROBABILITY,
    REPLIES,
)
from cribbage_agents.neural.features import Features
from cribbage_agents.rank_game import book
from cribbage_agents.search.lookahead import (
    LookaheadTables,
    ReplyValues,
    is_ending,
    new_reply_values,
    try_move,
)
from cribbage_agents.search.lookahead_ending import Points
from cribbage_agents.search.lookahead_hands import HiddenCards, new_hidden_cards, weigh_hands
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import (
    MAX_COUNT,
    MAX_VALUE,
    RANKS,
    only,
    rank_of,
    value_of,
    without_lowest,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import top_rank
from cribbage_env.kernel.state import Array, Games, Record

# A move ends with these three numbers, and then with the rows of the encoding `replies`.
_BOOK_CHANCE, _BOOK_VALUE, _MEAN_PAYOFF = range(PAYOFF - 3, PAYOFF)
CARD_WIDTH = 182  # What `write_card` fills, at the start.
WIDTH = CARD_WIDTH - _BOOK_CHANCE
_LARGEST_PAYOFF = 12  # In points. A decision with a larger one is scaled down.
_WORST_BOOK_VALUE = -2
_NEAR = 4  # Ranks that are further apart seldom meet in a run.


class Scratch(NamedTuple):
    belief: Belief
    stakes: Stakes
    hidden: HiddenCards
    replies: ReplyValues


def new_scratch() -> Scratch:
    return Scratch(new_belief(), new_stakes(), new_hidden_cards(), new_reply_values())


@inlined
def _write_sums(count: int, left: int, out: Array, at: int) -> int:
    """The counts that one of these cards would make, and two of them, and two on a new count."""
    with_one = at - 1
    with_two = with_one + MAX_COUNT
    on_new_count = with_two + MAX_COUNT
    while left:
        first = value_of(rank_of(lowest(left)))
        left = without_lowest(left)
        if count + first <= MAX_COUNT:
            out[with_one + count + first] = 1
        others = left
        while others:
            both = first + value_of(rank_of(lowest(others)))
            others = without_lowest(others)
            out[on_new_count + both] = 1
            if count + both <= MAX_COUNT:
                out[with_two + count + both] = 1
    return at + 2 * MAX_COUNT + 2 * MAX_VALUE


@inlined
def _write_gaps(rank: int, left: int, out: Array, at: int) -> int:
    """How far each of these cards lies above or below a rank, if there is one."""
    while left and rank >= 0:
        gap = rank_of(lowest(left)) - rank
        left = without_lowest(left)
        if abs(gap) <= _NEAR:
            out[at + _NEAR + gap] = 1
    return at + 2 * _NEAR + 1


@compiled
def write_card(g: Record, card: int, out: Array) -> int:
    """What the card does, and how the rest of the hand fits after it. Returns the width."""
    left = g["hand"][g["turn"]] & ~only(card)
    at, _ = engineered.play_features(g, card, True, out)
    at = _write_sums(g["count"] + value_of(rank_of(card)), left, out, at)
    at = _write_gaps(rank_of(card), left, out, at)
    return _write_gaps(top_rank(g["pile"]), left, out, at)


@inlined
def _estimate_replies(
    g: Record, card: int, tables: LookaheadTables, scratch: Scratch, move: Array
) -> None:
    """As in the encoding `replies`, but in win chance, and for the hands that matter."""
    belief = scratch.belief
    stakes = scratch.stakes
    replies.write_replies(g, card, may_hold(g, 1 - g["turn"]), True, move)
    for reply in range(REPLIES):
        if move[PROBABILITY + reply]:
            gains = Points(int(move[replies.OURS + reply]), int(move[replies.THEIRS + reply]))
            move[PAYOFF + reply] = value_of_gains(g, tables, belief, stakes, gains)

    total = 0.0
    for rank in range(RANKS):
        if move[PROBABILITY + rank]:
            move[PROBABILITY + rank] = stakes.held[OURS, rank] + stakes.held[THEIRS, rank]
            total += move[PROBABILITY + rank]
    for rank in range(RANKS):
        if move[PROBABILITY + rank]:
            move[PROBABILITY + rank] *= (1 - move[PROBABILITY + NO_REPLY]) / total


@inlined
def _look_ahead(
    g: Record, card: int, tables: LookaheadTables, scratch: Scratch, move: Array
) -> None:
    """The move is not marked `EXACT`, so that the network may correct it, and mix."""
    try_move(g, card, True, tables, scratch.hidden, scratch.replies)
    for reply in range(REPLIES):
        move[PROBABILITY + reply] = scratch.replies.chance[reply]
        move[PAYOFF + reply] = scratch.replies.gain[reply]


@inlined
def _measure_from_best(moves: Array) -> float:
    """Take the best move's mean off every payoff. Returns the size of the largest that is left."""
    best = -math.inf
    for move in moves:
        for reply in range(REPLIES):
            move[_MEAN_PAYOFF] += move[PROBABILITY + reply] * move[PAYOFF + reply]
        best = max(best, move[_MEAN_PAYOFF])
    largest = 0.0
    for move in moves:
        move[_MEAN_PAYOFF] -= best
        for reply in range(REPLIES):
            if move[PROBABILITY + reply]:
                move[PAYOFF + reply] -= best
                largest = max(largest, abs(move[PAYOFF + reply]))
    return largest


@compiled
def write_moves(
    g: Record, tables: LookaheadTables, kept: Array, scratch: Scratch, cards: Array, moves: Array
) -> float:
    """From the belief and the stakes in `scratch`. Returns a point's worth, in win chance."""
    count = list_moves(g, cards)
    if is_ending(g):
        weigh_hands(g, True, kept, tables.book, scratch.hidden)
    for k in range(count):
        card = lowest(cards[k])
        write_card(g, card, moves[k])
        if is_ending(g):
            _look_ahead(g, card, tables, scratch, moves[k])
        else:
            _estimate_replies(g, card, tables, scratch, moves[k])

    largest = _measure_from_best(moves[:count])
    usual = (scratch.stakes.point[OURS] + scratch.stakes.point[THEIRS]) / 2
    point = max(usual, largest / _LARGEST_PAYOFF)
    for k in range(count):
        for at in range(_MEAN_PAYOFF, PROBABILITY):
            moves[k, at] /= point * PAYOFF_SCALE
    return float(point)


def write_book(opening_book: Array, games: Games, rows: Array, features: Features) -> None:
    """What the book says of each move. Both numbers are 0 for its best, and where it is silent."""
    if not len(opening_book):
        return
    values = np.zeros(features.cards.shape)
    book.blend_values(opening_book, games, rows, False, features.cards, values)
    features.moves[:, :, _BOOK_VALUE] = 2 * np.maximum(values, _WORST_BOOK_VALUE)
    features.moves[:, :, _BOOK_CHANCE] = np.expm1(values / book.TEMPERATURE)
