"""The `replies` encoding with the lookahead's payoffs in it, wherever the lookahead applies.

The network takes those payoffs as exact, and only corrects how likely each reply is.
"""

import numpy as np

from cribbage_agents.baselines.odds import may_hold
from cribbage_agents.neural.encodings import replies
from cribbage_agents.neural.encodings.replies import (
    EXACT,
    PAYOFF,
    PAYOFF_SCALE,
    PROBABILITY,
    REPLIES,
)
from cribbage_agents.neural.features import Features
from cribbage_agents.search import lookahead
from cribbage_agents.search.lookahead import LookaheadTables
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import DISCARD, Array, Games, Record

_LARGEST_PAYOFF = 16  # In points. A decision with a larger one is scaled down.


@compiled
def _mark_endings(games: Games, rows: Array, endings: Array) -> None:
    for i in range(len(rows)):
        endings[i] = lookahead.applies(games[rows[i]])


@inlined
def _write_lookahead(
    g: Record,
    use_scores: bool,
    tables: LookaheadTables,
    scratch: lookahead.Scratch,
    sums: Array,
    features: Features,
    i: int,
) -> None:
    needs, moves = lookahead.needs_of(g, tables, use_scores), features.moves[i]
    dealer_need, pone_need = needs if g["turn"] == g["dealer"] else needs[::-1]
    point, count = tables.slope[dealer_need, pone_need] + lookahead.POINT_WEIGHT, 0
    while count < len(moves) and features.cards[i, count]:
        lookahead.try_move(g, lowest(features.cards[i, count]), tables, needs, scratch, sums)
        for reply in range(REPLIES):
            gain = max(sums[1, reply], sums[2, reply]) / sums[0, reply] if sums[0, reply] else 0.0
            moves[count, PROBABILITY + reply], moves[count, PAYOFF + reply] = sums[0, reply], gain
            point = max(point, abs(gain) / _LARGEST_PAYOFF)
        moves[count, EXACT], count = 1, count + 1
    for k in range(count):
        for reply in range(REPLIES):
            if moves[k, PROBABILITY + reply]:  # The prior has the card's own points already.
                points = moves[k, PAYOFF + reply] / point - features.prior[i, k]
                moves[k, PAYOFF + reply] = points / PAYOFF_SCALE


@compiled
def _write(
    games: Games,
    rows: Array,
    endings: Array,
    use_scores: bool,
    tables: LookaheadTables,
    scratch: lookahead.Scratch,
    sums: Array,
    features: Features,
) -> None:
    for i in range(len(rows)):
        if endings[i]:
            g, passed_up = games[rows[i]], features.context[i, -RANKS:]
            pool = may_hold(g, 1 - g["turn"])
            lookahead.weigh_hands(g, use_scores, tables, pool, passed_up, scratch)
            _write_lookahead(g, use_scores, tables, scratch, sums, features, i)


def encode(
    tables: LookaheadTables, games: Games, rows: Array, phase: int, use_scores: bool
) -> Features:
    if phase == DISCARD:
        return replies.encode(games, rows, phase, use_scores)
    endings = np.empty(len(rows), np.bool_)
    _mark_endings(games, rows, endings)
    features = replies.encode_plays(games, rows, use_scores, estimated=~endings)
    sums = np.zeros((3, REPLIES))
    _write(games, rows, endings, use_scores, tables, lookahead.new_scratch(), sums, features)
    return features
