"""The report's plots, as SVG. Each is drawn at a phone's width, so that its text stays legible."""

import io
import unicodedata
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cribbage_agents.arena import wording
from cribbage_agents.arena.summary import Results
from cribbage_agents.arena.wording import Row

_COLOURS = ("#1b6ca8", "#d9730d", "#2f7d4f")
_STYLE: Any = {
    "text.parse_math": False,  # Names are users' text, so a dollar sign must not start mathematics.
    "svg.fonttype": "none",  # The browser draws the text, as it has fonts for every script.
    "svg.hashsalt": "cribbage",
    "font.size": 10,
}
_WIDTH = 4.2  # Inches, as are the heights.
_WIDE = 10
_PANEL_HEIGHT = 0.55
_LINE_HEIGHT = 0.17
_LABEL_WIDTH = 18  # Letters.


class Plot(NamedTuple):
    caption: str
    narrow: bytes
    wide: bytes | None = None  # For a large screen, if its panels can stand side by side.


def _width(text: str) -> int:
    """In letters. A Chinese character, say, is as wide as two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _clipped(line: str) -> str:
    if _width(line) <= _LABEL_WIDTH + 1:
        return line
    line = line[:_LABEL_WIDTH]
    while _width(line) > _LABEL_WIDTH:
        line = line[:-1]
    return line + "\u2026"


def _label(name: str) -> str:
    """Three short lines at most. What does not fit is left out, and no word is broken."""
    lines = [""]
    for piece in wording.pieces(name):
        if lines[-1] and _width(lines[-1] + piece) > _LABEL_WIDTH:
            lines.append("")
        lines[-1] += piece
    if len(lines) > 3:
        lines = [lines[0], lines[1], "\u2026" + lines[-1]]
    return "\n".join(map(_clipped, lines))


def _panels(count: int, labels: Sequence[str], wide: bool = False) -> tuple[Figure, list[Axes]]:
    """One above another, or side by side if `wide`. Each has a line for each label."""
    rows, columns = (1, count) if wide else (count, 1)
    lines = 0.6 + max(label.count("\n") + 1 for label in labels)
    height = 0.2 + rows * (_PANEL_HEIGHT + _LINE_HEIGHT * lines * len(labels))
    figure = Figure(figsize=(_WIDE if wide else _WIDTH, height), layout="constrained")
    panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for axes in panels:
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.spines[["top", "right"]].set_visible(False)
        axes.locator_params(axis="x", nbins=3 if wide else 4)
        axes.margins(x=0.1)
    return figure, panels


def _dots(axes: Axes, found: Sequence[Results], rows: Sequence[Row], line: float) -> None:
    """A dot and its interval for each of the rows, on each line."""
    for k, row in enumerate(rows):
        heights = np.arange(len(found)) + 0.3 * (k - (len(rows) - 1) / 2)
        lows, highs = zip(*(own[f"{row.key}_ci95"] for own in found), strict=True)
        axes.hlines(heights, lows, highs, color=_COLOURS[k])
        values = [own[row.key] for own in found]
        axes.plot(values, heights, "o", color=_COLOURS[k], label=row.label, ms=4)
    axes.axvline(line, color="0.6", linewidth=0.8, zorder=0)


def _svg(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()


def _played(results: Results) -> tuple[list[Results], list[str]]:
    """The bots that have played, best first, and their labels."""
    order = [i for i in wording.ranking(results) if results["bots"][i]["games"]]
    names = wording.names(results)
    return [results["bots"][i] for i in order], [_label(names[i]) for i in order]


def _strength(results: Results) -> Plot:
    bots, labels = _played(results)
    figure, (axes,) = _panels(1, labels)
    if wording.is_league(results) and results["best"]:
        _dots(axes, bots, [wording.RATING], 0)
        return Plot("Ratings. The line is the bots' mean.", _svg(figure))
    rows = wording.measured(results, (wording.WIN_RATE, wording.LUCK_ADJUSTED, wording.AIVAT))
    _dots(axes, bots, rows, wording.even_share(results))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return Plot("Win rates. The line is an even share.", _svg(figure))


def _differences(results: Results) -> Plot:
    first, second = wording.names(results)
    rows = wording.difference_rows(results)
    figure, (axes,) = _panels(1, [row.label for row in rows])
    paired = results["differences"]
    found = [{"gain": paired[row.key], "gain_ci95": paired[f"{row.key}_ci95"]} for row in rows]
    _dots(axes, found, [Row("gain", "", "")], 0)
    return Plot(
        f"Points a deal that {first} gains over {second} with the same cards.", _svg(figure)
    )


def _points(results: Results) -> Plot | None:
    bots, labels = _played(results)
    rows = [r for r in wording.SOURCE_ROWS if all(bot[r.key] is not None for bot in bots)]
    if not rows:
        return None

    def picture(wide: bool) -> bytes:
        figure, panels = _panels(len(rows), labels, wide)
        for axes, row in zip(panels, rows, strict=True):
            _dots(axes, bots, [row], float(np.mean([bot[row.key] for bot in bots])))
            axes.set_title(row.label, fontsize=10)
        return _svg(figure)

    caption = "Points a deal, by source. The line is the bots' mean."
    return Plot(caption, narrow=picture(wide=False), wide=picture(wide=True))


def draw(results: Results) -> list[Plot]:
    if not results["games"]:
        return []
    paired = len(results["bots"]) == 2 and wording.differences(results)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # It only measures the text.
        plots = [_strength(results), _differences(results) if paired else _points(results)]
        return [plot for plot in plots if plot]
