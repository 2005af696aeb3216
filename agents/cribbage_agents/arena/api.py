"""The arena and the bots, from Python."""

import threading
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from cribbage_agents.arena.plan import Plan, usual_games
from cribbage_agents.arena.runner import play_all, seated
from cribbage_agents.arena.summary import summarise
from cribbage_agents.bots.specs import Spec, load_policy, spec_text
from cribbage_agents.bots.subprocess_policy import BotOptions
from cribbage_agents.util.processes import thread_count
from cribbage_env.errors import CribbageError, IllegalMove
from cribbage_env.game import Game, position_of
from cribbage_env.rules import Rules, as_rules
from cribbage_env.view import as_move


def evaluate(
    *bots: Spec,
    games: int | None = None,
    seed: int = 0,
    rules: Rules | str | None = None,
    task: str = "game",
    scores: Sequence[int] | None = None,
    dealer: int | None = None,
    discarder: Spec | None = None,
    sprt: float | None = None,
    luck: bool | None = None,
    forfeit: bool = False,
    time_limit: float = Plan.time_limit,
    threads: int | None = None,
) -> dict[str, Any]:
    """Play a match or a round robin, and return what `cribbage-rl evaluate --json` prints."""
    plan = Plan(
        bots=tuple(map(spec_text, bots)),
        games=usual_games(sprt) if games is None else games,
        seed=seed,
        rules=as_rules(rules),
        task=task,
        scores=scores,
        dealer=dealer,
        discarder=None if discarder is None else spec_text(discarder),
        sprt=sprt,
        luck=luck,
        forfeit=forfeit,
        time_limit=time_limit,
    )
    threads = thread_count(threads)
    stop = threading.Event()
    with seated(plan, stop) as policies:
        return summarise(plan, play_all(plan, policies, threads, stop=stop))


class Bot:
    """A bot in any of the arena's forms, to be asked for one move at a time."""

    def __init__(self, bot: Spec, rules: Rules | str | None = None) -> None:
        self._rules = as_rules(rules)
        self._policy = load_policy(spec_text(bot), BotOptions(self._rules))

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
