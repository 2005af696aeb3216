"""Playing the deals of `tables`, and adding up what comes of them."""

from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.engine.play import play_deals, self_play
from cribbage_agents.engine.policy import Policy
from cribbage_agents.engine.rollouts import VALUE, evaluate
from cribbage_agents.lab.tables import sampling
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER, PONE, rank_counts
from cribbage_agents.rank_game.start import Start
from cribbage_env.kernel.cards import RANKS, SUITS
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import PLAY, Array, Games

POINTS, WIN_CHANCE = MEASURES = range(2)


class Sums(NamedTuple):
    """A `moments` axis has a count, a sum and a sum of squares."""

    leads: Array  # [hand, rank]: how often it was led.
    pegging: Array  # [seat, hand, measure, moments]
    replies: Array  # [lead, reply]: how often it was made.
    reply_values: Array  # [lead, reply, measure, moments], in the deals where it was held.
    reply_gains: Array  # The same, less the outcome of the bot's own reply.
    cribs: Array  # As `sampling.crib_sums` gives them.


def _totals(shape: tuple[int, ...], cells: tuple[Array, ...], values: Array) -> Array:
    np.add.at(sums := np.zeros(shape + values.shape[1:]), cells, values)
    return sums


def _moments(values: Array) -> Array:
    return values[..., None] ** np.arange(3)


class Sampler(NamedTuple):
    policy: Policy
    start: Start
    board: BoardValues
    seed: int

    def sums(self, first: int, count: int) -> Sums:
        """Of so many deals for each table, numbered from `first`."""
        games = play_deals(self.start.blank(), self.policy, count, self.seed, first, PLAY)
        cribs = sampling.crib_sums(games)
        return Sums(*self._set_hands(first, count), *self._replies(games), cribs)

    def _play_out(self, games: Games, seat: int) -> Array:
        """[game, measure], for this seat."""
        self_play(games, self.policy)
        wins = evaluate(games, np.full(len(games), seat), WIN, self.board, every_starter=False)
        return np.column_stack([sampling.net_pegging(games, seat), wins[:, VALUE]])

    def _set_hands(self, first: int, count: int) -> tuple[Array, Array]:
        """Each hand in turn, but for four of the starter's rank."""
        hands = np.arange(ALL_HANDS)
        if self.start.starter is not None:
            hands = hands[rank_counts()[:, self.start.starter] < SUITS]
        hands = hands.take(np.arange(first, first + count) % len(hands))
        blank, pegging = self.start.blank(), []
        for seat in (PONE, DEALER):
            games = sampling.with_kept_hands(self.policy, blank, self.seed, first, seat, hands)
            if seat == PONE:
                led = sampling.play_a_card(games, self.policy)
            pegging.append(_totals((ALL_HANDS,), (hands,), _moments(self._play_out(games, seat))))
        return _totals((ALL_HANDS, RANKS), (hands, led), np.ones(len(hands))), np.stack(pegging)

    def _replies(self, games: Games) -> tuple[Array, Array, Array]:
        """Every rank that the dealer holds is tried against the lead, on the same cards."""
        leads = sampling.play_a_card(games, self.policy)
        branches, origins, ranks = sampling.with_every_reply(games)
        chosen = ranks == sampling.play_a_card(games, self.policy)[origins]
        outcomes, cells = self._play_out(branches, DEALER), (leads[origins], ranks)
        gains = outcomes - outcomes[chosen][origins]
        return (
            _totals((RANKS, RANKS), cells, chosen),
            _totals((RANKS, RANKS), cells, _moments(outcomes)),
            _totals((RANKS, RANKS), cells, _moments(gains)),
        )
