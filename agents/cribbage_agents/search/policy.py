"""`search:BOT`: the bot's own move, unless rollouts show another to be clearly better."""

import numpy as np

from cribbage_agents.engine.policy import FORFEIT, Policy, one_hot, phase_of
from cribbage_agents.search.boards import usual_board
from cribbage_agents.search.determinization import Position, effective_sample_size
from cribbage_agents.search.rollouts import (
    POINTS,
    WIN_CHANCE,
    choices_from,
    mean_and_error,
    try_moves,
)
from cribbage_env.kernel.actions import decision_noise
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.state import SHOW, WHOLE_GAME, Array, Games
from cribbage_env.rules import Rules

# Worlds in each round. Most decisions are plain, and end early.
_ROUNDS = (24, 48, 96, 192, 384)
# After each round, a move stays in if its lead plus so many standard errors is above zero.
_MARGINS = (1.0, 0.5, 0.0, -0.5, -1.5)
_CLEAR_LEAD = 3.5  # In standard errors: a lead that ends the search early.


class SearchPolicy(Policy):
    slow = True

    def __init__(self, model: Policy, rules: Rules) -> None:
        self._model, self._board = model, usual_board(rules)

    def _search(self, position: Position, own: int) -> int:
        g = position.game[0]
        moves = choices_from(g, own)
        measure = WIN_CHANCE if g["task"] == WHOLE_GAME else POINTS
        weights, leads = np.zeros(0), np.zeros((0, len(moves)))
        for number, (count, margin) in enumerate(zip(_ROUNDS, _MARGINS, strict=True)):
            if len(moves) == 1:
                return own
            key = derive(decision_noise(g), number)
            samples = try_moves(position, moves, self._model, self._board, count, key)
            outcomes = samples.outcomes[:, :, measure]
            weights = np.concatenate(
                [weights, effective_sample_size(samples.weights) * samples.weights]
            )
            leads = np.concatenate([leads, outcomes - outcomes[:, :1]])
            lead, error = mean_and_error(weights, leads)
            stays = lead + margin * error > 0
            stays[0] = True
            moves, leads, lead, error = moves[stays], leads[:, stays], lead[stays], error[stays]
            if number and len(moves) == 2 and lead[1] > _CLEAR_LEAD * error[1]:
                break
        return int(moves[lead.argmax()])

    def probabilities(self, games: Games, rows: Array) -> Array:
        if phase_of(games, rows) == SHOW:
            return self._model.probabilities(games, rows)
        moves = self._model.act(games, rows)
        for i in np.flatnonzero(moves != FORFEIT):
            moves[i] = self._search(Position(games[rows[i : i + 1]]), int(moves[i]))
        return one_hot(games, rows, moves)

    def close(self) -> None:
        self._model.close()
