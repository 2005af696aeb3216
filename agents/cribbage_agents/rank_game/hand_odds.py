"""How often each seat keeps and throws each set of ranks, and what follows for the show."""

from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.hands import (
    ALL_HANDS,
    FITTING,
    OF_RANK,
    ORDERS,
    RANKS_IN,
    WITH_RANK,
    number_hands,
)
from cribbage_agents.rank_game.payoff import CRIB, FIVE_FLUSH, FLUSH, NOBS, Show
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tree import draw_hand, drawn, root, ways_to_draw
from cribbage_agents.util.processes import in_threads
from cribbage_env.kernel.cards import JACK, KEPT, NO_CARD, SUITS, of_suit
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import PLAY, Array
from cribbage_env.position import kernel_seed

THROWN = 2
ALL_THROWS = int(FITTING[THROWN, 0])
NO_PAIR = ORDERS[KEPT] == 1  # By hand: whether it could be a flush.
RANDOM_FLUSH = SUITS / SUITS**KEPT
STARTER_FOLLOWS = 9 / 48  # The chance that the starter has the suit of a flush.
_BATCH = 10_000


class HandOdds(NamedTuple):
    """Each is by seat, and before the two seats compete for cards."""

    kept: Array  # [seat, hand]
    thrown: Array  # [seat, hand of two cards]
    flushes: Array  # [seat]: the share of flushes among its hands that have no pair.


def uniform_hands(ranks: tuple[int, ...], held: int = KEPT) -> Array:
    """The chance of each hand of ranks, in so many cards from the deck."""
    ways = ways_to_draw(int(root(ranks)[0]["deck"]), held)
    return ways / ways.sum()


def preference(ranks: tuple[int, ...], held: int, chances: Array) -> Array:
    """How many times as likely each hand is as in a uniform deal."""
    uniform = uniform_hands(ranks, held)
    return np.divide(chances, uniform, out=np.zeros(chances.shape), where=uniform > 0)


def uniform_odds(ranks: tuple[int, ...]) -> HandOdds:
    return HandOdds(
        kept=np.tile(uniform_hands(ranks), (2, 1)),
        thrown=np.tile(uniform_hands(ranks, THROWN), (2, 1)),
        flushes=np.full(2, RANDOM_FLUSH),
    )


def _counts(hands: Array, held: int) -> Array:
    numbers = hands[:, :2].T.flatten()
    number_hands(numbers, numbers)
    return np.stack([np.bincount(n, minlength=FITTING[held, 0]) for n in numbers.reshape(2, -1)])


def sampled_odds(policy: Policy, start: Start, deals: int, seed: int, threads: int) -> HandOdds:
    """From so many deals in which the policy makes both discards, at the start's scores."""
    blank = start.blank()
    blank["starter"] = NO_CARD

    def count(first: int) -> HandOdds:
        games = play_deals(
            blank, policy, min(_BATCH, deals - first), kernel_seed(seed), first, PLAY
        )
        kept = games["kept"][:, :2]
        flushes = sum(kept & ~of_suit(suit) == 0 for suit in range(SUITS))
        return HandOdds(_counts(kept, KEPT), _counts(games["discards"], THROWN), np.sum(flushes, 0))

    counts = zip(*in_threads(count, range(0, deals, _BATCH), threads), strict=True)
    kept, thrown, flushes = (np.sum(found, axis=0) for found in counts)
    return HandOdds(kept / deals, thrown / deals, flushes / np.maximum(kept @ NO_PAIR, 1))


@compiled
def _add_cribs(deck: int, weights: Array, cribs: Array) -> None:
    for pones in range(ALL_THROWS):
        ways, rest = draw_hand(deck, THROWN, pones)
        for dealers in range(ALL_THROWS if ways else 0):
            crib = WITH_RANK[THROWN, RANKS_IN[THROWN, dealers, 0], pones]
            crib = WITH_RANK[THROWN + 1, RANKS_IN[THROWN, dealers, 1], crib]
            both = weights[0, pones] * weights[1, dealers]
            cribs[crib] += both * ways * draw_hand(rest, THROWN, dealers)[0]


def show_odds(start: Start, odds: HandOdds) -> Show:
    """The show, with the two discards drawn apart from each other and from the hands."""
    starters = np.array(start.ranks if start.starter is None else [start.starter])
    weights = preference(start.ranks, THROWN, odds.thrown) / ORDERS[THROWN, :ALL_THROWS]
    cribs = np.zeros((len(starters), ALL_HANDS))
    for crib, starter in zip(cribs, starters, strict=True):
        _add_cribs(drawn(root(start.ranks)[0]["deck"], starter), weights, crib)
    suits = np.zeros((3, ALL_HANDS, 3))
    suits[:, :, NOBS] = OF_RANK[KEPT, JACK] / SUITS
    for hand, chance in enumerate([*odds.flushes, RANDOM_FLUSH] if start.rules.flushes else []):
        suits[hand, NO_PAIR, FLUSH] = chance * (1 - STARTER_FOLLOWS) * (hand != CRIB)
        suits[hand, NO_PAIR, FIVE_FLUSH] = chance * STARTER_FOLLOWS
    # A rank that a known discard has used up cannot be the starter, and has no cribs.
    cribs /= np.maximum(cribs.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    return Show(starters=starters, cribs=cribs, suits=suits)
