"""How often a model keeps and throws each set of ranks, from every six ranks that can be dealt."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.play import make_moves
from cribbage_agents.rank_game.hand_odds import ALL_THROWS
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER, PONE, number_hands
from cribbage_agents.search.ranges.likelihood import likelihoods
from cribbage_agents.search.request import Model
from cribbage_env import position
from cribbage_env.kernel.actions import MAX_ACTIONS, MAX_SPLITS, PAIRS
from cribbage_env.kernel.cards import CARDS, KEPT, MAX_HAND, RANKS, SUITS, of_rank
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.state import Array

_CHOOSE = np.array([math.comb(SUITS, cards) for cards in range(MAX_HAND + 1)])
_FLUSHES = math.comb(RANKS, KEPT) * SUITS / math.comb(CARDS, KEPT)  # Among any four cards.


class DiscardOdds(NamedTuple):
    """One seat's, before the two seats compete for cards."""

    kept: Array  # [hand], when it has no flush to keep.
    thrown: Array  # [hand of two cards]
    flush: float  # The chance that it keeps a flush.

    @property
    def nbytes(self) -> int:
        return self.kept.nbytes + self.thrown.nbytes


@functools.cache
def _every_six() -> tuple[Array, Array]:
    """[hand, place]: cards for each set of six ranks, with no flush. And each set's chance."""
    ranks = np.array(list(itertools.combinations_with_replacement(range(RANKS), MAX_HAND)))
    of_each_rank = (ranks[:, :, None] == np.arange(RANKS)).sum(axis=1)
    chances = _CHOOSE[of_each_rank].prod(axis=1) / math.comb(CARDS, MAX_HAND)
    cards = np.sort(SUITS * ranks + np.arange(MAX_HAND) % SUITS)
    return cards[chances > 0], chances[chances > 0]


@functools.cache
def _every_flush() -> Array:
    """[hand, place]: each flush of clubs, beside a heart and a spade that go round the ranks."""
    clubs = SUITS * np.array(list(itertools.combinations(range(RANKS), KEPT)))
    hearts, spades = np.divmod(np.arange(len(clubs)) * 37 % RANKS**2, RANKS)
    return np.sort(np.column_stack([clubs, SUITS * hearts + 2, SUITS * spades + 3]))


def _throws(cards: Array) -> Array:
    """[hand, way to discard]: the two cards thrown, as a set."""
    return (1 << cards)[:, PAIRS].sum(axis=2)


def _ask(model: Model, scores: tuple[int, int], role: int, cards: Array) -> Array:
    """[hand, way to discard]: how likely the seat is to throw those two of these six cards."""
    games = position.blank(model.rules, dealer=DEALER, scores=scores).repeat(len(cards))
    games["hand"][:, role] = (1 << cards).sum(axis=1)
    start_all(games, 0, 0)
    rows = np.arange(len(games))
    if role == DEALER:  # The pone throws first, unseen.
        hands = games["hand"][:, PONE]
        but_one = hands & (hands - 1)
        but_two = but_one & (but_one - 1)
        make_moves(games, rows, hands ^ but_two)
    return likelihoods(model.policy, games, rows)[:, CARDS:MAX_ACTIONS]


def _numbered(sets_of_cards: Array) -> Array:
    numbers = np.empty(sets_of_cards.size, np.int64)
    number_hands(sets_of_cards.ravel(), numbers)
    return numbers


def _flush_chance(model: Model, scores: tuple[int, int], role: int) -> float:
    cards = _every_flush()
    off_suit = ((1 << cards) * (cards % SUITS > 0)).sum(axis=1, keepdims=True)
    keeps_it = _ask(model, scores, role, cards)[_throws(cards) == off_suit]
    return float(MAX_SPLITS * _FLUSHES * keeps_it.mean())


def _work_out(model: Model, scores: tuple[int, int], role: int, shown: int | None) -> DiscardOdds:
    cards, chances = _every_six()
    if shown is not None:
        has_it = (cards // SUITS == shown).any(axis=1)
        cards = cards[has_it]
        chances = chances[has_it]
    thrown = _throws(cards)
    kept = (1 << cards).sum(axis=1, keepdims=True) - thrown
    weights = chances[:, None] * _ask(model, scores, role, cards)
    if shown is not None:
        weights[kept & of_rank(shown) == 0] = 0
    return DiscardOdds(
        kept=np.bincount(_numbered(kept), weights.ravel(), ALL_HANDS),
        thrown=np.bincount(_numbered(thrown), weights.ravel(), ALL_THROWS),
        flush=_flush_chance(model, scores, role),
    )


def discard_odds(
    model: Model, scores: tuple[int, int], role: int, shown: int | None
) -> DiscardOdds:
    """For a seat that is known to have kept the rank `shown`, if any."""
    key = ("discard odds", scores, role, shown)
    return model.cache.get(key, lambda: _work_out(model, scores, role, shown))
