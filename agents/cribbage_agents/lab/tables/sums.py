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

NET_PEGGING, PEGGED, CONCEDED, WIN_CHANCE = range(4)  # The places on a `measure` axis.


class Sums(NamedTuple):
    """A `moments` axis has a count, a sum and a sum of squares."""

    leads: Array  # [hand, rank]: how often it was led.
    pegging: Array  # [seat, hand, measure, moments]
    replies: Array  # [lead, reply]: how often it was made.
    reply_values: Array  # [lead, reply, measure, moments], in the deals where it was held.
    reply_gains: Array  # The same, less the outcome of the bot's own reply.
    cribs: Array  # As `sampling.crib_sums` gives them.


def _totals(shape: tuple[int, ...], cells: tuple[Array, ...], values: Array) -> Array:
    """The values added up, each into its cell of an array of this shape."""
    sums = np.zeros(shape + values.shape[1:])
    np.add.at(sums, cells, values)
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
        leads, pegging = self._set_hands(first, count)
        replies, reply_values, reply_gains = self._replies(games)
        return Sums(leads, pegging, replies, reply_values, reply_gains, cribs)

    def _play_out(self, games: Games, seat: int) -> Array:
        """[game, measure], for this seat."""
        self_play(games, self.policy)
        wins = evaluate(games, np.full(len(games), seat), WIN, self.board, every_starter=False)
        pegged = sampling.pegged_by(games, seat)
        conceded = sampling.pegged_by(games, 1 - seat)
        return np.column_stack([pegged - conceded, pegged, conceded, wins[:, VALUE]])

    def _set_hands(self, first: int, count: int) -> tuple[Array, Array]:
        """Each hand in turn, but for four of the starter's rank."""
        hands = np.arange(ALL_HANDS)
        if self.start.starter is not None:
            hands = hands[rank_counts()[:, self.start.starter] < SUITS]
        hands = hands.take(np.arange(first, first + count) % len(hands))
        blank = self.start.blank()
        as_pone = sampling.with_kept_hands(self.policy, blank, self.seed, first, PONE, hands)
        led = sampling.play_a_card(as_pone, self.policy)
        leads = _totals((ALL_HANDS, RANKS), (hands, led), np.ones(len(hands)))
        as_dealer = sampling.with_kept_hands(self.policy, blank, self.seed, first, DEALER, hands)
        pegging = []
        for seat, games in ((PONE, as_pone), (DEALER, as_dealer)):
            outcomes = self._play_out(games, seat)
            pegging.append(_totals((ALL_HANDS,), (hands,), _moments(outcomes)))
        return leads, np.stack(pegging)

    def _replies(self, games: Games) -> tuple[Array, Array, Array]:
        """Every rank that the dealer holds is tried against the lead, on the same cards."""
        leads = sampling.play_a_card(games, self.policy)
        branches, origins, ranks = sampling.with_every_reply(games)
        own_replies = sampling.play_a_card(games, self.policy)
        chosen = ranks == own_replies[origins]
        outcomes = self._play_out(branches, DEALER)
        own_outcomes = outcomes[chosen]
        gains = outcomes - own_outcomes[origins]
        cells = (leads[origins], ranks)
        return (
            _totals((RANKS, RANKS), cells, chosen),
            _totals((RANKS, RANKS), cells, _moments(outcomes)),
            _totals((RANKS, RANKS), cells, _moments(gains)),
        )
