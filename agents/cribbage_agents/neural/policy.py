"""A trained agent as a policy: one network for the discards, and one for the play."""

from collections.abc import Callable, Sequence

import numpy as np

from cribbage_agents.engine.policy import Policy, correct_claims, one_hot, phase_of
from cribbage_agents.neural.features import Features
from cribbage_env.kernel.state import SHOW, Array, Games

Encode = Callable[[Games, Array, int, bool], Features]
Forward = Callable[[Features], Array]  # A network's output, as [decision, move].
_AT_ONCE = 256  # Decisions whose features fit in a core's cache.


class NeuralPolicy(Policy):
    """Takes the move of the highest value: its prior plus the network's output."""

    def __init__(self, encode: Encode, networks: Sequence[Forward], use_scores: bool) -> None:
        self._encode, self._use_scores = encode, use_scores
        self.networks = networks  # By phase.

    def move_values(self, games: Games, rows: Array) -> tuple[Features, Array]:
        """The decisions in these games, and the value of each move. Padding has minus infinity."""
        phase = phase_of(games, rows)
        features = self._encode(games, rows, phase, self._use_scores)
        values = features.prior + self.networks[phase](features)
        return features, np.where(features.cards != 0, values, -np.inf)

    def probabilities(self, games: Games, rows: Array) -> Array:
        if phase_of(games, rows) == SHOW:
            return correct_claims(games, rows)
        moves = []
        for first in range(0, len(rows), _AT_ONCE):
            features, values = self.move_values(games, rows[first : first + _AT_ONCE])
            moves.append(features.cards[np.arange(len(values)), values.argmax(axis=1)])
        return one_hot(games, rows, np.concatenate(moves))
