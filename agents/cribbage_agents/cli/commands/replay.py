"""The options of `replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def replay(
    records: Annotated[Path, Argument(help="A transcript, or records from play or evaluate.")],
    game: Annotated[int, Option(min=1, help="Which game of the file, counting from 1.")] = 1,
    out: Annotated[Path, Option(help="A new HTML file.")] = Path("replay.html"),
) -> None:
    """Write one HTML page that steps through a recorded game on the board.

    Example: cribbage-rl replay games.jsonl --game 3 --out third.html
    """
    from cribbage_agents.cli.output import terminal
    from cribbage_agents.pages import page, replay
    from cribbage_env.records import nth_record

    record = nth_record(records, game)
    page.save(out, replay.to_html(record))
    for remark in (*map(str, record.miscounts), *record.notes):
        terminal.note(remark)
    terminal.note(f"Open {out} in a browser.")
