"""Determinization: worlds, which are whole deals that fit what the seat in turn knows.

Each world has an importance weight: the likelihood that the other seats would have moved as they
did, holding its cards. They are taken to follow a model policy, but to move at random with
probability `EPSILON`, or one unexpected move would leave no world that fits. Only the seat's own
view is read from the position.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.play import make_moves
from cribbage_agents.engine.policy import Policy, no_probabilities
from cribbage_env.kernel.actions import MAX_SPLITS, action_of, split, split_count
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import SUITS, of_rank, only, rank_of
from cribbage_env.kernel.hidden import redeal, ruled_out
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import below, derive, draw
from cribbage_env.kernel.state import (
    DISCARD,
    DISCARDED,
    MAX_PLAYERS,
    NO_HEELS,
    PLAYED,
    Array,
    Games,
    Record,
    side_of,
    starter_is_up,
)
from cribbage_env.kernel.turns import discard, legal_cards
from cribbage_env.view import read_log

EPSILON = 0.05
_FIRST_DRAW, _MOST_DRAWN = 2, 16  # In the play, for each world that is wanted.


class Position(NamedTuple):
    """A decision. One that was typed in may leave out things that its seat would know."""

    game: Games  # Just the one.
    knows_discards: bool = True
    knows_starter: bool = True
    suitless: int = 0  # Cards whose suits were made up.
    tens: int = 0  # Cards that were typed as x.


@compiled
def _deal_all(
    game: Games, knows_discards: bool, knows_starter: bool, key: int, worlds: Games, kept: Array
) -> None:
    """Turn copies of the position back to its start, with hidden cards that fit the gos."""
    g = game[0]
    no_starter = starter_is_up(g) and not knows_starter
    forgotten = only(g["starter"]) if no_starter else 0
    forgotten |= 0 if knows_discards else g["discards"][g["turn"]]
    for i in range(len(worlds)):
        redeal(g, g["turn"], forgotten, derive(key, i), worlds[i], kept)
        for event in range(g["logged"]):
            worlds[i]["scores"][side_of(g, g["log_seat"][event])] -= g["log_points"][event]
        if no_starter:
            worlds[i]["heels"] = NO_HEELS


@inlined
def _fits(world: Record, thrown: int, played: int, barred: int) -> bool:
    return thrown & played == 0 and world["hand"][world["turn"]] & ~thrown & ~played & barred == 0


@compiled
def _discard(
    game: Games, worlds: Games, probabilities: Array, epsilon: float, weights: Array, scratch: Array
) -> None:
    """Draw a discard from those that fit the seat's later play, by how likely each is."""
    g, seat, fits, likely = game[0], worlds[0]["turn"], scratch[0], scratch[1]
    played, barred = g["played"], ruled_out(g, seat)
    if seat == g["turn"]:
        played |= g["kept"][seat]
    for i in range(len(worlds)):
        world, ways, by_model = worlds[i], 0.0, 0.0
        for k in range(split_count(world)):
            fits[k] = _fits(world, split(world, k), played, barred)
            likely[k] = fits[k] * probabilities[i, action_of(world, split(world, k))]
            ways, by_model = ways + fits[k], by_model + (1 - epsilon) * likely[k]
        likelihood = by_model + epsilon * ways / split_count(world)
        # The hand was drawn as kept cards and discards, so once for each way that fits.
        weights[i] *= likelihood / ways
        word = derive(world["noise"], -1 - seat)
        at_random = below(word, 2**15) / 2**15 * likelihood >= by_model
        discard(world, split(world, draw(derive(word, 0), fits if at_random else likely)))


@compiled
def _with_a_choice(worlds: Games, rows: Array) -> int:
    found = 0
    for i in range(len(worlds)):
        legal = legal_cards(worlds[i])
        if legal & ~of_rank(rank_of(lowest(legal))):
            rows[found], found = i, found + 1
    return found


@compiled
def _weigh_play(
    worlds: Games, card: int, asked: Array, probabilities: Array, weights: Array
) -> None:
    """Weigh each world by this card's likelihood. The model was asked in those with a choice."""
    rank, answer = rank_of(card), 0
    for i in range(len(worlds)):
        legal, by_model = legal_cards(worlds[i]), 1.0
        if answer < len(asked) and asked[answer] == i:
            by_model, answer = 0.0, answer + 1
            for action in range(SUITS * rank, SUITS * (rank + 1)):
                by_model += probabilities[answer - 1, action]
        # Nobody reads anything into a suit, so the cards of a rank are played alike.
        weights[i] *= (1 - EPSILON) * by_model / size(legal & of_rank(rank)) + EPSILON / size(legal)


def weighted_worlds(position: Position, model: Policy, count: int, key: int) -> tuple[Games, Array]:
    """So many deals, each played up to the position, and their weights."""
    g, me = position.game[0], int(position.game[0]["turn"])
    worlds, weights, rows = position.game.repeat(count), np.ones(count), np.arange(count)
    kept = np.empty(MAX_PLAYERS, np.int64)
    _deal_all(position.game, position.knows_discards, position.knows_starter, key, worlds, kept)
    scratch, unasked = np.zeros((2, MAX_SPLITS)), no_probabilities(worlds, rows)
    for kind, seat, card, _ in read_log(g):
        if kind == DISCARDED and (seat == me or g["blind_discards"]):
            _discard(position.game, worlds, unasked, 1.0, weights, scratch)
        elif kind == DISCARDED:
            probabilities = model.probabilities(worlds, rows)
            _discard(position.game, worlds, probabilities, EPSILON, weights, scratch)
        elif kind == PLAYED:
            if seat != me:
                asked = np.empty(count, np.int64)
                asked = asked[: _with_a_choice(worlds, asked)]
                probabilities = model.probabilities(worlds, asked) if len(asked) else unasked
                _weigh_play(worlds, card, asked, probabilities, weights)
            make_moves(worlds, rows, np.full(count, only(card)))
    return worlds, weights


def resampled(worlds: Games, weights: Array, most: int, key: int) -> tuple[Games, Array]:
    """About `most` of the worlds, with weights that leave every mean as it was in expectation.

    Heavy worlds all stay, and a light one stays with a chance in proportion to its weight.
    """
    if len(weights) <= most:
        return worlds, weights / weights.sum()
    ranked = np.sort(weights)[::-1]
    rest = np.cumsum(ranked[::-1])[::-1][:most] / (most - np.arange(most))
    floor = rest[np.argmax(ranked[:most] <= rest)]
    marks = np.floor(np.cumsum(np.minimum(weights / floor, 1)) + below(key, 2**15) / 2**15)
    kept = np.flatnonzero(np.diff(marks, prepend=0))
    weights = np.maximum(weights[kept], floor)
    return worlds.take(kept), weights / weights.sum()


def effective_sample_size(weights: Array) -> float:
    """How many equally likely worlds these are worth."""
    return float(weights.sum() ** 2 / (weights @ weights))


def likely_worlds(position: Position, model: Policy, count: int, key: int) -> tuple[Games, Array]:
    """About so many worlds. More are drawn, and resampled, if most explain the play badly."""
    if position.game[0]["phase"] == DISCARD:
        return resampled(*weighted_worlds(position, model, count, key), count, key)
    worlds, weights = weighted_worlds(position, model, _FIRST_DRAW * count, key)
    wanted = min(len(weights) * count / effective_sample_size(weights), _MOST_DRAWN * count)
    if (more := int(wanted) - len(weights)) > 0:
        others, their_weights = weighted_worlds(position, model, more, derive(key, -2))
        worlds = np.concatenate([worlds, others], dtype=worlds.dtype)
        weights = np.concatenate([weights, their_weights])
    return resampled(worlds, weights, count, derive(key, -1))
