"""`search:BOT`: the bot's own move, unless rollouts show another to be clearly better."""

import numpy as np

from cribbage_agents.bots.player import Player
from cribbage_agents.search.rollouts import (
    POINTS,
    WIN_CHANCE,
    choices_from,
    mean_and_error,
    try_moves,
    usual_board,
)
from cribbage_agents.search.worlds import Position, effective_count
from cribbage_env.kernel.actions import decision_noise
from cribbage_env.kernel.chance import derive
from cribbage_env.kernel.state import WHOLE_GAME, Array, Games
from cribbage_env.rules import Rules

# Worlds in each round. Most decisions are plain, and end early.
_ROUNDS = (24, 48, 96, 192, 384)
# In standard errors: how far behind a move may be and stay in, and how far ahead it must end.
_HOPE = (1.0, 0.5, 0.0, -0.5, -1.5)
_PROVEN = 3.5


class Searcher(Player):
    def __init__(self, model: Player, rules: Rules) -> None:
        self._model, self._board = model, usual_board(rules)
        self.outside = True  # It is as slow as another program.

    def _search(self, position: Position, own: int) -> int:
        g = position.game[0]
        moves = choices_from(g, own)
        measure = WIN_CHANCE if g["task"] == WHOLE_GAME else POINTS
        weights, leads = np.zeros(0), np.zeros((0, len(moves)))
        for number, (count, hope) in enumerate(zip(_ROUNDS, _HOPE, strict=True)):
            if len(moves) == 1:
                return own
            key = derive(decision_noise(g), number)
            trial = try_moves(position, moves, self._model, self._board, count, key)
            outcomes = trial.outcomes[:, :, measure]
            weights = np.concatenate([weights, effective_count(trial.weights) * trial.weights])
            leads = np.concatenate([leads, outcomes - outcomes[:, :1]])
            lead, error = mean_and_error(weights, leads)
            stays = lead + hope * error > 0
            stays[0] = True
            moves, leads, lead, error = moves[stays], leads[:, stays], lead[stays], error[stays]
            if number and len(moves) == 2 and lead[1] > _PROVEN * error[1]:
                break
        return int(moves[lead.argmax()])

    def decide(self, games: Games, rows: Array) -> Array:
        moves = self._model.decide(games, rows)
        for i, row in enumerate(rows):
            if moves[i]:  # An outside bot may have forfeited.
                moves[i] = self._search(Position(games[row : row + 1].copy()), int(moves[i]))
        return moves

    def claim(self, games: Games, rows: Array) -> Array:
        return self._model.claim(games, rows)

    def close(self) -> None:
        self._model.close()
