"""The tables of `tables`, as pictures."""

from __future__ import annotations

import functools
import io
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure, FigureBase
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import IdentityTransform

from cribbage_agents.lab.tables.fonts import lettering
from cribbage_agents.lab.tables.rows import ENOUGH_DEALS, Row, Tables
from cribbage_agents.util.text import printable
from cribbage_env.kernel.cards import RANKS, SUITS
from cribbage_env.kernel.state import Array
from cribbage_env.notation import RANK_LETTERS

_CLOSE_UP = 30  # Holes.
_LONGEST_NAME = 40  # A title has the end of a longer one.
_WINS: dict[str, Any] = {"origin": "lower", "cmap": "RdBu", "vmin": 0, "vmax": 100}
_SCORES = ("the dealer's score", "the pone's score")


class _Cells(NamedTuple):
    values: Array  # NaN where there was no deal.
    few_deals: Array

    def in_percent(self) -> _Cells:
        return _Cells(100 * self.values, self.few_deals)

    def range(self) -> tuple[float, float]:
        """For the colours, which the noise of a few deals should not stretch."""
        shown = self.values if self.few_deals.mean() > 0.5 else self.values[~self.few_deals]
        return np.nanmin(shown), np.nanmax(shown)


def _footnote(figure: FigureBase, text: str) -> None:
    figure.supxlabel(text, size=9, style="italic")


@functools.cache
def _outline(number: str, few_deals: bool) -> Path:
    """A cell's number, centred on 0. Thousands of these are drawn far sooner than as text."""
    text, size = (f"({number})", 6.5) if few_deals else (number, 8)
    path = TextPath((0, 0), text, size)
    vertices = np.asarray(path.vertices)
    return Path(vertices - (vertices[:, 0].max() / 2, size / 3), path.codes)


def _grid(
    axes: Axes,
    cells: _Cells,
    style: str,
    labels: tuple[str, str],
    ticks: Sequence[str] = RANK_LETTERS,
    **look: Any,
) -> None:
    """A heat map with each cell's number."""
    low, high = cells.range()
    look = {"cmap": "viridis", "vmin": low, "vmax": high, **look}
    image = axes.imshow(cells.values, **look)
    axes.set_xticks(range(len(ticks)), list(ticks))
    axes.set_yticks(range(len(ticks)), list(ticks))
    axes.set(ylabel=labels[0], xlabel=labels[1])
    rows, columns = np.nonzero(~np.isnan(cells.values))
    values = cells.values[rows, columns]
    few_deals = cells.few_deals[rows, columns]
    brightness = image.to_rgba(values)[:, :3] @ (0.3, 0.6, 0.1)
    numbers = PathCollection(
        [_outline(f"{value:z{style}}", few) for value, few in zip(values, few_deals, strict=True)],
        sizes=[1],
        offsets=np.column_stack([columns, rows]),
        offset_transform=axes.transData,
        transform=IdentityTransform(),
        facecolors=np.where(brightness < 0.5, "white", "black").tolist(),
    )
    axes.add_collection(numbers, autolim=False)
    if cells.few_deals.any():
        _footnote(axes.figure, f"A number in brackets rests on fewer than {ENOUGH_DEALS} deals.")


def _square(rows: Sequence[Row], column: str) -> _Cells:
    """From a table that has a row for each cell."""
    shape = (math.isqrt(len(rows)), -1)
    return _Cells(
        values=np.array([row[column] for row in rows], float).reshape(shape),
        few_deals=np.array([row["few_deals"] for row in rows]).reshape(shape),
    )


def _by_two_ranks(rows: Sequence[Row], column_for: Callable[[str], str]) -> _Cells:
    """The mean over hands that hold both ranks, each hand as often as the deck deals it.

    `column_for` names the column to read, given the second rank.
    """
    weights, totals, variances = np.zeros((3, RANKS, RANKS))
    for row in rows:
        if not row["deals"]:
            continue
        hand = row["hand"].split()
        ways = math.prod(math.comb(SUITS, hand.count(rank)) for rank in set(hand))
        for first, second in set(itertools.permutations(hand, 2)):
            cell = RANK_LETTERS.index(first), RANK_LETTERS.index(second)
            weights[cell] += ways
            totals[cell] += ways * row[column_for(second)]
            variances[cell] += ways**2 / row["deals"]
    effective_sample_size = weights**2 / variances
    return _Cells(totals / weights, effective_sample_size < ENOUGH_DEALS)


def _panels(figure: Figure, *titles: str) -> Sequence[Axes]:
    figure.set_size_inches(13, 7.4)
    panels = figure.subplots(1, len(titles))
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, size=10)
    return list(panels)


def _leads(figure: Figure, found: Tables) -> str:
    cells = _by_two_ranks(found.leads, column_for=lambda rank: rank).in_percent()
    labels = ("another rank in the hand", "rank led")
    _grid(figure.subplots(), cells, ".0f", labels, cmap="Blues", vmin=0, vmax=100)
    return "how often a rank is led, in % of the hands that hold it"


def _replies(figure: Figure, found: Tables) -> str:
    shares = _Cells(
        values=np.array([[row[rank] for rank in RANK_LETTERS] for row in found.replies], float),
        few_deals=np.array([[row["few_deals"]] * RANKS for row in found.replies]),
    )
    panels = _panels(figure, "of all replies to that lead", "of the hands that hold that reply")
    for axes, cells in zip(panels, (shares, _square(found.reply_values, "played")), strict=True):
        _grid(axes, cells.in_percent(), ".0f", ("lead", "reply"), cmap="Blues", vmin=0)
    return "how often each reply is made, in %"


def _reply_values(figure: Figure, found: Tables) -> str:
    measure, style = ("win_chance", ".0f") if found.scores else ("points", ".1f")
    values = _square(found.reply_values, measure)
    gains = _square(found.reply_values, f"{measure}_gain")
    if found.scores:
        values = values.in_percent()
        gains = gains.in_percent()
    left, right = _panels(figure, "if it is played", "less that of the bot's own reply")
    _grid(left, values, style, ("lead", "reply"))
    most = np.abs(gains.range()).max() or 1
    _grid(right, gains, ".1f", ("lead", "reply"), cmap="RdBu", vmin=-most, vmax=most)
    what = "chance of winning, in %," if found.scores else "net pegging"
    return f"the dealer's {what} with hands that hold each reply"


def _pegging_as(axes: Axes, found: Tables, role: str) -> None:
    labels = ("one rank kept", "another")
    if found.scores:
        wins = _by_two_ranks(found.pegging, lambda _: f"win_chance_as_{role}")
        _grid(axes, wins.in_percent(), ".0f", labels)
    else:
        _grid(axes, _by_two_ranks(found.pegging, lambda _: f"as_{role}"), ".1f", labels)


def _pegging(figure: Figure, found: Tables) -> str:
    left, right = _panels(figure, "as pone", "as dealer")
    _pegging_as(left, found, "pone")
    _pegging_as(right, found, "dealer")
    what = "chance of winning, in %" if found.scores else "net pegging"
    return f"{what}, by two of the four ranks kept"


def _crib(figure: Figure, found: Tables) -> str:
    means = np.zeros((2, RANKS, RANKS))
    for row in found.crib:
        low, high = map(RANK_LETTERS.index, row["discard"].split())
        means[:, low, high] = means[:, high, low] = row["own_crib"], row["other_crib"]
    panels = _panels(figure, "to its own crib", "to the other's crib")
    for axes, values in zip(panels, means, strict=True):
        cells = _Cells(values, few_deals=np.zeros_like(values, bool))
        labels = ("one rank thrown", "the other")
        _grid(axes, cells, ".1f", labels, vmin=means.min(), vmax=means.max())
    return "mean crib by discard"


def _board(figure: Figure, found: Tables) -> str:
    wins, few_deals = _square(found.board, "dealer_wins").in_percent()
    axes = figure.subplots()
    image = axes.imshow(wins, **_WINS)
    if len(wins) > 1:
        axes.clabel(axes.contour(wins, [10, 30, 50, 70, 90], colors="black", linewidths=0.6))
    axes.set(ylabel=_SCORES[0], xlabel=_SCORES[1])
    figure.colorbar(image, shrink=0.8)
    if few_deals.any():
        _footnote(figure, f"Each part of the board rests on fewer than {ENOUGH_DEALS} deals.")
    return "the dealer's chance of winning before the deal, in %"


def _board_close_up(figure: Figure, found: Tables) -> str:
    whole = _square(found.board, "dealer_wins").in_percent()
    scores = [str(score) for score in range(len(whole.values))][-_CLOSE_UP:]
    cells = _Cells(*(part[-_CLOSE_UP:, -_CLOSE_UP:] for part in whole))
    figure.set_size_inches(11, 11)
    axes = figure.subplots()
    _grid(axes, cells, ".0f", _SCORES, scores, **_WINS)
    axes.tick_params(labelsize=8)
    return f"the dealer's chance of winning before the deal, in %, in the last {len(scores)} holes"


PLOTS = {
    "leads": _leads,
    "replies": _replies,
    "reply_values": _reply_values,
    "pegging": _pegging,
    "crib": _crib,
    "board": _board,
    "board_close_up": _board_close_up,
}


def _setting(found: Tables) -> str:
    parts = []
    if found.scores:
        pone, dealer = found.scores
        parts.append(f"the pone on {pone} and the dealer on {dealer}")
    if found.starter:
        parts.append(f"starter {found.starter}")
    return f"\n({'; '.join(parts)})" if parts else ""


def draw(name: str, found: Tables) -> bytes:
    figure = Figure(figsize=(7, 7.4), layout="compressed")
    subject = PLOTS[name](figure, found)
    bot = lettering(printable(found.bot)[-_LONGEST_NAME:])
    title = f"{bot.text}: {subject}"
    if not name.startswith("board"):
        title += _setting(found)
    figure.suptitle(title, fontfamily=bot.families, parse_math=False, wrap=True)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
