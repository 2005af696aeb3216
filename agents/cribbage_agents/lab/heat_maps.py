"""The tables of `tables`, as pictures."""

import io
import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cribbage_agents.util.text import printable
from cribbage_env.kernel.cards import RANKS, SUITS
from cribbage_env.kernel.state import Array
from cribbage_env.notation import RANK_LETTERS

Rows = Sequence[dict[str, Any]]


def _grid(axes: Axes, cells: Array, style: str, labels: tuple[str, str], **look: Any) -> None:
    """Rank by rank, with each cell's number."""
    image = axes.imshow(cells, **look)
    axes.set_xticks(range(RANKS), list(RANK_LETTERS))
    axes.set_yticks(range(RANKS), list(RANK_LETTERS))
    axes.set(ylabel=labels[0], xlabel=labels[1])
    for (row, column), value in np.ndenumerate(cells):
        if not np.isnan(value):
            dark = np.dot(image.cmap(image.norm(value))[:3], (0.3, 0.6, 0.1)) < 0.5
            colour = "white" if dark else "black"
            axes.text(
                column, row, format(value, style), ha="center", va="center", color=colour, size=8
            )


def _by_two_ranks(rows: Rows, value: Callable[[dict[str, Any], str], float]) -> Array:
    """The mean over hands that hold both ranks, each hand as often as the deck deals it."""
    sums = np.zeros((2, RANKS, RANKS))
    for row in rows:
        hand = row["hand"].split()
        ways = math.prod(math.comb(SUITS, hand.count(rank)) for rank in set(hand))
        for first in set(hand):
            for second in set(hand) - ({first} if hand.count(first) == 1 else set()):
                cell = RANK_LETTERS.index(first), RANK_LETTERS.index(second)
                sums[:, cell[0], cell[1]] += ways, ways * value(row, second)
    return sums[1] / sums[0]


def _leads(figure: Figure, rows: Rows) -> str:
    cells = _by_two_ranks(rows, lambda row, rank: 100 * row[rank])
    labels = ("another rank in the hand", "rank led")
    _grid(figure.subplots(), cells, ".0f", labels, cmap="Blues", vmin=0, vmax=100)
    return "how often a rank is led, in % of the hands that hold it"


def _replies(figure: Figure, rows: Rows) -> str:
    cells = 100 * np.array([[row[rank] for rank in RANK_LETTERS] for row in rows], float)
    _grid(figure.subplots(), cells, ".0f", ("lead", "reply"), cmap="Blues", vmin=0)
    return "replies to each lead, in %"


def _pegging(figure: Figure, rows: Rows) -> str:
    figure.set_figwidth(13)
    for axes, role in zip(figure.subplots(1, 2), ("pone", "dealer"), strict=True):
        cells = _by_two_ranks(rows, lambda row, _: row[f"as_{role}"])  # noqa: B023
        _grid(axes, cells, ".1f", ("one rank kept", "another"), cmap="viridis")
        axes.set_title(f"as {role}")
    return "net pegging, by two of the four ranks kept"


def _crib(figure: Figure, rows: Rows) -> str:
    figure.set_figwidth(13)
    titles = {"own_crib": "to its own crib", "other_crib": "to the other's crib"}
    for axes, (column, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        cells = np.zeros((RANKS, RANKS))
        for row in rows:
            low, high = map(RANK_LETTERS.index, row["discard"].split())
            cells[low, high] = cells[high, low] = row[column]
        _grid(
            axes, cells, ".1f", ("one rank thrown", "the other"), cmap="viridis", vmin=2.5, vmax=9.5
        )
        axes.set_title(title)
    return "mean crib by discard"


def _board(figure: Figure, rows: Rows) -> str:
    holes = math.isqrt(len(rows))
    cells = 100 * np.array([row["dealer_wins"] for row in rows]).reshape(holes, holes)
    axes = figure.subplots()
    image = axes.imshow(cells, origin="lower", cmap="RdBu", vmin=0, vmax=100)
    if holes > 1:
        axes.clabel(axes.contour(cells, [10, 30, 50, 70, 90], colors="black", linewidths=0.6))
    axes.set(xlabel="the pone's score", ylabel="the dealer's score")
    figure.colorbar(image, shrink=0.8)
    return "the dealer's chance of winning before the deal, in %"


PLOTS = {"leads": _leads, "replies": _replies, "pegging": _pegging, "crib": _crib, "board": _board}


def draw(name: str, rows: Rows, bot: str) -> bytes:
    figure, picture = Figure(figsize=(6.8, 6.8), layout="compressed"), io.BytesIO()
    title = f"{printable(bot)[-40:]}: {PLOTS[name](figure, rows)}"
    figure.suptitle(title, parse_math=False, wrap=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(picture, format="png", dpi=110, bbox_inches="tight")
    return picture.getvalue()
