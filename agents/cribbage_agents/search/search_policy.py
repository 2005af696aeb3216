"""`search:BOT`: the bot's own move, unless rollouts show another to be clearly better."""

import numpy as np

from cribbage_agents.engine.evaluator import Measure, Position
from cribbage_agents.engine.policy import FORFEIT, Policy, one_hot, phase_of
from cribbage_agents.search.analyse import analyse
from cribbage_agents.search.choices import choices, place_of
from cribbage_agents.search.request import Model, Request
from cribbage_agents.util.student import student_quantile
from cribbage_env.kernel.actions import decision_noise
from cribbage_env.kernel.state import SHOW, WHOLE_GAME, Array, Games

# Worlds in each round. Most decisions are plain, and end early.
_ROUNDS = (24, 48, 96, 192, 384)
# After each round, a move stays in if its lead plus so many standard errors is above zero.
_ALLOWANCES = (1.0, 0.5, 0.0, -0.5, -1.5)
_CLEAR_LEAD = 3.5  # In standard errors: a lead that ends the search early.


class SearchPolicy(Policy):
    slow = True

    def __init__(self, model: Model) -> None:
        self._model = model

    def _round(self, position: Position, moves: Array, samples: int) -> tuple[Array, Array]:
        """Each move's lead over the first, and its standard error."""
        g = position.game[0]
        measure = Measure.WIN_CHANCE if g["task"] == WHOLE_GAME else Measure.POINTS
        request = Request(
            quick=True, measures=(measure,), moves=moves, samples=samples, key=decision_noise(g)
        )
        found = analyse(position, self._model, request).estimates[measure]
        return found.means - found.means[0], found.gap_margins[0] / student_quantile(samples - 1)

    def _search(self, position: Position, own: int) -> int:
        moves = choices(position)
        moves = np.append(own, np.delete(moves, place_of(position, moves, own)))
        # Sums over all the worlds so far.
        leads = np.zeros(len(moves))
        variances = np.zeros(len(moves))
        for number, (samples, allowance) in enumerate(zip(_ROUNDS, _ALLOWANCES, strict=True)):
            if len(moves) == 1:
                return own
            lead, error = self._round(position, moves, samples)
            leads += samples * lead
            variances += (samples * error) ** 2
            stays = leads + allowance * np.sqrt(variances) > 0
            stays[0] = True
            moves = moves[stays]
            leads = leads[stays]
            variances = variances[stays]
            if number > 0 and len(moves) == 2 and leads[1] > _CLEAR_LEAD * np.sqrt(variances[1]):
                break
        return int(moves[leads.argmax()])

    def probabilities(self, games: Games, rows: Array) -> Array:
        if phase_of(games, rows) == SHOW:
            return self._model.policy.probabilities(games, rows)
        moves = self._model.policy.act(games, rows)
        for i in np.flatnonzero(moves != FORFEIT):
            moves[i] = self._search(Position(games[rows[i : i + 1]]), int(moves[i]))
        return one_hot(games, rows, moves)

    def close(self) -> None:
        self._model.policy.close()
