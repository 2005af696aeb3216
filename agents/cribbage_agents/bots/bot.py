"""`Bot`: any bot, asked about a user's own games."""

import math
from collections.abc import Callable
from typing import Self

import numpy as np

from cribbage_agents.agent.policy import Agent
from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.bots.specs import HasSpec, Spec, bot_name
from cribbage_agents.engine.policy import Baseline, Composite, no_probabilities, phase_of
from cribbage_env.batch import BatchEnv, positions_of
from cribbage_env.errors import CribbageError, IllegalMove
from cribbage_env.game import Game, position_of
from cribbage_env.kernel.actions import action_of
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import of_rank, only, rank_of, without_lowest
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DISCARD, SHOW, Array, Games
from cribbage_env.rules import Rules, as_rules
from cribbage_env.view import as_move

_MOVES = ("discards", "plays", "claims")  # By phase.
_AT_ONCE = 4096  # Decisions, which bounds the memory that their features need.


@compiled
def _write_values(games: Games, rows: Array, moves: Array, values: Array, out: Array) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        for k in range(moves.shape[1]):
            move = moves[i, k]
            if move and g["phase"] == DISCARD:
                out[i, action_of(g, move)] = values[i, k]
            elif move:  # In the play, one card stands for its rank.
                cards = g["hand"][g["turn"]] & of_rank(rank_of(lowest(move)))
                while cards:
                    out[i, action_of(g, only(lowest(cards)))] = values[i, k]
                    cards = without_lowest(cards)


class Bot(HasSpec):
    """A bot in any of the arena's forms. It sees only the view of the seat in turn."""

    def __init__(self, bot: Spec, rules: Rules | str | None = None) -> None:
        self.spec = bot
        self._rules = as_rules(rules)
        self._policy = load_policy(bot, BotOptions(self._rules))

    def move(self, game: Game) -> tuple[str, ...]:
        """Its move for the seat in turn. The game is left as it is."""
        if not isinstance(game, Game):
            raise CribbageError(f"move() takes a Game, not a {type(game).__name__}")
        games = self._positions(game)
        return as_move(games[0], self._policy.act(games, np.arange(1))[0])

    def probabilities(self, games: BatchEnv | Game) -> Array:
        """Its probability of each action: float32 [games, actions], or [actions] for a Game."""
        return self._by_phase(games, self._probabilities)

    def values(self, games: BatchEnv | Game) -> Array:
        """What a trained agent thinks each action is worth, in the shape of `probabilities`.

        An illegal action has minus infinity. So has a wrong claim, and the right one has 0.
        """
        return self._by_phase(games, self._values)

    def _positions(self, games: BatchEnv | Game) -> Games:
        if not isinstance(games, BatchEnv | Game):
            raise CribbageError(f"expected a BatchEnv or a Game, not a {type(games).__name__}")
        if games.rules != self._rules:
            raise CribbageError("this bot was seated for other rules: use Bot(name, game.rules)")
        if isinstance(games, BatchEnv):
            return positions_of(games)
        if games.over:
            raise IllegalMove("the game is over")
        return position_of(games)

    def _by_phase(self, given: BatchEnv | Game, ask: Callable[[Games, Array], Array]) -> Array:
        games = self._positions(given)
        answers = no_probabilities(games, np.arange(len(games)))
        for phase in np.unique(games["phase"]):
            waiting = np.flatnonzero(games["phase"] == phase)
            for rows in np.array_split(waiting, math.ceil(len(waiting) / _AT_ONCE)):
                answers[rows] = ask(games, rows)
        return answers[0] if isinstance(given, Game) else answers

    def _probabilities(self, games: Games, rows: Array) -> Array:
        """As in the arena, the bot is not asked for a forced move."""
        found = Baseline("random").probabilities(games, rows)
        if phase_of(games, rows) == SHOW:
            return self._policy.probabilities(games, rows)
        free = found.max(axis=1) < 1
        if free.any():
            found[free] = self._policy.probabilities(games, rows[free])
        return found

    def _values(self, games: Games, rows: Array) -> Array:
        phase = phase_of(games, rows)
        policy = self._policy
        while isinstance(policy, Composite):
            policy = policy.part(phase)
        if not isinstance(policy, Agent):
            raise CribbageError(
                f"bot {bot_name(self.spec)!r} has no values for {_MOVES[phase]}; only a trained "
                "agent has them, but advise() estimates them for any bot"
            )
        out = np.full_like(no_probabilities(games, rows), -np.inf)
        if phase == SHOW:
            return np.where(policy.probabilities(games, rows), 0, out)
        cards, values = policy.move_values(games, rows)
        _write_values(games, rows, cards, values, out)
        return out

    def close(self) -> None:
        """End the bot's process, if it has one."""
        self._policy.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
