"""The `tokens` encoding: the play as a sequence. docs/extending.md has its layout.

The moves are those of `plain`.
"""

from cribbage_agents.engine.moves import most_moves
from cribbage_agents.neural.encodings import observation
from cribbage_agents.neural.features import Features, blank_features, one_hot, rank_counts, scalar
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, RANKS, only, rank_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import (
    MAX_PLAYERS,
    PLAYED,
    RANKS_ALONE,
    RESET,
    SAID_GO,
    Array,
    Games,
    Record,
    side_of,
    starter_is_up,
)

FACTS = 64  # The columns before the tokens. The last few are spare.
_FIRST_CARD = 1  # Token 0 is padding.
_FIRST_GO = _FIRST_CARD + MAX_PLAYERS * RANKS
_RESET = _FIRST_GO + MAX_PLAYERS
_SCORE_SCALE = 60


def most_tokens(players: int) -> int:
    """A count that is reset had three cards or more, and at most a go from each seat."""
    cards = KEPT * players
    return cards + cards // 3 * (players + 1)


@inlined
def _clockwise(start: int, end: int, places: int) -> int:
    return (int(end) - int(start) + places) % places


@inlined
def _write_facts(g: Record, use_scores: bool, out: Array) -> None:
    seat, shown = g["turn"], g["task"] != RANKS_ALONE
    at = rank_counts(out, 0, g["hand"][seat])
    at = rank_counts(out, at, g["discards"][seat] if shown else 0)
    at = rank_counts(out, at, only(g["starter"]) if shown and starter_is_up(g) else 0)
    at = one_hot(out, at, _clockwise(seat, g["dealer"], g["players"]), MAX_PLAYERS)
    at = scalar(out, at, g["count"] / MAX_COUNT)
    for side in range(g["sides"] if shown and use_scores else 0):
        place = at + _clockwise(side_of(g, seat), side, g["sides"])
        out[place] = (g["target"] - g["scores"][side]) / _SCORE_SCALE


@inlined
def _write_tokens(g: Record, out: Array) -> None:
    at = FACTS
    for event in range(g["logged"]):
        kind, who = g["log_kind"][event], _clockwise(g["turn"], g["log_seat"][event], g["players"])
        if kind == PLAYED:
            at = scalar(out, at, _FIRST_CARD + RANKS * who + rank_of(g["log_card"][event]))
        elif kind == SAID_GO:
            at = scalar(out, at, _FIRST_GO + who)
        elif kind == RESET:
            at = scalar(out, at, _RESET)


@compiled
def _write(games: Games, rows: Array, use_scores: bool, context: Array) -> None:
    for i in range(len(rows)):
        _write_facts(games[rows[i]], use_scores, context[i])
        _write_tokens(games[rows[i]], context[i])


def shape(players: int, phase: int) -> tuple[int, int, int]:
    return most_moves(players, phase), FACTS + most_tokens(players), observation.MOVE_WIDTH


def encode(games: Games, rows: Array, phase: int, use_scores: bool) -> Features:
    features = blank_features(len(rows), *shape(int(games[0]["players"]), phase))
    _write(games, rows, use_scores, features.context)
    observation.write_moves(games, rows, features)
    return features
