"""An opening book: what each of the first four cards of a two-player play loses, by solving.

A line is the ranks played so far, read as a number in base 13. The book has a byte for each line
and each hand that its last player may have left, with the shorter lines first. A go ends the book.
It knows nothing of the scores, so its share in a move's value falls towards the end of the board.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import need
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import KEPT, RANKS, rank_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.show import rank_index, rank_indexes, rank_sets
from cribbage_env.kernel.state import PLAYED, SAID_GO, Array, Games, Record

CARDS_LEFT = (3, 3, 2, 2)  # To the seat that has played each card of a line.
DEPTH = len(CARDS_LEFT)
TEMPERATURE = 0.05  # At this, a softmax of the book's values is its mix.
LOSS = 8 * np.linspace(0, 1, 256) ** 2  # By byte, in points. Small losses need the finer steps.
NO_BOOK = np.zeros(0, np.uint8)
_PROBABILITY = np.exp(-LOSS / TEMPERATURE)
_HANDS = np.array([len(rank_sets(cards)) for cards in CARDS_LEFT])
_LINES = RANKS ** np.arange(1, DEPTH + 1)
_FIRST = np.cumsum([0, *_LINES * _HANDS])  # The first entry for each length of line.
ENTRIES = int(_FIRST[-1])
_MOST_SHARE = 0.75
_NO_SHARE_AT = 12  # The leader's points to go.
_MOST_SHARE_AT = 50
OFF_BOOK = -1
_OFF_BOOK_CHANCE = 0.3  # The chance of a play, from a seat that is not keeping to the book.


class Play(NamedTuple):
    first_entry: int  # That of the line which it made, or `OFF_BOOK`.
    rank: int


class _Line(NamedTuple):
    number: int
    cards: int
    is_past: bool  # The play has gone on beyond it.


def _without_rank(cards: int) -> Array:
    """By `rank_index` of so many cards, and one of their ranks: the `rank_index` of the rest."""
    hands = rank_sets(cards)
    table = np.zeros((len(hands), RANKS), np.int16)
    for place in range(cards):
        rest = rank_indexes(np.delete(hands, place, axis=1))
        table[np.arange(len(hands)), hands[:, place]] = rest
    return table


_AFTER_FIRST = _without_rank(KEPT)
_AFTER_SECOND = _without_rank(KEPT - 1)


@inlined
def share_of(g: Record, use_scores: bool) -> float:
    """The book's share in a move's value."""
    if not use_scores:
        return _MOST_SHARE
    leaders_need = min(need(g, 0), need(g, 1))
    way = (leaders_need - _NO_SHARE_AT) / (_MOST_SHARE_AT - _NO_SHARE_AT)
    return _MOST_SHARE * min(max(way, 0.0), 1.0)


@inlined
def _line_so_far(g: Record, most_cards: int) -> _Line:
    number = 0
    cards = 0
    for event in range(g["logged"]):
        if g["log_kind"][event] == SAID_GO or cards == most_cards:
            return _Line(number, cards, True)
        if g["log_kind"][event] == PLAYED:
            number = number * RANKS + rank_of(g["log_card"][event])
            cards += 1
    return _Line(number, cards, False)


@inlined
def _first_entry(line: int, cards: int) -> int:
    return int(_FIRST[cards - 1] + line * _HANDS[cards - 1])


@inlined
def nth_play(g: Record, nth: int) -> Play:
    """Counted from 1."""
    line = _line_so_far(g, nth)
    first_entry = _first_entry(line.number, nth) if line.cards == nth else OFF_BOOK
    return Play(first_entry, line.number % RANKS)


@inlined
def _chance_of_play(book: Array, share: float, play: Play, hand_left: int) -> float:
    by_the_book = _PROBABILITY[book[play.first_entry + hand_left]]
    return float(share * by_the_book + (1 - share) * _OFF_BOOK_CHANCE)


@inlined
def likelihood(book: Array, share: float, first: Play, second: Play, hand: int) -> float:
    """That a seat which kept this hand made these two plays."""
    three_left = _AFTER_FIRST[hand, first.rank]
    chance = _chance_of_play(book, share, first, three_left)
    if second.first_entry != OFF_BOOK:
        two_left = _AFTER_SECOND[three_left, second.rank]
        chance *= _chance_of_play(book, share, second, two_left)
    return chance


@compiled
def blend_values(
    book: Array, games: Games, rows: Array, use_scores: bool, moves: Array, values: Array
) -> None:
    """Give the book its share in the values of these moves, which are all plays."""
    for i in range(len(rows)):
        g = games[rows[i]]
        line = _line_so_far(g, DEPTH)
        if line.is_past or line.cards == DEPTH:
            continue
        for k in range(moves.shape[1]):
            if not moves[i, k]:
                break
            next_line = line.number * RANKS + rank_of(lowest(moves[i, k]))
            hand_left = rank_index(g["hand"][g["turn"]] & ~moves[i, k])
            book_value = -LOSS[book[_first_entry(next_line, line.cards + 1) + hand_left]]
            values[i, k] += share_of(g, use_scores) * (book_value - values[i, k])
