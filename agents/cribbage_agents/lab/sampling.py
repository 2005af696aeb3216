"""The compiled loops behind `tables`."""

import numpy as np

from cribbage_agents.engine.play import make_moves
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.hands import DEALER, PONE, RANKS_IN
from cribbage_agents.rank_game.start import Start
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import DECK, KEPT, RANKS, nth, of_rank, only, rank_of
from cribbage_env.kernel.deal import start
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import below, derive
from cribbage_env.kernel.show import show_points
from cribbage_env.kernel.state import HIS_HEELS, PLAYED, Array, Games
from cribbage_env.position import kernel_seed
from cribbage_env.rules import Rules


@inlined
def _one_of(cards: int, word: int) -> int:
    return only(nth(cards, below(word, size(cards)))) if cards else 0


@compiled
def _deal_around(
    games: Games, seed: int, first: int, seat: int, hands: Array, thrown: Array
) -> None:
    for i in range(len(games)):
        g, kept, word = games[i], 0, derive(derive(seed, 1 + seat), first + i)
        for place in range(KEPT):
            kept |= _one_of(of_rank(RANKS_IN[KEPT, hands[i], place]) & ~kept, derive(word, place))
        g["hand"][seat] = kept
        start(g, word, 0)
        thrown[i] = g["hand"][seat] & ~kept


def with_kept_hands(
    policy: Policy, rules: Rules, seed: int, first: int, seat: int, hands: Array
) -> Games:
    """Deals in which one seat has kept these hands and thrown two random cards."""
    games, thrown = Start(rules).blank().repeat(len(hands)), np.empty(len(hands), np.int64)
    _deal_around(games, kernel_seed(seed), first, seat, hands, thrown)
    rows = np.arange(len(games))
    for turn in (PONE, DEALER):
        make_moves(games, rows, thrown if turn == seat else policy.act(games, rows))
    return games


@compiled
def _read_play(games: Games, out: Array) -> None:
    for i in range(len(games)):
        g, cards = games[i], 0
        for event in range(g["logged"]):
            if g["log_kind"][event] == PLAYED and cards < 2:
                out[cards, i], cards = rank_of(g["log_card"][event]), cards + 1
            if g["log_kind"][event] != HIS_HEELS:
                out[2, i] += g["log_points"][event] * (1 if g["log_seat"][event] == DEALER else -1)


def read_play(games: Games) -> Array:
    """The lead, the reply, and the dealer's pegging less the pone's."""
    _read_play(games, out := np.zeros((3, len(games)), np.int64))
    return out


@compiled
def _add_cribs(games: Games, sums: Array) -> None:
    for i in range(len(games)):
        g = games[i]
        for seat in range(2):
            theirs = g["discards"][1 - seat]
            free = DECK & ~(g["kept"][1 - seat] | theirs | only(g["starter"]))
            for low in range(RANKS):
                word = derive(g["noise"], low)
                first = _one_of(free & of_rank(low), word)
                for high in range(low, RANKS if first else 0):
                    others = free & of_rank(high) & ~first
                    if others:
                        crib = theirs | first | _one_of(others, derive(word, high))
                        ways = size(free & of_rank(low)) * size(others)
                        sums[seat, low, high, 0] += ways
                        sums[seat, low, high, 1] += ways * show_points(
                            crib, g["starter"], True, g["flushes"]
                        )


def crib_sums(games: Games) -> Array:
    """By seat and the two ranks thrown: weights, and weighted crib points.

    Every pair is tried against each discard that the other seat made, so that pairs which the bot
    would never throw are measured as well as the rest.
    """
    _add_cribs(games, sums := np.zeros((2, RANKS, RANKS, 2)))
    return sums
