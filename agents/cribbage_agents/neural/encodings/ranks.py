"""The `ranks` encoding: a compact one of the play, from only what the rank game shows.

Besides the cards, it gives the points that each move pegs, and those of each reply, weighted by the
unseen cards of its rank. Discards are encoded as in `plain`.
"""

from cribbage_agents.engine.moves import list_moves
from cribbage_agents.neural.encodings import observation
from cribbage_agents.neural.features import Features, blank_features, hand_ranks, one_hot, scalar
from cribbage_agents.neural.sparse_layer import BLOCK
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, RANKS, SUITS, of_rank, rank_of, value_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import laid_on, peg_points, top_rank, under_top
from cribbage_env.kernel.state import DISCARD, PLAYED, Array, Games, Record, after

_PILE_SHOWN = 2  # Cards from the top.
# A seat that still has a choice has played two cards at most, and another's fourth tells nothing.
_OWN_PLAYS, _OTHERS_PLAYS = 2, 3
_CONTEXT_WIDTH = (2 + _OWN_PLAYS + _OTHERS_PLAYS + _PILE_SHOWN) * RANKS + 2 * KEPT + 3
_MOVE_WIDTH = max(2 * RANKS + MAX_COUNT + SUITS + 2, BLOCK)


@inlined
def _write_plays(g: Record, seat: int, most: int, out: Array, at: int) -> int:
    """The ranks of a seat's first cards, in order."""
    end = at + most * RANKS
    for event in range(g["logged"]):
        if g["log_kind"][event] == PLAYED and g["log_seat"][event] == seat and at < end:
            at = one_hot(out, at, rank_of(g["log_card"][event]), RANKS)
    return end


@inlined
def _write_context(g: Record, out: Array) -> None:
    seat, pile = g["turn"], g["pile"]
    at = _write_plays(g, seat, _OWN_PLAYS, out, hand_ranks(out, 0, g["hand"][seat]))
    at = _write_plays(g, after(g, seat, 1), _OTHERS_PLAYS, out, at)
    for _ in range(_PILE_SHOWN):
        at, pile = one_hot(out, at, top_rank(pile), RANKS), under_top(pile)
    at = one_hot(out, at, size(g["hand"][seat]) - 1, KEPT)
    at = one_hot(out, at, size(g["hand"][after(g, seat, 1)]), KEPT + 1)
    scalar(out, scalar(out, at, g["dealer"] == seat), g["said_go"] != 0)


@inlined
def _write_move(g: Record, rank: int, out: Array) -> None:
    seen, ordered = g["played"] | g["hand"][g["turn"]], g["ordered_runs"]
    pile, count = laid_on(g["pile"], rank), g["count"] + value_of(rank)
    at = one_hot(out, one_hot(out, 0, rank, RANKS), count - 1, MAX_COUNT)
    at = one_hot(out, at, size(seen & of_rank(rank)) - 1, SUITS)
    at = scalar(out, at, peg_points(g["pile"], g["count"], rank, ordered) / 2)
    risk = 0.0
    for reply in range(RANKS):
        if count + value_of(reply) <= MAX_COUNT and not g["said_go"]:
            out[at + reply] = (
                peg_points(pile, count, reply, ordered) * size(~seen & of_rank(reply)) / 8
            )
            risk += out[at + reply]
    scalar(out, at + RANKS, risk / 2)


@compiled
def _write(games: Games, rows: Array, features: Features) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        _write_context(g, features.context[i])
        for k in range(list_moves(g, features.cards[i])):
            _write_move(g, rank_of(lowest(features.cards[i, k])), features.moves[i, k])


def shape(players: int, phase: int) -> tuple[int, int, int]:
    if phase == DISCARD:
        return observation.shape(players, phase)
    return KEPT, _CONTEXT_WIDTH, _MOVE_WIDTH


def encode(games: Games, rows: Array, phase: int, use_scores: bool) -> Features:
    if phase == DISCARD:
        return observation.encode(games, rows, phase, use_scores)
    features = blank_features(len(rows), KEPT, _CONTEXT_WIDTH, _MOVE_WIDTH)
    _write(games, rows, features)
    return features
