"""A bot that holds one seat for the whole of one `Game`, and so may be stateful."""

import contextlib

import numpy as np

from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process.subprocess_policy import BotOptions, StatefulBot
from cribbage_agents.bots.specs import Spec
from cribbage_env.game import Game, deals_of, position_of
from cribbage_env.rules import Rules
from cribbage_env.view import Move, as_move


class Opponent:
    def __init__(self, bot: Spec, rules: Rules, seat: int) -> None:
        self._stack = contextlib.ExitStack()
        self._seat = seat
        self._bot = load_policy(bot, BotOptions(rules))
        self._stack.callback(self._bot.close)
        self._sit_down()

    def _sit_down(self) -> None:
        self._policy = self._stack.enter_context(self._bot.in_seat(self._seat))
        self._deals_seen = 0

    def observe(self, game: Game) -> None:
        """Show it the deals that have ended since it last looked."""
        ended = deals_of(game)[self._deals_seen : None if game.over else -1]
        self._deals_seen += len(ended)
        for g in ended:
            self._policy.observe(g)

    def _choose(self, game: Game) -> Move:
        self.observe(game)
        games = position_of(game)
        return as_move(games[0], self._policy.act(games, np.arange(1))[0])

    def move(self, game: Game) -> Move:
        try:
            return self._choose(game)
        except StatefulBot:  # A program says that it is stateful when first asked.
            self._sit_down()
            return self._choose(game)

    def close(self) -> None:
        self._stack.close()
