"""The options of `compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import Json


def compare(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="The folders of training runs.")],
    metric: Annotated[
        str | None,
        Option(help="A column of metrics.csv. Default: exploitability, or else a win rate."),
    ] = None,
    axis: Annotated[
        str, Option(help="decisions, deals, cpu_seconds, seconds or step.")
    ] = "decisions",
    at: Annotated[
        float | None, Option(help="Compare at this place on the axis. Default: as each run ends.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="A new .png, .svg or .pdf for the plot. Default: one in runs/.")
    ] = None,
    json: Json = False,
) -> None:
    """Group training runs by config, and compare their curves over seeds.

    Example: cribbage-rl compare runs/a-* runs/b-* --axis cpu_seconds --out curves.svg
    """
    import dataclasses

    import cribbage_agents
    from cribbage_agents.cli.output import comparison, terminal
    from cribbage_agents.learn.compare import plot
    from cribbage_agents.util import outputs

    with outputs.claim(out) if out else outputs.claim_in_runs("compare", ".png") as path:
        found = cribbage_agents.compare(*runs, metric=metric, axis=axis, at=at)
        plot.write(found, path)
    if json:
        terminal.print_json(dataclasses.asdict(found) | {"plot": str(path)})
    else:
        comparison.print_comparison(found)
        terminal.note(f"The plot is in {path}.")
