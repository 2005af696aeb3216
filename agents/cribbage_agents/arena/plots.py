"""The report's plots, as SVG."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cribbage_agents.arena import wording
from cribbage_agents.arena.summary import Results
from cribbage_agents.arena.wording import Row

_COLOURS = ("#1b6ca8", "#d9730d")
# Names are users' text, so a dollar sign must not start mathematics.
_STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "cribbage", "font.size": 10}


def _label(name: str) -> str:
    short = name if len(name) <= 56 else f"{name[:20]}...{name[-33:]}"
    return "\n".join(textwrap.wrap(short.replace(",", ", "), 28))


def _dots(axes: Axes, results: Results, rows: list[Row], line: float) -> None:
    """A dot and its interval for each bot, best at the top."""
    order = [i for i in wording.ranking(results) if results["bots"][i]["games"]]
    for k, row in enumerate(rows):
        bots = [results["bots"][i] for i in order]
        heights = np.arange(len(order)) + 0.25 * (k - (len(rows) - 1) / 2)
        lows, highs = zip(*(bot[f"{row.key}_ci95"] for bot in bots), strict=True)
        axes.hlines(heights, lows, highs, color=_COLOURS[k])
        axes.plot(
            [bot[row.key] for bot in bots], heights, "o", color=_COLOURS[k], label=row.label, ms=4
        )
    axes.axvline(line, color="0.6", linewidth=0.8, zorder=0)
    axes.set_yticks(range(len(order)), [_label(wording.names(results)[i]) for i in order])
    axes.set_ylim(len(order) - 0.5, -0.5)
    axes.spines[["top", "right"]].set_visible(False)


def _strength(figure: Figure, results: Results) -> str:
    axes = figure.subplots()
    if wording.is_round_robin(results) and results["bots"][0]["rating"] is not None:
        _dots(axes, results, [wording.RATING], 0)
        return "Ratings, with 95% intervals"
    rows = wording.measured(results, (wording.WIN_RATE, wording.LUCK_ADJUSTED))
    _dots(axes, results, rows, 1 / wording.sides(results))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper right", ncols=2)
    return "Win rates, with 95% intervals"


def _points(figure: Figure, results: Results) -> str:
    bots = [bot for bot in results["bots"] if bot["games"]]
    rows = [row for row in wording.POINT_ROWS if all(bot[row.key] is not None for bot in bots)]
    rows = [row for row in rows if row.key != "dealer_heels"]
    for axes, row in zip(
        figure.subplots(1, len(rows), sharey=True, squeeze=False)[0], rows, strict=True
    ):
        _dots(axes, results, [row], float(np.mean([bot[row.key] for bot in bots])))
        axes.set_title(row.label, fontsize=10)
        axes.locator_params(axis="x", nbins=3)
        axes.margins(x=0.15)
    return (
        "Where the points come from: points a deal, with 95% intervals; the line is the bots' mean"
    )


def draw(results: Results) -> list[tuple[str, bytes]]:
    """Each plot's caption and picture."""
    plots = []
    played = [bot for bot in results["bots"] if bot["games"]]
    pegged = any(all(bot[row.key] is not None for bot in played) for row in wording.POINT_ROWS[::4])
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for plot in [_strength, _points][: 1 + pegged] if played else []:
            figure = Figure(figsize=(9, 1.1 + 0.5 * len(played)), layout="constrained")
            caption, picture = plot(figure, results), io.BytesIO()
            figure.savefig(picture, format="svg", metadata={"Date": None})
            plots.append((caption, picture.getvalue()))
    return plots
