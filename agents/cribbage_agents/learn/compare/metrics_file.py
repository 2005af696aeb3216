"""Reading a metrics.csv, as a run writes it or as a spreadsheet saves it again."""

import csv
import dataclasses
import math
import re
from pathlib import Path

import numpy as np

from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.kernel.state import Array

_SEPARATORS = ",;\t|"
_EMPTY = ("", "na", "nan", "n/a", "#n/a", "null")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII)
# Not as in 1,234, where the comma may set the thousands apart.
_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))(e[-+]?\d+)?%?")


def _cleaned(cell: str) -> str:
    return cell.strip().lower().replace("\N{MINUS SIGN}", "-")


def _header_place(lines: list[str], path: Path) -> tuple[int, str]:
    """The header's line, which may be below a title, and the separator that it uses."""
    for place, line in enumerate(lines):
        for separator in _SEPARATORS:
            names = {_cleaned(cell).strip('"') for cell in line.split(separator)}
            if "step" in names and len(names) > 1:
                return place, separator
    raise CribbageError(f"{path} is not a run's metrics: no line of it names the column step")


@dataclasses.dataclass(frozen=True)
class MetricsFile:
    """Names of columns may be in any letter case."""

    path: Path
    names: list[str]
    rows: dict[int, list[str]]  # By line.
    decimal_mark: str

    @classmethod
    def read(cls, path: Path) -> "MetricsFile":
        with files.open_text(path) as file:
            lines = file.readlines()
        place, separator = _header_place(lines, path)
        reader = csv.reader(lines[place:], delimiter=separator, skipinitialspace=True)
        rows = {}
        try:
            names = [name.strip() for name in next(reader)]
            for row in reader:
                rows[place + reader.line_num] = list(map(_cleaned, row))
        except csv.Error as error:
            raise CribbageError(f"{path}, line {place + reader.line_num}: {error}") from None
        rows = {line: row for line, row in rows.items() if any(row)}
        for line, row in rows.items():
            if any(row[len(names) :]):
                raise CribbageError(f"{path}, line {line}: there are more cells than columns")
        commas = any(_DECIMAL_COMMA.fullmatch(cell) for row in rows.values() for cell in row)
        return cls(path, names, rows, "," if commas else ".").in_order_of_steps()

    def in_order_of_steps(self) -> "MetricsFile":
        lines: dict[float, int] = {}  # By step.
        for line, step in zip(self.rows, self.column("step"), strict=True):
            if math.isnan(step):
                raise CribbageError(f"{self.path}, line {line}: the row has no step")
            if lines.setdefault(step, line) != line:
                raise CribbageError(
                    f"{self.path}, line {line}: step {step:g} is on line {lines[step]} too"
                )
        rows = {lines[step]: self.rows[lines[step]] for step in sorted(lines)}
        return dataclasses.replace(self, rows=rows)

    def _places(self, name: str) -> list[int]:
        exact = [place for place, own in enumerate(self.names) if own == name]
        alike = [place for place, own in enumerate(self.names) if own.lower() == name.lower()]
        return exact or alike

    def has(self, name: str) -> bool:
        return bool(self._places(name))

    def column(self, name: str) -> Array:
        """Its numbers, with NaN for an empty cell."""
        places = self._places(name)
        if not places:
            raise CribbageError(f"{self.path}: {unknown('column', name, self.names)}")
        if len(places) > 1:
            raise CribbageError(f"{self.path} has the column {quoted(name)} twice")
        cells = {line: "".join(row[places[0] : places[0] + 1]) for line, row in self.rows.items()}
        return np.array([self._number(cell, line, name) for line, cell in cells.items()])

    def _number(self, cell: str, line: int, name: str) -> float:
        if cell in _EMPTY:
            return math.nan
        digits = cell.removesuffix("%").strip().replace(self.decimal_mark, ".")
        has_both_marks = self.decimal_mark == "," and "." in cell
        if has_both_marks or not _NUMBER.fullmatch(digits) or math.isinf(float(digits)):
            raise CribbageError(
                f"{self.path}, line {line}: {name} is {quoted(cell)}, which is not a plain number "
                f"such as 1234{self.decimal_mark}5. Save the file without number formats"
            )
        return float(digits) / 100 if cell.endswith("%") else float(digits)
