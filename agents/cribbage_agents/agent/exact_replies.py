"""The `replies` encoding with the lookahead's payoffs in it, once the play is near its end.

The network takes those payoffs as exact, and only corrects how likely each reply is.
"""

import numpy as np

from cribbage_agents.neural.encodings import replies
from cribbage_agents.neural.encodings.replies import (
    EXACT,
    PAYOFF,
    PAYOFF_SCALE,
    PROBABILITY,
    REPLIES,
)
from cribbage_agents.neural.features import Features
from cribbage_agents.search.lookahead import (
    LookaheadTables,
    ReplyValues,
    is_ending,
    new_reply_values,
    point_worth,
    try_move,
)
from cribbage_agents.search.lookahead_hands import HiddenCards, new_hidden_cards, weigh_hands
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import DISCARD, Array, Games

_LARGEST_PAYOFF = 16  # In points. A decision with a larger one is scaled down.


@compiled
def _mark_endings(games: Games, rows: Array, endings: Array) -> None:
    for i in range(len(rows)):
        endings[i] = is_ending(games[rows[i]])


@inlined
def _write_move(found: ReplyValues, move: Array) -> float:
    """Returns the size of the largest gain."""
    largest = 0.0
    for reply in range(REPLIES):
        move[PROBABILITY + reply] = found.chance[reply]
        move[PAYOFF + reply] = found.gain[reply]
        largest = max(largest, abs(found.gain[reply]))
    move[EXACT] = 1
    return largest


@inlined
def _put_in_points(move: Array, point: float, prior: float) -> None:
    """The prior has the card's own points already, so they come off each payoff."""
    for reply in range(REPLIES):
        if move[PROBABILITY + reply]:
            points = move[PAYOFF + reply] / point - prior
            move[PAYOFF + reply] = points / PAYOFF_SCALE


@compiled
def _write(
    games: Games,
    rows: Array,
    endings: Array,
    use_scores: bool,
    tables: LookaheadTables,
    hidden: HiddenCards,
    found: ReplyValues,
    features: Features,
) -> None:
    for i in range(len(rows)):
        if not endings[i]:
            continue
        g = games[rows[i]]
        cards = features.cards[i]
        weigh_hands(g, use_scores, tables.kept, tables.book, hidden)
        point = point_worth(g, tables, use_scores)
        for k in range(len(cards)):
            if cards[k]:
                try_move(g, lowest(cards[k]), use_scores, tables, hidden, found)
                largest = _write_move(found, features.moves[i, k])
                point = max(point, largest / _LARGEST_PAYOFF)
        for k in range(len(cards)):
            _put_in_points(features.moves[i, k], point, features.prior[i, k])


def encode(
    tables: LookaheadTables, games: Games, rows: Array, phase: int, use_scores: bool
) -> Features:
    if phase == DISCARD:
        return replies.encode(games, rows, phase, use_scores)
    endings = np.empty(len(rows), np.bool_)
    _mark_endings(games, rows, endings)
    features = replies.encode_plays(games, rows, use_scores, estimated=~endings)
    _write(
        games, rows, endings, use_scores, tables, new_hidden_cards(), new_reply_values(), features
    )
    return features
