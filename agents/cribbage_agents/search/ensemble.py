"""Rollouts with more than one model, for positions in which one bot's habits would mislead."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.board_values import BoardValues, needs
from cribbage_agents.engine.policy import Baseline, Policy
from cribbage_agents.search.beliefs import mixing
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.rollouts import Samples, mean_and_error, try_moves
from cribbage_env.kernel.state import PLAY, Array

_NEAR_HOME = 10  # From here, the play often ends the game.


@functools.cache
def _first_champion() -> Policy:
    return mixing(Weights.load(champions.file_of(champions.FIRST)).policy())


def models_for(position: Position, model: Policy) -> list[Policy]:
    """Near home, a play's value turns on the few replies that a bot favours: so ask others too."""
    g, expert = position.game[0], Baseline("expert")
    if g["phase"] != PLAY or min(needs(g)) > _NEAR_HOME or model.baselines == expert.baselines:
        return [model]
    return [model, expert, _first_champion()] if g["players"] == 2 else [model, expert]


class Pooled(NamedTuple):
    samples: Samples
    by_model: Array  # [model, move, measure]: the means.

    def means(self, z: float) -> tuple[Array, Array]:
        """By move and measure, with margins of `z` standard errors that reach each model's mean."""
        return self._summary(self.samples.outcomes, self.by_model, z)

    def losses(self, best: Array, z: float) -> tuple[Array, Array]:
        """The same for the gap to the `best` move by each measure."""
        outcomes, by_model = (
            np.take_along_axis(values, best[None, None], axis=1) - values
            for values in (self.samples.outcomes, self.by_model)
        )
        return self._summary(outcomes, by_model, z)

    def _summary(self, outcomes: Array, by_model: Array, z: float) -> tuple[Array, Array]:
        mean, error = mean_and_error(self.samples.weights, outcomes)
        return mean, z * error + np.abs(by_model - mean).max(axis=0)


def try_with_each(
    position: Position,
    moves: Array,
    models: Sequence[Policy],
    board: BoardValues,
    count: int,
    key: int,
    more_boards: Mapping[int, BoardValues] | None = None,
) -> Pooled:
    """`try_moves`, with every model counting the same."""
    found = [try_moves(position, moves, model, board, count, key, more_boards) for model in models]
    worlds, weights, outcomes = zip(*found, strict=True)
    samples = Samples(
        worlds=np.concatenate(worlds, dtype=position.game.dtype),
        weights=np.concatenate(weights) / len(models),
        outcomes=np.concatenate(outcomes),
    )
    return Pooled(samples, np.array([mean_and_error(s.weights, s.outcomes)[0] for s in found]))
