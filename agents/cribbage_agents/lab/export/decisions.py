"""Recorded games as a flat table with a row for each decision."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from cribbage_env.records import read_records
from cribbage_env.replay import remarks

COLUMNS = (
    "line", "deal", "bot", "seat", "dealer", "phase", "score", "opponent_score", "hand",
    "discards", "starter", "count", "pile", "plays", "choices", "cards", "won",
)  # fmt: skip


def decision_rows(
    path: str | os.PathLike[str], *, note: Callable[[str], None] | None = None
) -> Iterator[dict[str, Any]]:
    """Every known decision in records or a transcript, ready for `pandas.DataFrame`.

    `note` is told of miscounts, of what was assumed, and of how many decisions are left out.
    """
    for record in read_records(path):
        if note:
            for remark in remarks(record.miscounts, record.notes, record.left_out):
                note(remark)
        for decision in record.decisions():
            view = decision.view
            yield {
                "line": record.line,
                "deal": decision.deal,
                "bot": decision.bot,
                "seat": view.seat,
                "dealer": view.dealer,
                "phase": view.phase,
                "score": view.scores[view.side],
                "opponent_score": max(view.scores[: view.side] + view.scores[view.side + 1 :]),
                "hand": " ".join(view.hand),
                "discards": " ".join(view.discards),
                "starter": view.starter or "",
                "count": view.count,
                "pile": " ".join(view.pile),
                "plays": " ".join(card for _, card in view.plays),
                "choices": len(view.legal),
                "cards": " ".join(decision.cards),
                "won": record.game.winner == view.side if record.game.over else None,
            }
