"""The `plain` encoding, which PPO uses: the environment's observation, laid out move by move.

This only rearranges bytes. Unlike engineered.py, it knows nothing of what scores.
"""

import functools
from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.moves import list_moves, most_moves
from cribbage_agents.neural.features import Features, blank_features, hand_ranks, one_hot
from cribbage_agents.neural.sparse_layer import BLOCK, list_nonzero
from cribbage_env.kernel import observation
from cribbage_env.kernel.actions import action_of, as_shown
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    KEPT,
    MAX_COUNT,
    RANKS,
    SUITS,
    of_suit,
    only,
    rank_of,
    value_of,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import DISCARD, Array, Games

MOVE_WIDTH = 5 * RANKS + MAX_COUNT
_CARD_SETS = ("hand", "discards", "all_hands", "all_discards", "crib", "drawn_starter")
SCORES = ("scores", "points_to_go")
_SCALES = dict.fromkeys(SCORES, 1 / 60) | {"cards_held": 1 / KEPT}
_FEW_FIELDS = {
    "discard": ("hand", "dealer", *SCORES),
    "rank_state": ("pile", "count", "said_go", "cards_held", "dealer", "turn", "all_hands"),
}


class Projection(NamedTuple):
    """Byte `i`, times `scale[i]`, is added to input `place[i]`. A scale of 0 leaves it out."""

    place: Array
    scale: Array
    width: int


@functools.cache
def projection(players: int, use_scores: bool, part: str) -> Projection:
    """For a `discard`, a `play`, the `state` or the rank game's `rank_state`.

    Sets of cards become counts of ranks.
    """
    sizes = (observation.state_fields if part.endswith("state") else observation.fields)(players)
    place = np.zeros(sum(sizes.values()), np.int64)
    scale = np.zeros(len(place), np.float32)
    width = 0
    for name, where in observation.layout(sizes).items():
        if name == "sorted_hand" or name not in _FEW_FIELDS.get(part, sizes):
            continue
        places = np.arange(sizes[name]) // (SUITS if name in _CARD_SETS else 1)
        place[where] = width + places
        if use_scores or name not in SCORES:
            scale[where] = _SCALES.get(name, 1)
        width += int(places[-1]) + 1
    return Projection(place, scale, max(width, BLOCK))


@compiled
def _project(rows: Array, how: Projection, out: Array, nonzero: Array) -> None:
    for i in range(len(rows)):
        row = rows[i, : len(how.place)]
        for k in range(list_nonzero(row, nonzero)):  # Fewer than a tenth of the bytes.
            byte = nonzero[k]
            out[i, how.place[byte]] += how.scale[byte] * row[byte]


def project(rows: Array, how: Projection, out: Array) -> None:
    _project(rows, how, out, np.empty_like(how.place))


@compiled
def write_observations(games: Games, rows: Array, observations: Array) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        observation.write_observation(g, g["turn"], observations[i])


def observe(games: Games, rows: Array) -> Array:
    """What the seat in turn sees in each game, less the parts that muggins adds at the end."""
    players, muggins = int(games[0]["players"]), bool(games[0]["muggins"])
    out = np.empty((len(rows), sum(observation.fields(players, muggins).values())), np.uint8)
    write_observations(games, rows, out)
    return np.ascontiguousarray(out[:, : sum(observation.fields(players).values())])


@inlined
def _write_move(hand: int, cards: int, count: int, out: Array) -> None:
    left, suited = hand & ~cards, 0
    at = hand_ranks(out, hand_ranks(out, 0, left), cards)
    for suit in range(SUITS):
        suited = max(suited, size(left & of_suit(suit)))
    at = one_hot(out, at, suited, RANKS)
    one_hot(out, at, count - 1, MAX_COUNT)


@compiled
def write_moves(games: Games, rows: Array, features: Features) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        hand = as_shown(g, g["hand"][g["turn"]])
        for k in range(list_moves(g, features.cards[i])):
            cards, count = features.cards[i, k], 0
            if g["phase"] != DISCARD:
                count = g["count"] + value_of(rank_of(lowest(cards)))
                cards = only(action_of(g, cards))  # As the observation names it.
            _write_move(hand, cards, count, features.moves[i, k])


def shape(players: int, phase: int) -> tuple[int, int, int]:
    part = "discard" if phase == DISCARD else "play"
    return most_moves(players, phase), projection(players, True, part).width, MOVE_WIDTH


def encode(games: Games, rows: Array, phase: int, use_scores: bool) -> Features:
    players = int(games[0]["players"])
    features = blank_features(len(rows), *shape(players, phase))
    how = projection(players, use_scores, "discard" if phase == DISCARD else "play")
    project(observe(games, rows), how, features.context)
    write_moves(games, rows, features)
    return features
