"""A subgame as the seat in turn sees it, which also knows its suits and its discards."""

import functools
from collections.abc import Sequence

import numpy as np

from cribbage_agents.engine.board_values import SKUNK, SKUNKED
from cribbage_agents.engine.evaluator import Measure, Position, Range
from cribbage_agents.rank_game.hand_odds import STARTER_FOLLOWS, preference, show_odds
from cribbage_agents.rank_game.hands import DEALER, OF_RANK, PONE
from cribbage_agents.rank_game.one_hand import HandValues, hand_values
from cribbage_agents.rank_game.payoff import (
    CRIB,
    DEALER_POINTS,
    FIVE_FLUSH,
    FLUSH,
    NOBS,
    PONE_POINTS,
    Payoff,
    Show,
    board_payoff,
    final_values,
    pegging_payoff,
)
from cribbage_agents.rank_game.subtree import public_range
from cribbage_agents.rank_game.tree import draw_hand, ways_to_draw, whole_hands
from cribbage_agents.search.public import role_of
from cribbage_agents.search.request import Model
from cribbage_agents.search.rollouts import BOARD_REWARDS
from cribbage_agents.search.seen import own_discards, seen_cards, starter_card
from cribbage_agents.search.subgame import Equilibrium, Subgame, net_points
from cribbage_env.kernel.cards import JACK, KEPT, NO_CARD, of_rank, of_suit, suit_of
from cribbage_env.kernel.show import flush_points, rank_index
from cribbage_env.kernel.state import Array


def _nobs_chances(known: int, seen: int, starter: int) -> Array | float:
    """By hand: that it has nobs, given its `known` cards and all whose suits have been seen."""
    jacks = of_rank(JACK)
    nob = jacks & of_suit(suit_of(starter))
    if nob & seen:
        return float(bool(nob & known))
    its_unseen_jacks = (OF_RANK[KEPT, JACK] - (known & jacks).bit_count()).clip(0)
    return np.minimum(its_unseen_jacks / (jacks & ~seen).bit_count(), 1)


class OwnHand:
    def __init__(self, position: Position, subgame: Subgame, model: Model) -> None:
        g = position.game[0]
        self._position = position
        self._subgame = subgame
        self._model = model
        self._tree = subgame.game.tree
        self._role = role_of(g, g["turn"])
        self._kept = int(g["kept"][g["turn"]])
        self._finals: dict[Measure, Array] = {}
        self._payoffs: dict[Measure, Payoff] = {}

    def _other_ways(self, with_discards: bool) -> Array:
        """By the other seat's hand at the root: the ways to draw it from the cards left."""
        g = self._position.game[0]
        root = self._tree.nodes[self._tree.root]
        deck = int(root["deck"])
        thrown = own_discards(self._position) if with_discards else 0
        for cards in (int(g["hand"][g["turn"]]), thrown):
            deck = draw_hand(deck, cards.bit_count(), rank_index(cards))[1]
        return ways_to_draw(deck, int(root["held"][1 - self._role]))

    @functools.cached_property
    def _card_removal(self) -> Array:
        """By the other seat's kept hand: how much less likely our own discards make it."""
        whole = whole_hands(self._tree, 1 - self._role)
        before = self._other_ways(with_discards=False)[: len(whole)]
        after = self._other_ways(with_discards=True)[: len(whole)]
        shares = np.zeros(self._subgame.ranges.kept.shape[-1])
        shares[whole] = after / np.maximum(before, 1)
        return shares

    def other_range(self) -> Range:
        """Each draw counts alike, as it does in the values."""
        other = 1 - self._role
        whole = whole_hands(self._tree, other)
        ways = self._other_ways(with_discards=True)
        by_draw = []
        for kept in self._subgame.ranges.kept[:, other]:
            chances = ways.copy()
            chances[: len(whole)] *= preference(self._tree.start.ranks, KEPT, kept)[whole]
            chances[len(whole) :] = 0  # Its gos rule these out.
            by_draw.append(chances / chances.sum())
        held = int(self._tree.nodes[self._tree.root]["held"][other])
        return Range(held, np.mean(by_draw, axis=0))

    def own_range(self) -> Range:
        """What this seat might hold, to judge by its plays alone."""
        held = int(self._tree.nodes[self._tree.root]["held"][self._role])
        by_draw = [public_range(self._tree, self._role, kept) for kept in self._subgame.ranges.kept]
        return Range(held, np.mean(by_draw, axis=0))

    def _write_nobs(self, suits: Array) -> None:
        g = self._position.game[0]
        seen = seen_cards(self._position) & ~self._position.suitless
        if not starter_card(self._position) & seen:
            return
        known = {
            self._role: self._kept,
            1 - self._role: int(g["kept"][1 - g["turn"]] & g["played"]),
            CRIB: own_discards(self._position),
        }
        for whose, cards in known.items():
            suits[whose, :, NOBS] = _nobs_chances(cards & seen, seen, int(g["starter"]))

    def _write_own_flush(self, suits: Array) -> None:
        g = self._position.game[0]
        suitless = self._position.suitless
        is_flush = g["flushes"] and flush_points(self._kept, NO_CARD, False)
        if self._kept & suitless or not is_flush:
            suits[[FLUSH, FIVE_FLUSH]] = 0
            return
        follows = STARTER_FOLLOWS
        if starter_card(self._position) & ~suitless:
            follows = float(flush_points(self._kept, int(g["starter"]), False) > KEPT)
        suits[FLUSH] = 1 - follows
        suits[FIVE_FLUSH] = follows

    @functools.cached_property
    def _show(self) -> Show:
        odds = self._subgame.ranges.odds()
        thrown = odds.thrown.copy()
        if own_discards(self._position):
            thrown[self._role] = 0
            thrown[self._role, rank_index(own_discards(self._position))] = 1
        show = show_odds(self._tree.start, odds._replace(thrown=thrown))
        self._write_nobs(show.suits)
        self._write_own_flush(show.suits[self._role, rank_index(self._kept)])
        return show

    def finals(self, measure: Measure) -> Array:
        """What a measure comes to for this seat, by each seat's points in the deal."""
        if measure not in self._finals:
            self._finals[measure] = self._new_finals(measure)
        return self._finals[measure]

    def _new_finals(self, measure: Measure) -> Array:
        start = self._tree.start
        dealing = self._role == DEALER
        if measure in BOARD_REWARDS:
            reward = BOARD_REWARDS[measure]
            if not dealing and reward in (SKUNK, SKUNKED):
                reward = SKUNKED if reward == SKUNK else SKUNK
            for_dealer = final_values(start, reward, self._model.board(reward))
            if dealing or reward in (SKUNK, SKUNKED):
                return for_dealer
            return 1 - for_dealer if measure == Measure.WIN_CHANCE else -for_dealer
        so_far = self._tree.nodes[self._tree.root]["pegged"]
        rows, columns = net_points(start).shape
        from_here = {
            PONE: PONE_POINTS[:rows, :columns] - so_far[PONE],
            DEALER: DEALER_POINTS[:rows, :columns] - so_far[DEALER],
        }
        pegged = from_here[self._role]
        conceded = from_here[1 - self._role]
        by_measure = {Measure.PEGGED: pegged, Measure.CONCEDED: conceded}
        return by_measure.get(measure, pegged - conceded)

    def _payoff(self, measure: Measure) -> Payoff:
        if measure not in self._payoffs:
            start = self._tree.start
            if measure in BOARD_REWARDS:
                self._payoffs[measure] = board_payoff(start, self.finals(measure), self._show)
            else:
                self._payoffs[measure] = pegging_payoff(start, self.finals(measure))
        return self._payoffs[measure]

    @functools.cached_property
    def _objective(self) -> Payoff:
        return board_payoff(self._tree.start, self._subgame.objective, self._show)

    def values(self, strategy: Array, kept: Array, measures: Sequence[Measure]) -> HandValues:
        """The best response to a strategy and to `kept[role, hand]`, with a value by measure."""
        other_kept = kept[1 - self._role] * self._card_removal
        payoffs = [self._objective, *map(self._payoff, measures)]
        game = self._subgame.game
        found = hand_values(game, strategy, rank_index(self._kept), other_kept, payoffs)
        return found._replace(values=found.values[:, 1:], reply_values=found.reply_values[..., 1:])

    def regret(self, equilibrium: Equilibrium) -> float:
        """What this hand of ranks could still gain by leaving the strategy, in the subgame."""
        subgame = self._subgame
        other_kept = equilibrium.kept[1 - self._role]
        kept = rank_index(self._kept)
        found = hand_values(subgame.game, equilibrium.strategy, kept, other_kept, [subgame.payoff])
        gains = found.values[:, 0] - found.on_strategy
        return max(float(gains.max() if self._role == DEALER else -gains.min()), 0.0)
