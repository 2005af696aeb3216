"""Determinization: worlds, which are whole deals that fit what the seat in turn knows.

Each world has an importance weight: the likelihood that the other seats would have moved as they
did, holding its cards. Only the seat's own view is read from the position.
"""

import numpy as np

from cribbage_agents.engine.evaluator import Position, Range
from cribbage_agents.engine.play import make_moves
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.hands import FITTING, number_hands
from cribbage_agents.rank_game.tree import drawn, root, ways_to_draw
from cribbage_agents.search.intervals import effective_sample_size
from cribbage_agents.search.ranges.likelihood import likelihoods, rank_likelihoods
from cribbage_agents.search.seen import seen_cards
from cribbage_env.kernel.actions import MAX_ACTIONS, MAX_SPLITS, action_of, split, split_count
from cribbage_env.kernel.cards import CARDS, SUITS, of_rank, only, rank_of
from cribbage_env.kernel.hidden import redeal, ruled_out
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import derive, draw, uniform
from cribbage_env.kernel.state import (
    DISCARD,
    DISCARDED,
    MAX_PLAYERS,
    NO_HEELS,
    PLAYED,
    RANKS_ALONE,
    Array,
    Games,
    Record,
    side_of,
    starter_is_up,
)
from cribbage_env.kernel.turns import discard
from cribbage_env.position import WHOLE_DECK
from cribbage_env.view import read_log

# In the play, so many worlds are drawn for each that is wanted: at first, and at most.
_FIRST_DRAW = 2
_MOST_DRAWN = 16


@compiled
def deal_worlds(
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
def _fits(world: Record, thrown: int, known_kept: int, barred: int) -> bool:
    hidden = world["hand"][world["turn"]] & ~thrown & ~known_kept
    return thrown & known_kept == 0 and hidden & barred == 0


@compiled
def draw_discards(
    game: Games, worlds: Games, chances: Array, weights: Array, fitting: Array
) -> None:
    """Draw a discard from those that fit the seat's later play, by how likely each is."""
    g = game[0]
    seat = worlds[0]["turn"]
    barred = ruled_out(g, seat) | g["left_out"]
    known_kept = g["played"]
    if seat == g["turn"]:
        known_kept |= g["kept"][seat]
    for i in range(len(worlds)):
        world = worlds[i]
        ways = 0
        likelihood = 0.0
        for k in range(split_count(world)):
            thrown = split(world, k)
            fitting[k] = 0.0
            if _fits(world, thrown, known_kept, barred):
                fitting[k] = chances[i, action_of(world, thrown)]
                likelihood += fitting[k]
                ways += 1
        # The hand was drawn as kept cards and discards, so once for each way that fits.
        weights[i] *= likelihood / ways
        discard(world, split(world, draw(derive(world["noise"], -1 - seat), fitting)))


def weighted_worlds(position: Position, model: Policy, count: int, key: int) -> tuple[Games, Array]:
    """So many deals, each played up to the position, and their weights."""
    g = position.game[0]
    worlds = position.game.repeat(count)
    weights = np.ones(count)
    rows = np.arange(count)
    kept = np.empty(MAX_PLAYERS, np.int64)
    by_ranks = g["task"] == RANKS_ALONE  # That game shows a seat no discards and no starter.
    knows_discards = position.knows_discards and not by_ranks
    knows_starter = position.knows_starter and not by_ranks
    deal_worlds(position.game, knows_discards, knows_starter, key, worlds, kept)
    for kind, seat, card, _ in read_log(g):
        if kind == DISCARDED:
            tells_nothing = seat == g["turn"] or g["blind_discards"]
            all_alike = np.ones((count, MAX_ACTIONS))
            chances = all_alike if tells_nothing else likelihoods(model, worlds, rows)
            draw_discards(position.game, worlds, chances, weights, np.zeros(MAX_SPLITS))
        elif kind == PLAYED:
            if seat != g["turn"]:
                of_its_rank = np.bitwise_count(worlds["hand"][:, seat] & of_rank(rank_of(card)))
                weights *= rank_likelihoods(model, worlds, rank_of(card)) / of_its_rank
            make_moves(worlds, rows, np.full(count, only(card)))
    return worlds, weights


def resampled(worlds: Games, weights: Array, most: int, key: int) -> tuple[Games, Array]:
    """About `most` of the worlds, with weights that leave every mean as it was in expectation.

    Heavy worlds all stay, and a light one stays with a chance in proportion to its weight.
    """
    if len(weights) <= most:
        return worlds, weights / weights.sum()
    ranked = np.sort(weights)[::-1]
    from_here_on = np.cumsum(ranked[::-1])[::-1]
    even_shares = from_here_on[:most] / (most - np.arange(most))
    floor = even_shares[np.argmax(ranked[:most] <= even_shares)]
    marks = np.floor(np.cumsum(np.minimum(weights / floor, 1)) + uniform(key))
    kept = np.flatnonzero(np.diff(marks, prepend=0))
    weights = np.maximum(weights[kept], floor)
    return worlds.take(kept), weights / weights.sum()


def likely_worlds(position: Position, model: Policy, count: int, key: int) -> tuple[Games, Array]:
    """About so many worlds. More are drawn, and resampled, if most explain the play badly."""
    if position.game[0]["phase"] == DISCARD:
        return resampled(*weighted_worlds(position, model, count, key), count, key)
    worlds, weights = weighted_worlds(position, model, _FIRST_DRAW * count, key)
    wanted = min(len(weights) * count / effective_sample_size(weights), _MOST_DRAWN * count)
    more = int(wanted) - len(weights)
    if more > 0:
        others, their_weights = weighted_worlds(position, model, more, derive(key, -2))
        worlds = np.concatenate([worlds, others], dtype=worlds.dtype)
        weights = np.concatenate([weights, their_weights])
    return resampled(worlds, weights, count, derive(key, -1))


def _possible_hands(position: Position, seat: int, held: int) -> Array:
    """The chance of each hand, from nothing but the cards seen and the seat's gos."""
    deck = int(root(WHOLE_DECK)[0]["deck"])
    seen = seen_cards(position)
    for card in range(CARDS):
        if seen & only(card):
            deck = drawn(deck, rank_of(card))
    ways = ways_to_draw(deck, held)
    floor = int(ruled_out(position.game[0], seat)).bit_count() // SUITS
    ways[FITTING[held, floor] :] = 0
    return ways / ways.sum()


def sampled_range(position: Position, worlds: Games, weights: Array, seat: int) -> Range:
    """One more world is spread over every possible hand, so that none has a chance of 0."""
    hands = worlds["hand"][:, seat].copy()
    held = int(hands[0]).bit_count()
    possible = _possible_hands(position, seat, held)
    number_hands(hands, hands)
    samples = effective_sample_size(weights)
    counts = samples * np.bincount(hands, weights, len(possible)) + possible
    return Range(held, counts / counts.sum())
