"""Asking a stored strategy about a position."""

import functools
import os

import numpy as np

from cribbage_agents.lab.parse_position import read_position
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hands import DEALER
from cribbage_agents.rank_game.tabular import TabularPolicy, node_of, read_mix
from cribbage_env.errors import CribbageError, as_path
from cribbage_env.kernel.cards import KEPT, RANKS, of_rank
from cribbage_env.kernel.show import rank_index
from cribbage_env.kernel.state import PLAY, Record
from cribbage_env.kernel.turns import legal_cards
from cribbage_env.notation import RANK_LETTERS, Cards


class Strategy:
    """A strategy from `solve` or `exploit`. Positions are typed as for `advise`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._policy = TabularPolicy.load(as_path(path))

    @functools.cached_property
    def _game(self) -> RankGame:
        return RankGame(self._policy.tree, self._policy.kept, threads=1)

    def _position(self, hand: Cards, plays: Cards, dealer: bool | None) -> Record:
        g = read_position(hand, plays, dealer, None, None, None, self._policy.start.rules).game[0]
        if g["phase"] != PLAY:
            raise CribbageError(f"a strategy only pegs: give it {KEPT} cards at most")
        for rank in set(range(RANKS)) - set(self._policy.start.ranks):
            if (g["hand"][g["turn"]] | g["played"]) & of_rank(rank):
                raise CribbageError(f"this strategy's cut-down deck has no {RANK_LETTERS[rank]}")
        if g["hand"][g["turn"]].bit_count() > 1 and self._node(g) < self._policy.tree.root:
            raise CribbageError(
                "this strategy was made for other plays, or for scores at which these end the game"
            )
        return g

    def _node(self, g: Record) -> int:
        return node_of(self._policy.tree.nodes, g)

    def mix(
        self, hand: Cards, plays: Cards = "", *, dealer: bool | None = None
    ) -> dict[str, float]:
        """The chance of playing each rank that can be played."""
        g, mix = self._position(hand, plays, dealer), np.empty(RANKS, np.int64)
        tree = self._policy.tree
        total = read_mix(tree.nodes, tree.root, self._policy.weights, g, mix)
        return {RANK_LETTERS[rank]: int(mix[rank]) / total for rank in _playable(g)}

    def points(
        self, hand: Cards, plays: Cards = "", *, dealer: bool | None = None
    ) -> dict[str, float]:
        """The net pegging from here after each rank, if both seats then keep to the strategy.

        It is empty if the strategy never brings the other seat here, or if one card is left.
        """
        g = self._position(hand, plays, dealer)
        cards = int(g["hand"][g["turn"]])
        if cards.bit_count() == 1:
            return {}
        at = self._node(g)
        pone, dealer = self._policy.tree.nodes[at]["pegged"].tolist()
        whole_play = self._game.choices(self._policy.weights, at).value[rank_index(cards)]
        net = whole_play - (dealer - pone)
        if g["turn"] != DEALER:
            net = -net
        return {RANK_LETTERS[r]: float(net[r]) for r in _playable(g) if not np.isnan(net[r])}


def _playable(g: Record) -> list[int]:
    return [rank for rank in range(RANKS) if legal_cards(g) & of_rank(rank)]
