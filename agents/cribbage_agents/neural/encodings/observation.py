"""The `plain` encoding, which PPO uses: the environment's observation, laid out move by move.

This only rearranges bytes. Unlike engineered.py, it knows nothing of what scores.
"""

import functools
from typing import NamedTuple

import numpy as np

from cribbage_agents.neural.features import Features, blank_features, hand_ranks, one_hot
from cribbage_agents.neural.simd import LANES
from cribbage_env.kernel import observation
from cribbage_env.kernel.actions import (
    MAX_ACTIONS,
    MAX_SPLITS,
    PAIRS,
    action_cards,
    action_count,
    write_mask,
)
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    CARDS,
    KEPT,
    MAX_COUNT,
    RANKS,
    SUITS,
    nth,
    of_rank,
    of_suit,
    only,
    rank_of,
    value_of,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import DISCARD, RANKS_ALONE, Array, Games

_MOVE_WIDTH = 5 * RANKS + MAX_COUNT
_CARD_SETS = ("hand", "discards", "all_hands", "all_discards", "crib", "drawn_starter")
_SCORES = ("scores", "points_to_go")
_SCALES = dict.fromkeys(_SCORES, 1 / 60) | {"cards_held": 1 / KEPT}


class Projection(NamedTuple):
    """Byte `source[i]`, times `scale[i]`, is added to input `place[i]`."""

    source: Array
    place: Array
    scale: Array
    width: int


@functools.cache
def projection(players: int, use_scores: bool, part: str) -> Projection:
    """For a `discard`, a `play` or the `state`. Sets of cards become counts of ranks."""
    sizes = observation.state_fields(players) if part == "state" else observation.fields(players)
    source: list[int] = []
    place, scale, width = [], [], 0
    for name, where in observation.layout(sizes).items():
        if name == "sorted_hand" or (
            part == "discard" and name not in ("hand", "dealer", *_SCORES)
        ):
            continue
        places = np.arange(sizes[name]) // (SUITS if name in _CARD_SETS else 1)
        source += range(where.start, where.stop)
        place += (width + places).tolist()
        scale += [_SCALES.get(name, 1) * (use_scores or name not in _SCORES)] * sizes[name]
        width += places[-1] + 1
    return Projection(
        np.array(source), np.array(place), np.array(scale, np.float32), max(int(width), LANES)
    )


@compiled
def project(rows: Array, how: Projection, out: Array) -> None:
    for i in range(len(rows)):
        for k in range(len(how.source)):
            if rows[i, how.source[k]]:
                out[i, how.place[k]] += how.scale[k] * rows[i, how.source[k]]


@inlined
def _read_set(row: Array, at: int) -> int:
    cards = 0
    for card in range(CARDS):
        cards |= int(row[at + card] != 0) << card
    return cards


@inlined
def _write_move(hand: int, cards: int, count: int, out: Array) -> None:
    left, suited = hand & ~cards, 0
    at = hand_ranks(out, hand_ranks(out, 0, left), cards)
    for suit in range(SUITS):
        suited = max(suited, size(left & of_suit(suit)))
    at = one_hot(out, at, suited, RANKS)
    one_hot(out, at, count - 1, MAX_COUNT)


@compiled
def _write_moves(
    observations: Array, masks: Array, phase: int, hand_at: int, count_at: int, features: Features
) -> None:
    for i in range(len(observations)):
        hand, legal, count = _read_set(observations[i], hand_at), _read_set(masks[i], 0), 0
        while not observations[i, count_at + count]:
            count += 1
        for k in range(features.cards.shape[1]):
            if phase == DISCARD and masks.shape[1] == MAX_ACTIONS:
                cards = only(nth(hand, PAIRS[k, 0])) | only(nth(hand, PAIRS[k, 1]))
            elif legal:
                cards = only(lowest(legal))
                legal &= ~(cards if phase == DISCARD else of_rank(rank_of(lowest(cards))))
            else:
                break
            features.cards[i, k] = cards
            reached = 0 if phase == DISCARD else count + value_of(rank_of(lowest(cards)))
            _write_move(hand, cards, reached, features.moves[i, k])


def shape(players: int, phase: int) -> tuple[int, int, int]:
    moves = KEPT if phase != DISCARD else MAX_SPLITS if players == 2 else KEPT + 1
    return (
        moves,
        projection(players, True, "discard" if phase == DISCARD else "play").width,
        _MOVE_WIDTH,
    )


def encode_observations(
    observations: Array, masks: Array, players: int, phase: int, use_scores: bool
) -> Features:
    """The decisions in these observations, which are all of one phase."""
    features = blank_features(len(observations), *shape(players, phase))
    layout = observation.layout(observation.fields(players))
    project(
        observations,
        projection(players, use_scores, "discard" if phase == DISCARD else "play"),
        features.context,
    )
    _write_moves(observations, masks, phase, layout["hand"].start, layout["count"].start, features)
    return features


def actions_of(features: Features, chosen: Array) -> Array:
    """The environment's actions for a choice of move in each decision."""
    if features.cards.shape[1] == MAX_SPLITS:
        return CARDS + chosen
    return np.bitwise_count(features.cards[np.arange(len(chosen)), chosen] - 1)


@compiled
def _observe(games: Games, rows: Array, observations: Array, masks: Array) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        observation.write_observation(g, g["turn"], observations[i])
        write_mask(g, g["turn"], masks[i])


@compiled
def _restore_suits(games: Games, rows: Array, cards: Array) -> None:
    """From the cards that the rank game shows to those that the seat really holds."""
    for i in range(len(rows)):
        for k in range(cards.shape[1]):
            cards[i, k] = action_cards(games[rows[i]], lowest(cards[i, k]))


def encode(games: Games, rows: Array, phase: int, use_scores: bool) -> Features:
    players = int(games[0]["players"])
    observations = np.empty((len(rows), sum(observation.fields(players).values())), np.uint8)
    masks = np.empty((len(rows), action_count(players)), np.int8)
    _observe(games, rows, observations, masks)
    features = encode_observations(observations, masks, players, phase, use_scores)
    if games[0]["task"] == RANKS_ALONE:
        _restore_suits(games, rows, features.cards)
    return features
