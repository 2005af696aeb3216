"""A trained agent as a policy: one network for the discards, and one for the play."""

import dataclasses
import math
from collections.abc import Callable, Sequence

import numpy as np

from cribbage_agents.agent.endgame.network import EndgameNetwork
from cribbage_agents.agent.task import TrainedTask
from cribbage_agents.engine.evaluator import Estimate, Evaluator, Measure, MoveValues, Position
from cribbage_agents.engine.policy import Policy, correct_claims, no_probabilities, phase_of
from cribbage_agents.neural.features import Features, Forward
from cribbage_agents.rank_game.book import blend_values
from cribbage_env.kernel.actions import action_of
from cribbage_env.kernel.cards import KEPT
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DISCARD, PLAY, SHOW, Array, Games

Encode = Callable[[Games, Array, int, bool], Features]
NEGLIGIBLE = 1e-5  # Dropping rarer moves spares `exploit` the positions that follow them.
_MIXING_TEMPERATURES = (0.2, 0.08)  # In points, for the discard and the play.
_AT_ONCE = 256  # Decisions whose features fit in a core's cache.


@compiled
def _write_softmax(
    games: Games, rows: Array, cards: Array, values: Array, temperature: float, out: Array
) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        best = 0
        for k in range(cards.shape[1]):
            if values[i, k] > values[i, best]:
                best = k
        if temperature == 0:
            out[i, action_of(g, cards[i, best])] = 1
            continue
        total = 0.0
        for k in range(cards.shape[1]):
            total += math.exp((values[i, k] - values[i, best]) / temperature)
        for k in range(cards.shape[1]):
            share = math.exp((values[i, k] - values[i, best]) / temperature) / total
            if share > NEGLIGIBLE:
                out[i, action_of(g, cards[i, k])] = share


@dataclasses.dataclass(frozen=True)
class Agent(Policy, Evaluator):
    """A softmax over the values of the moves, each of which is a prior plus a network's output."""

    encode: Encode
    networks: Sequence[Forward]  # By phase.
    use_scores: bool
    temperatures: Sequence[float] = (0.0, 0.0)  # By phase. At 0, it always takes the best move.
    book: Array | None = None  # It has a share in the values of the first plays.
    task: TrainedTask = dataclasses.field(default_factory=TrainedTask)
    endgame: EndgameNetwork | None = None  # It takes over the play of the last deals.

    def move_values(self, games: Games, rows: Array) -> tuple[Array, Array]:
        """By decision and move: its cards and its value. Padding has minus infinity."""
        if self.endgame is None or phase_of(games, rows) != PLAY:
            features, values = self.features_and_values(games, rows)
            return features.cards, values
        cards = np.empty((len(rows), KEPT), np.int64)
        values = np.empty(cards.shape, np.float32)
        late = self.endgame.covers(games, rows)
        if late.any():
            cards[late], values[late] = self.endgame.move_values(games, rows[late])
        if not late.all():
            features, values[~late] = self.features_and_values(games, rows[~late])
            cards[~late] = features.cards
        return cards, values

    def features_and_values(self, games: Games, rows: Array) -> tuple[Features, Array]:
        """What the networks for the discard and the play are shown, and the values by those."""
        games, rows = self.task.shown(games, rows)
        phase = phase_of(games, rows)
        features = self.encode(games, rows, phase, self.use_scores)
        values = features.prior + self.networks[phase](features)
        if self.book is not None and phase == PLAY:
            blend_values(self.book, games, rows, self.use_scores, features.cards, values)
        return features, np.where(features.cards != 0, values, -np.inf)

    def softmax(self, games: Games, rows: Array, cards: Array, values: Array) -> Array:
        """The `probabilities` for moves of these values."""
        temperature = self.temperatures[phase_of(games, rows)]
        out = no_probabilities(games, rows)
        _write_softmax(games, rows, cards, values, float(temperature), out)
        return out

    def probabilities(self, games: Games, rows: Array) -> Array:
        if phase_of(games, rows) == SHOW:
            return correct_claims(games, rows)
        parts = [
            self.move_values(games, rows[first : first + _AT_ONCE])
            for first in range(0, len(rows), _AT_ONCE)
        ]
        cards, values = map(np.concatenate, zip(*parts, strict=True))
        return self.softmax(games, rows, cards, values)

    def applies(self, position: Position) -> bool:
        phase = position.game[0]["phase"]
        knows_its_view = position.knows_discards and position.knows_starter
        return bool(phase == DISCARD or (phase == PLAY and knows_its_view))

    def evaluate(self, position: Position) -> MoveValues:
        """The values that it plays by. Their error is not known."""
        cards, values = self.move_values(position.game, np.arange(1))
        is_a_move = cards[0] != 0
        estimate = Estimate.with_margin(values[0, is_a_move], math.inf)
        return MoveValues("network", cards[0, is_a_move], {Measure.OWN_SCALE: estimate})


def mixing(model: Policy) -> Policy:
    """An agent that makes each move more often the better it is. Other bots stay as they are."""
    if not isinstance(model, Agent):
        return model
    temperatures = tuple(map(max, model.temperatures, _MIXING_TEMPERATURES))
    return dataclasses.replace(model, temperatures=temperatures)
