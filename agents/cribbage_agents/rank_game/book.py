"""An opening book: what each of the first four cards of a two-player play loses, by solving.

A line is the ranks played so far, read as a number in base 13. The book has a byte for each line
and each hand that its last player may have left, with the shorter lines first. A go ends the book.
It knows nothing of the scores, so its share in a move's value falls towards the end of the board.
"""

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
_FIRST = np.cumsum([0, *_HANDS * RANKS ** np.arange(1, DEPTH + 1)])
ENTRIES = int(_FIRST[-1])
_MOST_SHARE, _NO_SHARE_AT, _MOST_SHARE_AT = 0.75, 12, 50  # By the leader's points to go.
_OFF_BOOK = 0.3  # The chance of a play, from a seat that is not keeping to the book.

Play = tuple[int, int]  # The first entry of the line that it made, or -1, and its rank.


def _without_rank(cards: int) -> Array:
    """By `rank_index` of so many cards, and one of their ranks: the `rank_index` of the rest."""
    hands = rank_sets(cards)
    table = np.zeros((len(hands), RANKS), np.int16)
    for place in range(cards):
        rest = rank_indexes(np.delete(hands, place, axis=1))
        table[np.arange(len(hands)), hands[:, place]] = rest
    return table


_AFTER_FIRST, _AFTER_SECOND = _without_rank(KEPT), _without_rank(KEPT - 1)


@inlined
def share_of(g: Record, use_scores: bool) -> float:
    way = (min(need(g, 0), need(g, 1)) - _NO_SHARE_AT) / (_MOST_SHARE_AT - _NO_SHARE_AT)
    return _MOST_SHARE * (min(max(way, 0.0), 1.0) if use_scores else 1.0)


@inlined
def _line(g: Record, most: int) -> tuple[int, int, bool]:
    """The line of up to so many cards, its length, and whether the play has gone past it."""
    line = cards = 0
    for event in range(g["logged"]):
        if g["log_kind"][event] == SAID_GO or cards == most:
            return line, cards, True
        if g["log_kind"][event] == PLAYED:
            line, cards = line * RANKS + rank_of(g["log_card"][event]), cards + 1
    return line, cards, False


@inlined
def _first_entry(line: int, cards: int) -> int:
    return int(_FIRST[cards - 1] + line * _HANDS[cards - 1])


@inlined
def nth_play(g: Record, nth: int) -> Play:
    """Counted from 1."""
    line, cards, _ = _line(g, nth)
    return (_first_entry(line, cards) if cards == nth else -1), line % RANKS


@inlined
def likelihood(book: Array, share: float, first: Play, second: Play, hand: int) -> float:
    """That a seat which kept this hand made these two plays."""
    rest = _AFTER_FIRST[hand, first[1]]
    chance = share * _PROBABILITY[book[first[0] + rest]] + (1 - share) * _OFF_BOOK
    if second[0] >= 0:
        entry = second[0] + _AFTER_SECOND[rest, second[1]]
        chance *= share * _PROBABILITY[book[entry]] + (1 - share) * _OFF_BOOK
    return float(chance)


@compiled
def blend_values(
    book: Array, games: Games, rows: Array, use_scores: bool, cards: Array, values: Array
) -> None:
    """Give the book its share in the values of these moves, which are all plays."""
    for i in range(len(rows)):
        g = games[rows[i]]
        line, played, past = _line(g, DEPTH)
        for k in range(0 if past or played == DEPTH else cards.shape[1]):
            if cards[i, k]:
                first = _first_entry(line * RANKS + rank_of(lowest(cards[i, k])), played + 1)
                loss = LOSS[book[first + rank_index(g["hand"][g["turn"]] & ~cards[i, k])]]
                values[i, k] -= share_of(g, use_scores) * (loss + values[i, k])
