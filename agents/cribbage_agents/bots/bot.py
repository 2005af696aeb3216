"""`Bot`: any bot, asked about a user's own games."""

from typing import Self

import numpy as np

from cribbage_agents.bots.specs import HasSpec, Spec, load_policy
from cribbage_agents.bots.subprocess_policy import BotOptions
from cribbage_env.errors import CribbageError, IllegalMove
from cribbage_env.game import Game, position_of
from cribbage_env.rules import Rules, as_rules
from cribbage_env.view import as_move


class Bot(HasSpec):
    """A bot in any of the arena's forms, to be asked for one move at a time."""

    def __init__(self, bot: Spec, rules: Rules | str | None = None) -> None:
        self.spec, self._rules = bot, as_rules(rules)
        self._policy = load_policy(bot, BotOptions(self._rules))

    def move(self, game: Game) -> tuple[str, ...]:
        """Its move for the seat in turn, from that seat's view. The game is left as it is."""
        if not isinstance(game, Game):
            raise CribbageError(f"move() takes a Game, not a {type(game).__name__}")
        if game.rules != self._rules:
            raise CribbageError("this bot was seated for other rules: use Bot(name, game.rules)")
        if game.over:
            raise IllegalMove("the game is over")
        games = position_of(game)
        return as_move(games[0], self._policy.act(games, np.arange(1))[0])

    def close(self) -> None:
        """End the bot's process, if it has one."""
        self._policy.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
