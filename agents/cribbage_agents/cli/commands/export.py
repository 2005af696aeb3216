"""The `export` command."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    records: Annotated[Path, Argument(help="A file from evaluate --records.")],
    out: Annotated[Path | None, Option(help="A new CSV file. Default: standard output.")] = None,
) -> None:
    """Check recorded games move by move, and write a CSV row for every decision.

    Example: cribbage-rl export games.jsonl --out decisions.csv
    """
    from cribbage_agents.arena.decisions import COLUMNS, decision_rows
    from cribbage_agents.text import write_csv
    from cribbage_env import files
    from cribbage_env.errors import CribbageError

    if out is None:
        write_csv(sys.stdout, COLUMNS, decision_rows(records))
        return
    if os.path.lexists(out):
        raise CribbageError(f"{out} already exists; choose another --out")
    with files.explained("write", out):
        out.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(out) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        write_csv(text, COLUMNS, decision_rows(records))
        text.detach()
