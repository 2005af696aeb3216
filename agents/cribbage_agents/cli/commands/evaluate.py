"""The options of `evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import HouseRules, Json, Preset, Threads


def evaluate(
    bots: Annotated[
        list[str] | None, Argument(metavar="BOT BOT [BOT...]", show_default=False)
    ] = None,
    games: Annotated[
        int | None, Option(help="For each match. Default 20000; with --sprt, at most 1000000.")
    ] = None,
    seed: Annotated[int | None, Option(help="Decides the cards. Default 0.")] = None,
    threads: Threads = None,
    json: Json = False,
    players: Annotated[
        int | None, Option(help="2, 3 or 4. With 4, a bot plays both partners.")
    ] = None,
    rules: Preset = None,
    rule: HouseRules = None,
    task: Annotated[str | None, Option(help="game, deal or pegging.")] = None,
    scores: Annotated[
        str | None, Option(help="Each side's starting score, such as 100,110.")
    ] = None,
    dealer: Annotated[
        int | None, Option(help="The seat that deals first. Default: random.")
    ] = None,
    discarder: Annotated[
        str | None, Option(metavar="BOT", help="Chooses the hands for --task pegging.")
    ] = None,
    sprt: Annotated[
        float | None,
        Option(
            metavar="MARGIN",
            help="Stop once the first bot is shown to be better, or not better "
            "by this much win rate, such as 0.01.",
        ),
    ] = None,
    luck: Annotated[
        bool | None,
        Option(help="Add the luck-adjusted rate. Default: yes, unless random is seated."),
    ] = None,
    time_limit: Annotated[float | None, Option(help="Seconds for one move. Default 10.")] = None,
    forfeit: Annotated[
        bool, Option("--forfeit", help="A bot's fault loses the game, and play goes on.")
    ] = False,
    records: Annotated[
        Path | None, Option(help="Write every game to this JSON Lines file.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="A new folder for the HTML, JSON and CSV reports.")
    ] = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Carry on the match in --out. With BOTs, start it if need be."),
    ] = False,
) -> None:
    """Play bots against each other on duplicate deals. More bots than sides play a round robin.

    A BOT is random, greedy, expert, champion, a run folder, a weights file, module:Class,
    file.py:Class, cmd:COMMAND, search:BOT, or discard=BOT,pegging=BOT.

    Example: cribbage-rl evaluate expert greedy --games 100000
    """
    from cribbage_agents.cli import match
    from cribbage_agents.cli.settings import read_numbers, read_rules

    given = {
        "bots": tuple(bots) if bots else None,
        "games": games,
        "seed": seed,
        "rules": read_rules(rules, players, rule or []),
        "task": task,
        "scores": None if scores is None else read_numbers("--scores", scores),
        "dealer": dealer,
        "discarder": discarder,
        "sprt": sprt,
        "luck": luck,
        "forfeit": forfeit or None,
        "time_limit": time_limit,
    }
    settings = {key: value for key, value in given.items() if value is not None}
    match.run(settings, threads, json, records, out, resume)
