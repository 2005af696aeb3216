"""The `plain` encoding as ONNX operations, read from the observation and the mask alone.

It is the twin of neural/encodings/observation.py, which reads the game itself.
"""

import numpy as np

from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.lab.export.onnx_graph import Graph
from cribbage_agents.neural.encodings.observation import SCORES, projection
from cribbage_env.kernel import observation
from cribbage_env.kernel.actions import PAIRS, action_count
from cribbage_env.kernel.cards import CARDS, KEPT, MAX_COUNT, MAX_HAND, MAX_VALUE, RANKS, SUITS
from cribbage_env.kernel.state import DISCARD, PLAY, Array

_RANK_OF, _SUIT_OF = np.divmod(np.arange(CARDS), SUITS)
_BY_RANK, _BY_SUIT = np.eye(RANKS)[_RANK_OF], np.eye(SUITS)[_SUIT_OF]


class PlainEncoding:
    """For one phase. The observations and the masks are floats, and may be of any phase."""

    def __init__(self, graph: Graph, weights: Weights, phase: int, observations: str) -> None:
        self._graph = graph
        self._phase = phase
        self._observations = observations
        self._players = weights.rules.players
        self._actions = action_count(self._players)
        self._layout = observation.layout(observation.fields(self._players))
        self._use_scores = weights.reward != "points"
        self._as_ranks = weights.task == "ranks" and phase == PLAY  # As `TrainedTask` shows it.

    def _part(self, name: str) -> str:
        return self._graph.columns(self._observations, self._layout[name])

    def distinct_actions(self, masks: str) -> str:
        """The masks of this phase's rows. In the play, a rank's lowest card stands for the rank."""
        graph = self._graph
        in_phase = graph.columns(self._part("phase"), slice(self._phase, self._phase + 1))
        legal = graph.op("Mul", masks, in_phase)
        if self._phase == DISCARD:
            return legal
        ranks = np.eye(self._actions, CARDS) @ _BY_RANK
        lower_cards = graph.times(legal, np.triu(ranks @ ranks.T, 1))
        return graph.op("Mul", legal, graph.floats(graph.op("Equal", lower_cards, 0.0)))

    def _in_the_rank_game(self) -> Array:
        """For each byte of the observation, whether the rank game shows it."""
        shown = np.ones(self._layout["points_to_go"].stop, bool)
        for name in ("discards", "starter", *SCORES):
            shown[self._layout[name]] = False
        plays = shown[self._layout["plays"]].reshape(KEPT * self._players, -1)
        plays[:, RANKS : observation.FACE] = False
        return shown

    def context(self) -> str:
        graph = self._graph
        how = projection(self._players, self._use_scores, PHASES[self._phase])
        scale = how.scale * self._in_the_rank_game() if self._as_ranks else how.scale
        read = np.flatnonzero(scale)
        scaled = graph.op("Mul", graph.op("Gather", self._observations, read, axis=1), scale[read])
        return graph.op("MatMul", scaled, graph.one_hot(how.place[read, None], how.width))

    def _hand(self) -> str:
        graph, hand = self._graph, self._part("hand")
        if not self._as_ranks:
            return hand
        held = graph.times(hand, _BY_RANK @ _BY_RANK.T)  # Of each card's rank.
        return graph.floats(graph.op("Greater", held, _SUIT_OF.astype(np.float32)))

    def _cards(self, hand: str, actions: str) -> str:
        """The cards that each action takes from its hand."""
        graph = self._graph
        if self._phase == DISCARD and self._players == 2:
            takes = np.zeros((self._actions, 1 + MAX_HAND), np.float32)  # By place, from 1.
            np.put_along_axis(takes[CARDS:], 1 + PAIRS, 1, axis=1)
            places = graph.integers(graph.times(hand, np.triu(np.ones((CARDS, CARDS)))))
            taken = graph.op("GatherElements", graph.op("Gather", takes, actions), places, axis=1)
            return graph.op("Mul", hand, taken)
        card_of = np.eye(self._actions, CARDS, dtype=np.float32)
        if self._as_ranks:
            card_of[:CARDS] = card_of[SUITS * _RANK_OF]
        return graph.op("Gather", card_of, actions)

    def _hand_ranks(self, cards: str) -> tuple[str, str]:
        counts = self._graph.times(cards, _BY_RANK)
        firsts = self._graph.op("Min", counts, 1.0)
        return firsts, self._graph.op("Sub", counts, firsts)

    def _count_after(self, rows: str, cards: str) -> str:
        """It stays at 0 for a discard."""
        graph = self._graph
        before = graph.times(self._part("count"), np.arange(MAX_COUNT + 1)[:, None])
        values = np.minimum(_RANK_OF + 1, MAX_VALUE)[:, None]
        added = graph.times(cards, values * (self._phase == PLAY))
        return graph.op("Add", graph.op("Gather", before, rows), added)

    def moves(self, rows: str, actions: str) -> str:
        """The features of each action, in its row of the observations."""
        graph = self._graph
        hand = graph.op("Gather", self._hand(), rows)
        cards = self._cards(hand, actions)
        left = graph.op("Sub", hand, cards)
        suited = graph.op("ReduceMax", graph.times(left, _BY_SUIT), [1])
        count = self._count_after(rows, cards)
        return graph.op(
            "Concat",
            *self._hand_ranks(left),
            *self._hand_ranks(cards),
            graph.one_hot(suited, RANKS),
            graph.one_hot(graph.op("Sub", count, 1.0), MAX_COUNT),
            axis=1,
        )
