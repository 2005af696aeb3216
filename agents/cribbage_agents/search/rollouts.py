"""Playing each move out to the end of the deal, on the same worlds, so that shared luck cancels."""

import functools
from typing import NamedTuple

import numpy as np

from cribbage_agents.board import OUT_OF_REACH, Board, fit_board, needs, sample_deals, worth_of
from cribbage_agents.bots.player import Baseline, Player
from cribbage_agents.bots.table import lay_all, play_alone
from cribbage_agents.odds import point_worth
from cribbage_agents.search.worlds import Position, likely_worlds
from cribbage_env.kernel.actions import split, split_count
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import DECK, RANKS, nth, of_rank, only
from cribbage_env.kernel.chance import below, derive
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.show import show_points, suit_points
from cribbage_env.kernel.state import (
    DISCARD,
    GO_POINT,
    LAST_CARD,
    NOBODY,
    PEGGING_ALONE,
    PLAY,
    PLAYED,
    SHOW,
    WHOLE_GAME,
    Array,
    Games,
    Record,
    side_of,
)
from cribbage_env.kernel.turns import lay, legal_cards, show
from cribbage_env.position import blank
from cribbage_env.rules import Rules

# What a rollout measures, for the seat that moves.
MEASURES = WIN_CHANCE, HAND, CRIB, PEGGING, POINTS = range(5)
_BOARD_DEALS = 4096
_FAR_FROM_HOME = 32  # From here, nobody pegs with an eye on the starter.


class Trial(NamedTuple):
    worlds: Games
    weights: Array
    outcomes: Array  # [world, move, measure]


@functools.lru_cache(maxsize=4)
def usual_board(rules: Rules) -> Board:
    """Win chances between deals, from a fixed set of `expert`'s deals."""
    games = blank(rules).repeat(_BOARD_DEALS)
    games["target"] = OUT_OF_REACH
    start_all(games, 0, 0)
    play_alone(games, Baseline("expert"), DISCARD, PLAY)
    return fit_board(rules, blank(rules), WIN, sample_deals(games))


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
def _lay(branches: Games, moves: Array, discards: Array) -> None:
    for i in range(len(branches)):
        g = branches[i]
        lay(g, moves[i % len(moves)])
        while g["phase"] == DISCARD:
            lay(g, discards[i // len(moves), g["turn"]])


@inlined
def _made_up(g: Record, cards: int, crib: bool, suitless: int) -> int:
    """Points for a flush or nobs that would rest on a suit that nobody gave."""
    if (cards | only(g["starter"])) & suitless == 0:
        return 0
    return suit_points(cards, g["starter"], crib, g["flushes"])


@compiled
def _count(g: Record, seat: int, suitless: int, board: Board, share: float, out: Array) -> None:
    """Count the show, and add a share of what comes of it."""
    if g["task"] != PEGGING_ALONE:
        hand = _made_up(g, g["kept"][seat], False, suitless)
        crib = _made_up(g, g["crib"], True, suitless)
        out[HAND] += share * (
            show_points(g["kept"][seat], g["starter"], False, g["flushes"]) - hand
        )
        out[CRIB] += share * (show_points(g["crib"], g["starter"], True, g["flushes"]) - crib)
        g["scores"][side_of(g, seat)] -= hand
        g["scores"][side_of(g, g["dealer"])] -= crib
    if g["phase"] == SHOW:
        show(g)
    if g["task"] != WHOLE_GAME and g["winner"] == NOBODY:
        out[WIN_CHANCE] += share / g["sides"]
    else:
        out[WIN_CHANCE] += share * worth_of(g, seat, WIN, board)


@compiled
def _judge(
    branches: Games, seat: int, since: int, recut: bool, suitless: int, board: Board, out: Array
) -> None:
    """The last of the branches is spare."""
    spare = len(branches) - 1
    for i in range(spare):
        g = branches[i]
        for event in range(since, g["logged"]):
            kind = g["log_kind"][event]
            if kind == PLAYED or kind == GO_POINT or kind == LAST_CARD:
                out[i, PEGGING] += (
                    point_worth(g, seat, g["log_seat"][event]) * g["log_points"][event]
                )
        starters = DECK & ~g["crib"] & ~g["played"] if recut else only(g["starter"])
        for rank in range(RANKS):
            ways = size(starters & of_rank(rank))
            if ways:
                branches[spare] = g
                suit = below(derive(g["noise"], rank), ways)
                branches[spare]["starter"] = nth(starters & of_rank(rank), suit)
                _count(branches[spare], seat, suitless, board, ways / size(starters), out[i])
        out[i, CRIB] *= point_worth(g, seat, g["dealer"])


def _later_discards(worlds: Games, model: Player) -> Array:
    """What the seats yet to discard will throw. They cannot see this seat's choice."""
    if worlds[0]["phase"] == DISCARD:
        worlds = worlds.copy()
        lay_all(worlds, np.arange(len(worlds)), np.full(len(worlds), split(worlds[0], 0)))
        play_alone(worlds, model, DISCARD)
    return np.ascontiguousarray(worlds["discards"])


def try_moves(
    position: Position, moves: Array, model: Player, board: Board, count: int, key: int
) -> Trial:
    """Roll the moves out on about `count` worlds, with the model in every seat."""
    g = position.game[0]
    discarding = bool(g["phase"] == DISCARD)
    worlds, weights = likely_worlds(position, model, count, key)
    branches = worlds.take(np.arange(len(worlds) * len(moves) + 1) // len(moves), mode="clip")
    _lay(branches[:-1], moves, _later_discards(worlds, model))
    play_alone(branches[:-1], model, PLAY)
    outcomes = np.zeros((len(branches) - 1, len(MEASURES)))
    recut = discarding and min(needs(g)) > _FAR_FROM_HOME
    _judge(branches, int(g["turn"]), int(g["logged"]), recut, position.suitless, board, outcomes)
    outcomes[:, POINTS] = outcomes[:, HAND:POINTS].sum(1) if discarding else outcomes[:, PEGGING]
    return Trial(worlds, weights, outcomes.reshape(len(worlds), len(moves), -1))


def mean_and_error(weights: Array, values: Array) -> tuple[Array, Array]:
    """Over the first axis: the weighted mean, and its standard error."""
    weights = weights / weights.sum()
    mean = np.tensordot(weights, values, 1)
    spread = np.tensordot(weights**2, (values - mean) ** 2, 1)
    return mean, np.sqrt(spread / max(1 - weights @ weights, 1e-9))
