"""The options of `review`."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import Json, Model, Quick, Seed, Threads


def review(
    records: Annotated[
        list[Path], Argument(help="Transcripts, records from play or evaluate, or their folders.")
    ],
    games: Annotated[int | None, Option(help="Review only the first so many games.")] = None,
    game: Annotated[int | None, Option(help="Review only this game, counting from 1.")] = None,
    player: Annotated[str | None, Option(help="Report on this player alone.")] = None,
    out: Annotated[
        Path | None, Option(help="A new HTML file for the annotated replay of one game.")
    ] = None,
    every: Annotated[
        bool, Option("--all", help="List every decision, not just the worst.")
    ] = False,
    bot: Model = None,
    quick: Quick = False,
    samples: Annotated[int, Option(help="Deals of the hidden cards, to screen a decision.")] = 200,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Work out what each decision in recorded games cost, and how much was luck.

    Example: cribbage-rl review monday.txt tuesday.txt games/ --player Ann

    Example: cribbage-rl review game.txt --out game.html
    """
    from cribbage_agents.cli.output import terminal
    from cribbage_agents.cli.output.review import print_review
    from cribbage_agents.lab.review.api import review_games
    from cribbage_agents.lab.review.reading import read_games
    from cribbage_agents.pages import annotated
    from cribbage_agents.util.outputs import claim
    from cribbage_env import files
    from cribbage_env.errors import CribbageError

    if out is not None and games not in (None, 1):
        raise CribbageError("--out shows one game: choose it with --game, not --games")
    chosen = read_games(records, 1 if out is not None and game is None else games, game)
    with contextlib.nullcontext() if out is None else claim(out):
        with terminal.progress("reviewing", True) as show:
            found = review_games(
                chosen,
                player=player,
                bot=bot,
                quick=quick,
                samples=samples,
                seed=seed,
                threads=threads,
                progress=show,
            )
        if out is not None:
            files.write(out, annotated.to_html(chosen[0].record, found))
    terminal.print_json(found) if json else print_review(found, every)
    if out is not None:
        terminal.note(f"Open {out} in a browser to see game {game or 1}.")
