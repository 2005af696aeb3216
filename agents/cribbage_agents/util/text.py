"""Keeping users' text as text, in a terminal and in a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal only shows them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return ("'" if value.lstrip().startswith(_FORMULA_STARTS) else "") + printable(value)


def write_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
