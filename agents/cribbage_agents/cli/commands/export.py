"""The `export` command."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    records: Annotated[Path, Argument(help="A transcript, or records from play or evaluate.")],
    out: Annotated[
        Path | None, Option(help="A new .csv or .npz file. Default: CSV on standard output.")
    ] = None,
    reward: Annotated[
        str | None, Option(help="For .npz: win (the default), match or points.")
    ] = None,
) -> None:
    """Check recorded games move by move, and write every decision as CSV or as arrays.

    Example: cribbage-rl export games.jsonl --out decisions.csv
    """
    from cribbage_agents.cli.output.terminal import note
    from cribbage_agents.lab.export.decisions import COLUMNS, decision_rows
    from cribbage_agents.lab.export.steps import write_npz
    from cribbage_agents.util.outputs import claim
    from cribbage_agents.util.text import write_csv
    from cribbage_env import CribbageError, files

    suffix = ".csv" if out is None else out.suffix.lower()
    if out is not None and suffix == ".npz":
        with claim(out):
            write_npz(records, out, reward or "win")
        return
    if reward is not None:
        raise CribbageError("--reward is only for an --out that ends in .npz")
    if out is None:
        write_csv(sys.stdout, COLUMNS, decision_rows(records, note=note))
        return
    with claim(out), files.replacing(out) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        write_csv(text, COLUMNS, decision_rows(records, note=note))
        text.detach()
    if suffix != ".csv":
        note(f"{out} holds CSV, whatever its name says; the only other format is .npz")
