"""The `export` command."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    records: Annotated[Path, Argument(help="A transcript, or records from play or evaluate.")],
    out: Annotated[Path | None, Option(help="A new CSV file. Default: standard output.")] = None,
) -> None:
    """Check recorded games move by move, and write a CSV row for every decision.

    Example: cribbage-rl export games.jsonl --out decisions.csv
    """
    from cribbage_agents.arena.decisions import COLUMNS, decision_rows
    from cribbage_agents.cli.output.terminal import note
    from cribbage_agents.util.outputs import claim
    from cribbage_agents.util.text import write_csv
    from cribbage_env import files

    if out is None:
        write_csv(sys.stdout, COLUMNS, decision_rows(records, note=note))
        return
    with claim(out), files.replacing(out) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        write_csv(text, COLUMNS, decision_rows(records, note=note))
        text.detach()
