"""The table that a run writes as metrics.csv: a row for each step, and a column for each metric.

The checkpoint holds the table, and the file is written from it. So the two cannot disagree after
a kill, and a resume does not depend on what a spreadsheet has done to the file.
"""

import dataclasses
import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from cribbage_agents.util.text import write_csv
from cribbage_env.errors import whole_number
from cribbage_env.kernel.state import Array

FILE_NAME = "metrics.csv"
FORMAT = 1
COUNTS: tuple[str, ...] = ("deals", "decisions")
COSTS = (*COUNTS, "cpu_seconds")  # Summed over the steps so far, and over the ranks.
AXES = ("step", *COSTS, "seconds")
MATCH_FIGURES = ("win_rate", "points_spread")  # Each has columns for the ends of its interval.


def _cell(value: float) -> str:
    if math.isnan(value):
        return ""
    if value == int(value):
        return str(int(value))
    return f"{value:.7g}"


@dataclasses.dataclass
class MetricsTable:
    first_step: int = 0  # A run of an earlier release has no rows from before it was resumed.
    columns: list[str] = dataclasses.field(default_factory=lambda: list(AXES))
    # As text, which a long run need not format again for each checkpoint. A line stops short of
    # the columns that came after it.
    lines: list[str] = dataclasses.field(default_factory=list)

    def record(self, step: int, metrics: Mapping[str, float]) -> None:
        """Fill in a row, which is an earlier one or the next. NaN is for what is not known."""
        self.columns += [name for name in metrics if name not in self.columns]
        row = step - self.first_step
        if row == len(self.lines):
            self.lines.append(str(step))
        cells = self._padded(self.lines[row]).split(",")
        for name, value in metrics.items():
            cells[self.columns.index(name)] = _cell(value)
        self.lines[row] = ",".join(cells)

    def _padded(self, line: str) -> str:
        return line + "," * (len(self.columns) - 1 - line.count(","))

    def to_csv(self) -> str:
        text = io.StringIO()
        write_csv(text, self.columns, [])
        text.writelines(self._padded(line) + "\n" for line in self.lines)
        return text.getvalue()

    def pack(self) -> tuple[dict[str, Any], Array]:
        """As a header and a tensor."""
        header = {"format": FORMAT, "first_step": self.first_step, "columns": self.columns}
        return header, np.frombuffer("\n".join(self.lines).encode(), np.uint8)

    @classmethod
    def unpack(cls, header: Mapping[str, Any], text: Array) -> "MetricsTable":
        whole_number("the format of its metrics", header["format"], 1, FORMAT)
        return cls(
            first_step=whole_number("first_step", header["first_step"], 0, 2**63),
            columns=[str(column) for column in header["columns"]],
            lines=text.tobytes().decode("ascii").splitlines(),
        )
