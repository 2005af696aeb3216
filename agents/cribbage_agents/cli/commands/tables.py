"""The options of `tables`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import (
    HouseRules,
    Json,
    Preset,
    Seed,
    Starter,
    StartScores,
    Threads,
)


def tables(
    bot: Annotated[str, Argument(metavar="BOT")],
    out: Annotated[Path | None, Option(help="A new folder. Default: one in runs/.")] = None,
    deals: Annotated[int, Option(help="For each table.")] = 200_000,
    scores: StartScores = None,
    starter: Starter = None,
    rules: Preset = None,
    rule: HouseRules = None,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Write a bot's leads, replies, pegging values, cribs and win chances as CSV and heat maps.

    Example: cribbage-rl tables champion --out runs/tables

    Example: cribbage-rl tables champion --scores 115,118 --starter 5
    """
    import cribbage_agents
    from cribbage_agents.cli.output import terminal
    from cribbage_agents.cli.settings import pone_and_dealer, read_rules
    from cribbage_agents.lab.tables.api import write_tables
    from cribbage_agents.util import outputs
    from cribbage_agents.util.text import printable

    claim = outputs.claim(out, folder=True) if out else outputs.claim_in_runs("tables")
    with claim as folder, terminal.progress("playing", True) as show:
        found = cribbage_agents.tables(
            bot,
            rules=read_rules(rules, None, rule or []),
            scores=pone_and_dealer(scores),
            starter=starter,
            deals=deals,
            seed=seed,
            threads=threads,
            progress=show,
        )
        write_tables(found, folder)
    if found.scores:
        pone, dealer = found.scores
        terminal.note(f"Scores: pone {pone}, dealer {dealer}.")
    if json:
        terminal.print_json(vars(found) | {"path": str(folder)})
    else:
        print(*(printable(str(path)) for path in sorted(folder.iterdir())), sep="\n")
