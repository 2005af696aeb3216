"""The options of `play`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import Preset


def play(
    bots: Annotated[list[str] | None, Argument(metavar="BOT", show_default=False)] = None,
    players: Annotated[
        int | None, Option(help="2, 3 or 4. With 4, seat 2 is your partner.")
    ] = None,
    rules: Preset = None,
    rule: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A house rule, such as muggins=true.")
    ] = None,
    seed: Annotated[int | None, Option(help="Decides the cards. Default: random.")] = None,
    records: Annotated[
        Path | None, Option(help="A new file to save the game in. Default: one in runs/.")
    ] = None,
    resume: Annotated[
        Path | None, Option(metavar="FILE", help="Carry on the game that play saved in this file.")
    ] = None,
) -> None:
    """Play a game in the terminal. Type hint for advice, undo to go back, and quit to stop.

    Name one BOT for all the other seats, or one for each, clockwise. The default is champion in
    the standard game, and otherwise expert.

    Example: cribbage-rl play champion --rule muggins=true
    """
    from cribbage_agents.cli.play import terminal_game
    from cribbage_agents.cli.settings import read_rules
    from cribbage_env.errors import CribbageError

    bots = bots or []
    if resume is not None:
        if any(given is not None for given in (players, rules, rule, records)):
            raise CribbageError("--resume keeps the game's own players, rules and file")
        terminal_game.resume(resume, bots, seed)
        return
    if players is None and len(bots) in (2, 3):
        players = len(bots) + 1
    terminal_game.start(bots, read_rules(rules, players, rule or []), seed, records)
