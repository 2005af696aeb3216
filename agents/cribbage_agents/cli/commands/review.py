"""The options of `review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import Json, Model, Seed, Threads


def review(
    records: Annotated[Path, Argument(help="A transcript, or records from play or evaluate.")],
    games: Annotated[int | None, Option(help="Review only the first so many games.")] = None,
    every: Annotated[
        bool, Option("--all", help="List every decision, not just the worst.")
    ] = False,
    bot: Model = None,
    samples: Annotated[int, Option(help="Deals of the hidden cards for each decision.")] = 200,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Work out what each decision in recorded games cost, and show each player's worst.

    Example: cribbage-rl review games.jsonl --games 10

    Example: cribbage-rl review game.txt
    """
    import cribbage_agents
    from cribbage_agents.cli.output import terminal
    from cribbage_agents.cli.output.review import print_review

    with terminal.progress("reviewing", True) as show:
        found = cribbage_agents.review(
            records,
            games=games,
            bot=bot,
            samples=samples,
            seed=seed,
            threads=threads,
            progress=show,
        )
    terminal.print_json(found) if json else print_review(found, every)
