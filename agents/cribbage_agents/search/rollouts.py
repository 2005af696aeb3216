"""The value of each move in a position, by rollouts on worlds that fit what its seat knows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import crib_sign
from cribbage_agents.engine import rollouts
from cribbage_agents.engine.board_values import (
    BoardValues,
    needs,
)
from cribbage_agents.engine.play import make_moves, self_play
from cribbage_agents.engine.policy import Policy
from cribbage_agents.search.determinization import Position, likely_worlds
from cribbage_env.kernel.actions import split, split_count
from cribbage_env.kernel.cards import RANKS, of_rank
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import (
    DISCARD,
    GO_POINT,
    LAST_CARD,
    PLAY,
    PLAYED,
    Array,
    Games,
    Record,
    side_of,
)
from cribbage_env.kernel.turns import legal_cards

# What a rollout measures for the seat that moves. The first three are `rollouts.evaluate`'s.
WIN_CHANCE, HAND, CRIB, PEGGING, POINTS, PEGGED, CONCEDED = range(7)
MEASURES = 10
# These are measured only where a board table is given for them.
MATCH_POINTS, SKUNK_CHANCE, SKUNKED_CHANCE = range(CONCEDED + 1, MEASURES)

_HOPELESS = 5e-5
_FAR_FROM_HOME = 32  # From here, nobody pegs with an eye on the starter.


class Samples(NamedTuple):
    worlds: Games
    weights: Array
    outcomes: Array  # [world, move, measure]


def choices(g: Record) -> Array:
    """The moves open to the seat in turn. In the play, one card stands for its rank."""
    if g["phase"] == DISCARD:
        return np.array([split(g, index) for index in range(split_count(g))])
    ranks = [legal_cards(g) & of_rank(rank) for rank in range(RANKS)]
    return np.array([cards & -cards for cards in ranks if cards])


def choices_from(g: Record, cards: int) -> Array:
    """The `choices`, turned to start with these cards in place of the one that they amount to."""
    moves = choices(g)
    if g["phase"] == DISCARD:
        moves = np.roll(moves, -moves.tolist().index(cards))
    else:
        moves = np.roll(moves, -np.flatnonzero(moves <= cards)[-1])
    moves[0] = cards
    return moves


@compiled
def _add_pegging(branches: Games, seat: int, since: int, pegged: Array) -> None:
    for i in range(len(branches)):
        g = branches[i]
        for event in range(since, g["logged"]):
            kind = g["log_kind"][event]
            if kind == PLAYED or kind == GO_POINT or kind == LAST_CARD:
                conceded = side_of(g, g["log_seat"][event]) != side_of(g, seat)
                pegged[int(conceded), i] += g["log_points"][event]


def _later_discards(worlds: Games, model: Policy) -> Array:
    """What the seats yet to discard will throw. They cannot see this seat's choice."""
    if worlds[0]["phase"] == DISCARD:
        worlds = worlds.copy()
        make_moves(worlds, np.arange(len(worlds)), np.full(len(worlds), split(worlds[0], 0)))
        self_play(worlds, model, until=PLAY)
    return worlds["discards"]


def try_moves(
    position: Position,
    moves: Array,
    model: Policy,
    board: BoardValues,
    count: int,
    key: int,
    more_boards: Mapping[int, BoardValues] | None = None,
) -> Samples:
    """Roll the moves out on about `count` worlds, with the model in every seat.

    `more_boards` are by reward, in the order of the last three measures.
    """
    g = position.game[0]
    discarding, seat = bool(g["phase"] == DISCARD), int(g["turn"])
    worlds, weights = likely_worlds(position, model, count, key)
    branches = worlds.repeat(len(moves))
    discards = _later_discards(worlds, model).repeat(len(moves), axis=0)
    seating = np.zeros((len(branches), g["players"]), np.int64)
    rollouts.roll_out(branches, np.tile(moves, len(worlds)), discards, seating, [model])
    seats, every_starter = (
        np.full(len(branches), seat),
        discarding and min(needs(g)) > _FAR_FROM_HOME,
    )
    shows = rollouts.evaluate(branches, seats, WIN, board, every_starter, position.suitless)
    shows[:, CRIB] *= crib_sign(g)
    _add_pegging(branches, seat, int(g["logged"]), pegged := np.zeros((2, len(branches))))
    pegging = pegged[0] - pegged[1] / (g["sides"] - 1)
    points = shows[:, HAND] + shows[:, CRIB] + pegging if discarding else pegging
    more = [
        rollouts.evaluate(branches, seats, reward, table, every_starter, position.suitless)[:, 0]
        for reward, table in (more_boards or {}).items()
    ]
    outcomes = np.column_stack([shows, pegging, points, *pegged, *more])
    return Samples(worlds, weights, outcomes.reshape(len(worlds), len(moves), -1))


def mean_and_error(weights: Array, values: Array) -> tuple[Array, Array]:
    """Over the first axis: the weighted mean, and its standard error."""
    weights = weights / weights.sum()
    mean = np.tensordot(weights, values, 1)
    spread = np.tensordot(weights**2, (values - mean) ** 2, 1)
    return mean, np.sqrt(spread / max(1 - weights @ weights, 1e-9))


def best_first(means: Array) -> Array:
    """An order for [move, measure]: by win chance, and ties by match points, skunks and points.

    A win chance that shows as 0.00% or 100.00% ties with every other that does.
    """
    wins = means[:, WIN_CHANCE].clip(_HOPELESS, 1 - _HOPELESS)
    keys = [wins, means[:, MATCH_POINTS], means[:, SKUNK_CHANCE] - means[:, SKUNKED_CHANCE]]
    return np.lexsort([-key.round(9) for key in (means[:, POINTS], *reversed(keys))])
