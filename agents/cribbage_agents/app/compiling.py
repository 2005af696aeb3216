"""Knowing when numba is compiling, and getting the first compiles over before they are needed."""

import threading

from numba.core import event

from cribbage_agents.app.models import Models
from cribbage_agents.bots.opponent import Opponent
from cribbage_agents.bots.specs import usual_bot
from cribbage_agents.lab.advise.api import advice_on, read_request
from cribbage_agents.lab.advise.command import typed_position
from cribbage_agents.search.request import FEWEST_SAMPLES
from cribbage_env.game import Game

_COMPILE = "numba:compile"  # Code that is found on disk raises no such event.


class CompileWatch(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._depth = 0  # Numba compiles in one thread at a time.
        event.register(_COMPILE, self)

    def on_start(self, _: object) -> None:
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth = max(self._depth - 1, 0)

    @property
    def is_compiling(self) -> bool:
        return self._depth > 0

    def close(self) -> None:
        event.unregister(_COMPILE, self)


def warm_up(models: Models, stop: threading.Event) -> None:
    """Play a deal with the usual bot, and then take a little advice on its first move."""
    game = Game(seed=0)
    first_view = game.view(1 - game.dealer)
    name = usual_bot(game.rules)
    bot = Opponent(name, game.rules, seat=1)
    while game.events[-1].deal == 0 and not stop.is_set():
        game.move(bot.move(game))
    bot.close()
    if not stop.is_set():
        request = read_request(quick=True, samples=FEWEST_SAMPLES)
        advice_on(typed_position(first_view), models.of(game.rules), request, name)
