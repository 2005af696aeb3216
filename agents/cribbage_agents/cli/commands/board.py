"""The options of `board`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def board(
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="One for each lane.")] = None,
    lanes: Annotated[
        int | None, Option(help="2, 3 or 4. Default: one for each name, and at least 2.")
    ] = None,
    target: Annotated[int, Option(help="The score that wins.")] = 121,
    out: Annotated[Path, Option(help="A new HTML file.")] = Path("board.html"),
) -> None:
    """Write one HTML page that keeps the score of a game with real cards.

    Example: cribbage-rl board Ann Ben --out board.html
    """
    from cribbage_agents.cli.output import terminal
    from cribbage_agents.pages import page, scorekeeper

    page.save(out, scorekeeper.to_html(names or [], lanes, target))
    terminal.note(f"Open {out} in a browser.")
