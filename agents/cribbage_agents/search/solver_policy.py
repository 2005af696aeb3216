"""`solver:BOT`: the bot for the discard and the first cards, and then a solved strategy."""

import numpy as np

from cribbage_agents.engine.policy import Policy, phase_of
from cribbage_agents.search.beliefs import mixing
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.rollouts import choices
from cribbage_agents.search.subgame import QUICK, Subgame, ranks_of, subgame_tree
from cribbage_env.kernel.actions import action_of
from cribbage_env.kernel.state import PLAY, Array, Games
from cribbage_env.rules import Rules

_DEALS = 600  # For what each seat kept.
_NOISE = 0.02  # After so few iterations, a rarer move is only a trace of the first ones.


class SolverPolicy(Policy):
    slow = True

    def __init__(self, bot: Policy, rules: Rules) -> None:
        self._bot, self._model, self._rules = bot, mixing(bot), rules

    def _solve(self, position: Position, probabilities: Array) -> None:
        g = position.game[0]
        moves = choices(g)
        tree = subgame_tree(position, self._rules, QUICK.most_nodes) if len(moves) > 1 else None
        if tree is not None:
            subgame = Subgame(position, tree, self._model, _DEALS, key=0)
            subgame.solve(QUICK)
            mix = subgame.mix()[ranks_of(moves)]
            mix[mix < _NOISE] = 0
            probabilities[:] = 0
            probabilities[[action_of(g, move) for move in moves]] = mix / mix.sum()

    def probabilities(self, games: Games, rows: Array) -> Array:
        probabilities = self._bot.probabilities(games, rows)
        if phase_of(games, rows) == PLAY:
            for i in np.flatnonzero(probabilities.any(axis=1)):  # A forfeit stands.
                self._solve(Position(games[rows[i : i + 1]]), probabilities[i])
        return probabilities

    def close(self) -> None:
        self._bot.close()
