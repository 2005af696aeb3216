"""Rollouts: make a move in a copy of a game, play the deal out, and value what comes of it.

Moves that are compared are made on the same hidden cards (common random numbers), so that most of
the luck cancels. The trainer and the search both work this way.
"""

from collections.abc import Sequence

import numpy as np

from cribbage_agents.engine.board_values import BoardValues, final_value
from cribbage_agents.engine.play import play
from cribbage_agents.engine.policy import Policy
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import DECK, JACK, NO_CARD, RANKS, SUITS, nth, of_rank, only, rank_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import below, derive
from cribbage_env.kernel.show import flush_points, nobs, show_points, suit_points
from cribbage_env.kernel.state import DISCARD, SHOW, Array, Games, Record, is_play_alone, side_of
from cribbage_env.kernel.turns import lay, show

# What `evaluate` gives: the seat's `final_value`, its hand's points and the crib's.
VALUE, HAND, CRIB = range(3)


@compiled
def _branch(branches: Games, moves: Array, discards: Array) -> None:
    for i in range(len(branches)):
        g = branches[i]
        if g["phase"] < SHOW:
            lay(g, moves[i])
        while g["phase"] == DISCARD:
            lay(g, discards[i, g["turn"]])


def roll_out(
    branches: Games, moves: Array, discards: Array, seating: Array, policies: Sequence[Policy]
) -> None:
    """Make a move in each of these copies of games, and play on to the show.

    Seats that have yet to discard cannot see the move, so they throw `discards[branch, seat]`.
    A game that has reached the show already is left as it is.
    """
    _branch(branches, moves, discards)
    play(branches, seating, policies, SHOW)


@inlined
def _made_up(g: Record, cards: int, crib: bool, suitless: int) -> int:
    """What suits that nobody gave add to a show. They make no flush, and nobs only by chance."""
    starter = g["starter"]
    if (cards | only(starter)) & suitless == 0:
        return 0
    points = suit_points(cards, starter, crib, g["flushes"])
    if g["flushes"] and cards & suitless == 0:
        points -= flush_points(cards, NO_CARD, crib)
    unsure = cards if only(starter) & suitless else cards & suitless
    any_suit = below(derive(g["noise"], RANKS + starter), SUITS)  # The ace stands for its suit.
    if nobs(cards & ~unsure, starter) or (rank_of(starter) != JACK and nobs(unsure, any_suit)):
        points -= 1
    return points


@compiled
def _add_show(
    g: Record, seat: int, reward: int, board: BoardValues, suitless: int, times: int, out: Array
) -> None:
    """Count the show, and add what comes of it so many times."""
    if not is_play_alone(g):
        kept = g["kept"][seat]
        starter = g["starter"]
        hand = _made_up(g, kept, False, suitless)
        crib = _made_up(g, g["crib"], True, suitless)
        out[HAND] += times * (show_points(kept, starter, False, g["flushes"]) - hand)
        out[CRIB] += times * (show_points(g["crib"], starter, True, g["flushes"]) - crib)
        if g["phase"] == SHOW:
            g["scores"][side_of(g, seat)] -= hand
            g["scores"][side_of(g, g["dealer"])] -= crib
    if g["phase"] == SHOW:
        show(g)
    out[VALUE] += times * final_value(g, seat, reward, board)


@compiled
def _evaluate(
    branches: Games,
    seats: Array,
    reward: int,
    board: BoardValues,
    every_starter: bool,
    suitless: int,
    copy: Games,
    out: Array,
) -> None:
    for i in range(len(branches)):
        g, starters = branches[i], only(branches[i]["starter"])
        if every_starter and g["phase"] == SHOW:
            starters = DECK & ~g["crib"] & ~g["played"]
        for rank in range(RANKS):
            ways = size(starters & of_rank(rank))
            if ways:  # One random suit stands for the rank.
                suit = below(derive(g["noise"] + g["deal"], rank), ways)
                copy[0] = g
                copy[0]["starter"] = nth(starters & of_rank(rank), suit)
                _add_show(copy[0], seats[i], reward, board, suitless, ways, out[i])
        for column in range(out.shape[1]):
            out[i, column] /= size(starters)


def evaluate(
    branches: Games,
    seats: Array,
    reward: int,
    board: BoardValues,
    every_starter: bool,
    suitless: int = 0,
) -> Array:
    """[branch, VALUE or HAND or CRIB], for a seat in each game that has been rolled out.

    `every_starter` averages the show over the cards that could have been cut, which takes that
    luck out of a discard. The `suitless` cards make no flush, and nobs only by chance.
    """
    out = np.zeros((len(branches), 3))
    copy = np.empty(1, branches.dtype)
    _evaluate(branches, seats, reward, board, every_starter, suitless, copy, out)
    return out
