"""The `export` command."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    source: Annotated[
        str,
        Argument(
            help="A transcript, or records from play or evaluate. Or a run, a weights file or a "
            "shipped agent's name."
        ),
    ],
    out: Annotated[
        Path | None,
        Option(help="A new .csv, .npz or .onnx file. Default: CSV on standard output."),
    ] = None,
    reward: Annotated[
        str | None, Option(help="For .npz: win (the default), match or points.")
    ] = None,
) -> None:
    """Check recorded games and write their decisions as CSV or arrays, or write an agent as ONNX.

    Example: cribbage-rl export games.jsonl --out decisions.csv

    Example: cribbage-rl export runs/zero --out agent.onnx
    """
    from cribbage_agents.cli.output.terminal import note
    from cribbage_agents.lab.export.agents import export_onnx, is_agent
    from cribbage_agents.lab.export.decisions import COLUMNS, decision_rows
    from cribbage_agents.lab.export.steps import write_npz
    from cribbage_agents.util.outputs import claim
    from cribbage_agents.util.text import write_csv
    from cribbage_env import CribbageError, files

    suffix = ".csv" if out is None else out.suffix.lower()
    if reward is not None and suffix != ".npz":
        raise CribbageError("--reward is only for an --out that ends in .npz")
    if out is not None and suffix == ".onnx":
        export_onnx(source, out)
        return
    records = Path(source)
    if is_agent(records):
        raise CribbageError(f"{source} is an agent, so give an --out that ends in .onnx")
    if out is not None and suffix == ".npz":
        with claim(out):
            write_npz(records, out, reward or "win")
        return
    if out is None:
        write_csv(sys.stdout, COLUMNS, decision_rows(records, note=note))
        return
    with claim(out), files.replacing(out) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        write_csv(text, COLUMNS, decision_rows(records, note=note))
        text.detach()
    if suffix != ".csv":
        note(f"{out} holds CSV, whatever its name says; the only other format for games is .npz")
