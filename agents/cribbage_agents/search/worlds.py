"""Whole deals that fit what the seat in turn knows, each weighed by how well it explains the rest.

The other seats are taken to move as a model bot does, but at random now and then: otherwise one
surprise would leave nothing that fits. Only the seat's own view is read from the position.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.bots.player import Player
from cribbage_agents.odds import ruled_out, unseen
from cribbage_env.kernel.actions import split, split_count
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import KEPT, NO_CARD, of_rank, only, rank_of
from cribbage_env.kernel.chance import below, derive
from cribbage_env.kernel.deal import gather, top_up
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import (
    DISCARD,
    DISCARDED,
    NO_HEELS,
    PLAYED,
    Array,
    Games,
    Record,
    after,
    hand_size,
    side_of,
    starter_is_up,
)
from cribbage_env.kernel.turns import discard, legal_cards, play

SLIP = 0.05  # How often another seat is taken to move at random.
_FIRST_DRAW, _MOST_DRAWN = 2, 16  # In the play, for each world that is wanted.


class Position(NamedTuple):
    """A decision. One that was typed in may leave out things that its seat would know."""

    game: Games  # Just the one.
    knows_discards: bool = True
    knows_starter: bool = True
    suitless: int = 0  # Cards whose suits were made up.


@compiled
def _deal(g: Record, knows_discards: bool, knows_starter: bool, word: int, world: Record) -> None:
    """Turn a copy of the position back to its start, with hidden cards that fit the gos."""
    me, taken = g["turn"], ~unseen(g)
    gather(world)
    world["deal"], world["dealer"] = g["deal"], g["dealer"]
    world["phase"], world["turn"] = DISCARD, after(g, g["dealer"], 1)
    world["count"] = world["said_go"] = 0
    world["key"], world["noise"] = 0, derive(word, 1)
    for event in range(g["logged"]):
        world["scores"][side_of(g, g["log_seat"][event])] -= g["log_points"][event]
    world["hand"][me] = g["hand"][me] | g["kept"][me] | (g["discards"][me] * knows_discards)
    taken &= ~(g["discards"][me] * (not knows_discards))
    if starter_is_up(g) and knows_starter:
        world["starter"] = g["starter"]
    elif starter_is_up(g):
        taken, world["heels"] = taken & ~only(g["starter"]), NO_HEELS
    # Each go rules out the lowest cards, so the pools nest. Fill the smallest first, to be uniform.
    waiting = (1 << g["players"]) - 1 - (1 << me)
    while waiting:
        seat = lowest(waiting)
        for other in range(g["players"]):
            if (waiting >> other) & 1 and ruled_out(g, other) > ruled_out(g, seat):
                seat = other
        shown = g["kept"][seat] & g["played"]
        world["hand"][seat], _, word = top_up(shown, KEPT, taken | ruled_out(g, seat), word)
        taken, waiting = taken | world["hand"][seat], waiting & ~(1 << seat)
    for seat in range(g["players"]):
        world["hand"][seat], taken, word = top_up(world["hand"][seat], hand_size(g), taken, word)
    world["crib"], taken, word = top_up(0, int(g["players"] == 3), taken, word)
    if world["starter"] == NO_CARD:
        world["starter"] = lowest(top_up(0, 1, taken, word)[0])


@compiled
def _deal_all(
    game: Games, knows_discards: bool, knows_starter: bool, key: int, worlds: Games
) -> None:
    for i in range(len(worlds)):
        _deal(game[0], knows_discards, knows_starter, derive(key, i), worlds[i])


@inlined
def _fits(world: Record, thrown: int, played: int, barred: int) -> bool:
    return thrown & played == 0 and world["hand"][world["turn"]] & ~thrown & ~played & barred == 0


@compiled
def _discard(game: Games, worlds: Games, moves: Array, slip: float, weights: Array) -> None:
    """Split each hand in a way that fits its later play, as the model would if it can."""
    g, seat = game[0], worlds[0]["turn"]
    played, barred = g["played"], ruled_out(g, seat)
    if seat == g["turn"]:
        played |= g["kept"][seat]
    for i in range(len(worlds)):
        world, ways = worlds[i], 0
        for index in range(split_count(world)):
            ways += _fits(world, split(world, index), played, barred)
        by_model = (1 - slip) * _fits(world, moves[i], played, barred) if slip < 1 else 0.0
        by_slip = slip * ways / split_count(world)
        # The hand was drawn as kept cards and discards, so once for each way that fits.
        weights[i] *= (by_model + by_slip) / ways
        word, thrown = derive(world["noise"], -1 - seat), moves[i]
        if below(word, 2**15) / 2**15 * (by_model + by_slip) >= by_model:
            skip = below(derive(word, 0), ways)
            for index in range(split_count(world)):
                if _fits(world, split(world, index), played, barred):
                    thrown, skip = split(world, index) if skip == 0 else thrown, skip - 1
        discard(world, thrown)


@compiled
def _with_a_choice(worlds: Games, rows: Array) -> int:
    found = 0
    for i in range(len(worlds)):
        legal = legal_cards(worlds[i])
        if legal & ~of_rank(rank_of(lowest(legal))):
            rows[found], found = i, found + 1
    return found


@compiled
def _play(worlds: Games, card: int, moves: Array, own: bool, weights: Array) -> None:
    """Play a card that was seen. `moves` has the model's choice, or 0 where there was none."""
    for i in range(len(worlds)):
        legal, alike = legal_cards(worlds[i]), of_rank(rank_of(card))
        if not own:
            # Nobody reads anything into a suit, so the cards of a rank are played alike.
            agrees = moves[i] == 0 or moves[i] & alike != 0
            weights[i] *= (1 - SLIP) * agrees / size(legal & alike) + SLIP / size(legal)
        play(worlds[i], card)


def weighted_worlds(position: Position, model: Player, count: int, key: int) -> tuple[Games, Array]:
    """So many deals, each played up to the position, and their weights."""
    g, me = position.game[0], int(position.game[0]["turn"])
    worlds, weights, rows = position.game.repeat(count), np.ones(count), np.arange(count)
    _deal_all(position.game, position.knows_discards, position.knows_starter, key, worlds)
    for event in range(g["logged"]):
        kind, seat, moves = g["log_kind"][event], g["log_seat"][event], np.zeros(count, np.int64)
        if kind == DISCARDED and (seat == me or g["blind_discards"]):
            _discard(position.game, worlds, moves, 1.0, weights)
        elif kind == DISCARDED:
            _discard(position.game, worlds, model.decide(worlds, rows), SLIP, weights)
        elif kind == PLAYED:
            asked = np.empty(count, np.int64)
            if seat != me and len(asked := asked[: _with_a_choice(worlds, asked)]):
                moves[asked] = model.decide(worlds, asked)
            _play(worlds, int(g["log_card"][event]), moves, bool(seat == me), weights)
    return worlds, weights


def thinned(worlds: Games, weights: Array, most: int, key: int) -> tuple[Games, Array]:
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


def effective_count(weights: Array) -> float:
    """How many equally likely worlds these are worth."""
    return float(weights.sum() ** 2 / (weights @ weights))


def likely_worlds(position: Position, model: Player, count: int, key: int) -> tuple[Games, Array]:
    """About so many worlds. More are drawn, and thinned, if most explain the play badly."""
    if position.game[0]["phase"] == DISCARD:
        return thinned(*weighted_worlds(position, model, count, key), count, key)
    worlds, weights = weighted_worlds(position, model, _FIRST_DRAW * count, key)
    wanted = min(len(weights) * count / effective_count(weights), _MOST_DRAWN * count)
    if (more := int(wanted) - len(weights)) > 0:
        others, their_weights = weighted_worlds(position, model, more, derive(key, -2))
        worlds = np.concatenate([worlds, others], dtype=worlds.dtype)
        weights = np.concatenate([weights, their_weights])
    return thinned(worlds, weights, count, derive(key, -1))
