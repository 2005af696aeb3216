"""The plot of a comparison: the curves, and beside them where each config ends."""

import textwrap
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from cribbage_agents.lab.tables.fonts import lettering
from cribbage_agents.learn.compare.result import AXIS_LABELS, Comparison, Group
from cribbage_agents.util.text import printable
from cribbage_env import files
from cribbage_env.errors import CribbageError

# By suffix: what leaves the date out, so that the same runs give the same file.
_METADATA: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
# Okabe and Ito's, which the colour-blind can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_LINES = ("-", "--", ":", "-.")  # For when the colours run out.
_LABEL_WIDTH = 24  # Letters.


def _label(text: str) -> str:
    return lettering(printable(text)).text


def _colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def _draw_curve(axes: Axes, group: Group, place: int, with_end: bool) -> None:
    colour = _colour(place)
    line = _LINES[place // len(_COLOURS) % len(_LINES)]
    x = [point.x for point in group.curve]
    intervals = [point.iqm_ci95 for point in group.curve if point.iqm_ci95]
    if intervals:
        low, high = zip(*intervals, strict=True)
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)
    elif len(group.runs) > 1:
        axes.plot(x, [point.values for point in group.curve], color=colour, linewidth=0.5)
    axes.plot(x, [point.iqm for point in group.curve], line, color=colour)
    if with_end:  # It lies beyond the curve where some runs go further than others.
        last = [*group.curve[-1:], group.end]
        axes.plot([point.x for point in last], [point.iqm for point in last], ":", color=colour)
        axes.plot(group.end.x, group.end.iqm, "o", color=colour, markersize=4)


def _draw_end(axes: Axes, group: Group, place: int) -> None:
    colour = _colour(place)
    end = group.end
    if end.iqm_ci95:
        axes.hlines(place, *end.iqm_ci95, color=colour, alpha=0.35, linewidth=9)
    axes.plot(end.values, [place] * len(end.values), "|", color="0.2", markersize=13)
    axes.plot(end.iqm, place, "o", color=colour, markersize=6)


def _figure(found: Comparison) -> Figure:
    groups = found.groups
    figure = Figure(figsize=(9, max(3.8, 1.2 + 0.45 * len(groups))), dpi=150, layout="constrained")
    curves, ends = figure.subplots(1, 2, width_ratios=(2.2, 1))
    names = []
    for place, group in enumerate(groups):
        _draw_curve(curves, group, place, with_end=found.at is None)
        _draw_end(ends, group, place)
        seeds = f"{len(group.seeds)} seed{'s' if len(group.seeds) > 1 else ''}"
        names.append(f"{textwrap.fill(_label(group.name), _LABEL_WIDTH)}\n{seeds}")
    if found.at is not None:
        curves.axvline(found.at, color="0.5", linewidth=0.8)

    metric = textwrap.fill(_label(found.metric), 2 * _LABEL_WIDTH)
    curves.set(xlabel=AXIS_LABELS[found.axis], ylabel=metric, xlim=0)
    curves.set_title("Interquartile mean, with its 95% interval over seeds", fontsize=10)
    if max(group.end.x for group in groups) >= 10_000:
        curves.xaxis.set_major_formatter(EngFormatter(sep=""))
    curves.grid(alpha=0.3)

    ends.set(xlabel=textwrap.fill(metric, _LABEL_WIDTH), ylim=(len(groups) - 0.5, -0.5))
    ends.set_title(f"{found.end_label},\nwith a tick for each run", fontsize=10)
    ends.set_yticks(range(len(groups)), names)
    for place, name in enumerate(ends.get_yticklabels()):  # They are the curves' legend too.
        name.set_color(_colour(place))
    ends.locator_params(axis="x", nbins=3)
    ends.margins(x=0.1)
    ends.grid(axis="x", alpha=0.3)

    if found.is_a_rate:
        curves.yaxis.set_major_formatter(PercentFormatter(1))
        ends.xaxis.set_major_formatter(PercentFormatter(1))
    for axes in (curves, ends):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def write(found: Comparison, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in _METADATA:
        raise CribbageError(f"the plot's name must end in .png, .svg or .pdf, and {path} does not")
    words = printable(found.metric + "".join(group.name for group in found.groups))
    style: Any = {
        "font.family": lettering(words).families,
        "text.parse_math": False,  # Names are users' text, in which a dollar sign is only that.
        "svg.hashsalt": "cribbage",
    }
    with matplotlib.rc_context(style), files.replacing(path) as file:
        _figure(found).savefig(file, format=suffix[1:], metadata=_METADATA[suffix])
