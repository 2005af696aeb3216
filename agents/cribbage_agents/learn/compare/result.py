"""What `compare` finds, and how its numbers are written."""

import dataclasses
from typing import Any

AXIS_LABELS = {
    "step": "steps",
    "deals": "deals",
    "decisions": "decisions",
    "cpu_seconds": "CPU-seconds",
    "seconds": "seconds",
}


@dataclasses.dataclass(frozen=True)
class Point:
    """The metric of one config's runs, at one place on the axis."""

    x: float  # The runs' mean, where they differ.
    iqm: float
    iqm_ci95: tuple[float, float] | None  # None with too few seeds.
    values: list[float]  # By run.


@dataclasses.dataclass(frozen=True)
class Group:
    """The runs of one config."""

    name: str
    runs: list[str]
    seeds: list[int]
    start: Point | None  # At step 0, if every run measured the metric there.
    end: Point
    curve: list[Point]  # As far as every run goes.


@dataclasses.dataclass(frozen=True)
class Difference:
    """One config's `end` less another's."""

    first: str
    second: str
    difference: float
    difference_ci95: tuple[float, float] | None
    settled: bool  # The interval leaves out 0.


@dataclasses.dataclass(frozen=True)
class Comparison:
    metric: str
    axis: str
    at: float | None
    groups: list[Group]
    differences: list[Difference]
    settings: dict[str, list[Any]]  # Those that differ, with each group's value.
    notes: list[str]

    @property
    def is_a_rate(self) -> bool:
        return is_a_rate(self.metric)

    @property
    def end_label(self) -> str:
        if self.at is None:
            return "At the end"
        return f"At {amount(self.at)} {AXIS_LABELS[self.axis]}"

    def figure(self, value: float, interval: tuple[float, float] | None, sign: str = "") -> str:
        """A value of the metric with its interval. A `sign` of "+" is for a difference."""
        form = sign + (".2%" if self.is_a_rate else "#.4g")
        if interval is None:
            return f"{value:{form}}"
        return f"{value:{form}} [{interval[0]:{form}}, {interval[1]:{form}}]"

    def difference_rows(self) -> list[list[str]]:
        """For a table: the two configs, their difference, and the verdict."""
        rows = []
        for pair in self.differences:
            verdict = "too few seeds to tell"
            if pair.settled:
                verdict = f"{pair.first} is {'higher' if pair.difference > 0 else 'lower'}"
            figure = self.figure(pair.difference, pair.difference_ci95, "+")
            rows.append([f"{pair.first} less {pair.second}", figure, verdict])
        return rows


def is_a_rate(metric: str) -> bool:
    return metric.lower().startswith("win_rate/")


def amount(x: float) -> str:
    """A place on an axis."""
    return f"{x:,.0f}" if x >= 100 else f"{x:.3g}"
