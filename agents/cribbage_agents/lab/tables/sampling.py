"""The deals that `tables` is drawn from, and what is read from them."""

import numpy as np

from cribbage_agents.engine.play import make_moves
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.hands import DEALER, PONE, RANKS_IN
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import DECK, KEPT, NO_CARD, RANKS, nth, of_rank, only
from cribbage_env.kernel.deal import start
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import below, derive
from cribbage_env.kernel.show import show_points
from cribbage_env.kernel.state import HIS_HEELS, Array, Games, Record

_OF_RANK = np.array([of_rank(rank) for rank in range(RANKS)])


@inlined
def _one_of(cards: int, word: int) -> int:
    return only(nth(cards, below(word, size(cards)))) if cards else 0


@compiled
def _deal_around(
    games: Games, seed: int, first: int, seat: int, hands: Array, thrown: Array
) -> None:
    for i in range(len(games)):
        g = games[i]
        word = derive(derive(seed, 1 + seat), first + i)
        kept = 0
        cut = 0 if g["starter"] == NO_CARD else only(g["starter"])
        for place in range(KEPT):
            free = of_rank(RANKS_IN[KEPT, hands[i], place]) & ~kept & ~cut
            kept |= _one_of(free, derive(word, place))
        g["hand"][seat] = kept
        start(g, word, 0)
        thrown[i] = g["hand"][seat] & ~kept


def with_kept_hands(
    policy: Policy, blank: Games, seed: int, first: int, seat: int, hands: Array
) -> Games:
    """Deals in which one seat has kept these hands and thrown two random cards."""
    games = blank.repeat(len(hands))
    thrown = np.empty(len(hands), np.int64)
    _deal_around(games, seed, first, seat, hands, thrown)
    rows = np.arange(len(games))
    for turn in (PONE, DEALER):
        make_moves(games, rows, thrown if turn == seat else policy.act(games, rows))
    return games


def ranks_of(moves: Array) -> Array:
    """The rank of each of these single cards."""
    return (moves[:, None] & _OF_RANK).argmax(axis=1)


def play_a_card(games: Games, policy: Policy) -> Array:
    """Let the policy play one card in each game, and give its rank."""
    rows = np.arange(len(games))
    moves = policy.act(games, rows)
    make_moves(games, rows, moves)
    return ranks_of(moves)


def with_every_reply(games: Games) -> tuple[Games, Array, Array]:
    """A copy of each game for each rank that the dealer holds, with that rank played to the lead.

    It also gives the game that each copy came from, and the rank.
    """
    held = games["hand"][:, DEALER, None] & _OF_RANK
    origins, ranks = held.nonzero()
    branches = games.take(origins)
    cards = held[origins, ranks]
    lowest_cards = cards & -cards
    make_moves(branches, np.arange(len(branches)), lowest_cards)
    return branches, origins, ranks


def pegged_by(games: Games, seat: int) -> Array:
    """A seat's points in the play, which his heels are not part of."""
    its_own = (games["log_seat"] == seat) & (games["log_kind"] != HIS_HEELS)
    return np.where(its_own, games["log_points"], 0).sum(axis=1)


@inlined
def _add_every_throw(g: Record, seat: int, sums: Array) -> None:
    """Each pair of ranks, in suits drawn at random, weighted by the ways to hold it."""
    theirs = g["discards"][1 - seat]
    free = DECK & ~(g["kept"][1 - seat] | theirs | only(g["starter"]))
    for low in range(RANKS):
        firsts = free & of_rank(low)
        if not firsts:
            continue
        word = derive(g["noise"], low)
        first = _one_of(firsts, word)
        for high in range(low, RANKS):
            seconds = free & of_rank(high) & ~first
            if not seconds:
                continue
            crib = theirs | first | _one_of(seconds, derive(word, high))
            points = show_points(crib, g["starter"], True, g["flushes"])
            ways = size(firsts) * size(seconds)
            sums[seat, low, high, 0] += ways
            sums[seat, low, high, 1] += ways * points


@compiled
def _add_cribs(games: Games, sums: Array) -> None:
    for i in range(len(games)):
        for seat in range(2):
            _add_every_throw(games[i], seat, sums)


def crib_sums(games: Games) -> Array:
    """By seat and the two ranks thrown: weights, and weighted crib points.

    Every pair is tried against each discard that the other seat made, so that pairs which the bot
    would never throw are measured as well as the rest.
    """
    sums = np.zeros((2, RANKS, RANKS, 2))
    _add_cribs(games, sums)
    return sums
