"""Progress bars and tables. Progress goes to standard error, which leaves the output clean."""

import contextlib
import dataclasses
import json
import shlex
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cribbage_agents.util.text import printable

INTERRUPTED = 130
_JSON_FORMAT = 1
_LINE_SECONDS = 15
_A_MOMENT = 0.7  # In seconds. Quicker work gets no progress bar.
_PIPE_WIDTH = 10_000
_USUAL_WIDTH = 80


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def say(text: str) -> None:
    print(textwrap.fill(printable(text), 80, break_long_words=False, break_on_hyphens=False))


def how_to_resume(folder: Path) -> str:
    return f"Carry on with: --resume --out {shlex.quote(folder.as_posix())}"


@contextlib.contextmanager
def progress(label: str, shown: bool) -> Iterator[Callable[[float, str], None]]:
    """Yields a function of the share done and a remark. A log gets a line now and then."""
    if not (shown and sys.stderr.isatty()):
        last = time.monotonic()

        def log(done: float, remark: str) -> None:
            nonlocal last
            if shown and time.monotonic() - last >= _LINE_SECONDS:
                last = time.monotonic()
                note(f"{label} {done:4.0%} {remark}")

        yield log
        return
    from rich.progress import Progress, TextColumn

    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[remark]}", markup=False))
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    task = bar.add_task(label, total=1, remark="")
    delay = threading.Timer(_A_MOMENT, bar.start)
    delay.start()
    try:
        yield lambda done, remark: bar.update(task, completed=done, remark=printable(remark))
    finally:
        delay.cancel()
        delay.join()
        if bar.live.is_started:
            bar.stop()


def print_json(found: Any) -> None:
    """A dataclass or a dict, as one versioned object."""
    fields = found if isinstance(found, dict) else dataclasses.asdict(found)
    print(json.dumps({"format": _JSON_FORMAT} | fields))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    padding = (0, int(console.width >= _USUAL_WIDTH))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=padding)
    for i, title in enumerate(header):
        table.add_column(Text(printable(title)), justify="right" if i else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console.print(table)
