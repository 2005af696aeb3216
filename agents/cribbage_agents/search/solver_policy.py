"""`solver:BOT`: the bot for the discard and the first cards, and then one solved strategy."""

import numpy as np

from cribbage_agents.engine.evaluator import Position
from cribbage_agents.engine.policy import Policy, phase_of
from cribbage_agents.search.analyse import analyse, can_analyse
from cribbage_agents.search.request import Model, Request
from cribbage_env.kernel.actions import action_of
from cribbage_env.kernel.state import PLAY, Array, Games

_REQUEST = Request(one_solve=True)
_TRACE = 0.02  # A rarer move is only a trace of the solver's first iterations.


class SolverPolicy(Policy):
    slow = True

    def __init__(self, bot: Policy, model: Model) -> None:
        self._bot = bot
        self._model = model

    def _write_mix(self, position: Position, probabilities: Array) -> None:
        found = analyse(position, self._model, _REQUEST)
        assert found.mix is not None
        mix = np.where(found.mix < _TRACE, 0, found.mix)
        actions = [action_of(position.game[0], move) for move in found.moves]
        probabilities[:] = 0
        probabilities[actions] = mix / mix.sum()

    def probabilities(self, games: Games, rows: Array) -> Array:
        probabilities = self._bot.probabilities(games, rows)
        if phase_of(games, rows) != PLAY:
            return probabilities
        for i in np.flatnonzero(probabilities.any(axis=1)):  # A forfeit stands.
            position = Position(games[rows[i : i + 1]])
            if can_analyse(position, self._model, _REQUEST):
                self._write_mix(position, probabilities[i])
        return probabilities

    def close(self) -> None:
        self._bot.close()
