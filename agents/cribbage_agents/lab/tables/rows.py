"""The rows of each table of `tables`, from the sums over its deals."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.lab.tables.sums import CONCEDED, NET_PEGGING, PEGGED, WIN_CHANCE, Sums
from cribbage_agents.rank_game.hands import DEALER, PONE, ROLES, rank_counts, spelled
from cribbage_agents.util.student import student_quantile
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.state import Array
from cribbage_env.notation import RANK_LETTERS

Row = dict[str, Any]

ENOUGH_DEALS = 100  # With fewer, a share can be out by over 10 percentage points.


@dataclasses.dataclass(frozen=True)
class Tables:
    """Each table is a list of rows, as in its CSV file."""

    bot: str
    deals: int
    seed: int
    scores: tuple[int, int] | None
    """The pone's and the dealer's as the play begins."""
    starter: str | None
    leads: list[Row]
    replies: list[Row]
    reply_values: list[Row]
    pegging: list[Row]
    crib: list[Row]
    board: list[Row]


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) + 0.0 if whole else None  # Adding 0 turns -0.0 to 0.0.


def _few(deals: float) -> Row:
    return {"few_deals": bool(deals < ENOUGH_DEALS)}


def _shares(counts: Array) -> Row:
    total = counts.sum()
    shares = {rank: _ratio(count, total) for rank, count in zip(RANK_LETTERS, counts, strict=True)}
    return {"deals": int(total)} | shares | _few(total)


def _mean(name: str, moments: Array) -> Row:
    """The mean, and half the width of its interval."""
    count, total, squares = moments
    margin = None
    if count > 1:
        variance = max(squares - total**2 / count, 0) / (count - 1)
        margin = _ratio(student_quantile(count - 1) * np.sqrt(variance), np.sqrt(count))
    return {name: _ratio(total, count), f"{name}_margin95": margin}


def _hands() -> list[int]:
    """In the order in which a list of them reads: A A A A, A A A 2, and so on."""
    return np.lexsort(-rank_counts().T[::-1]).tolist()


def leads(sums: Sums) -> list[Row]:
    return [{"hand": spelled(KEPT, hand)} | _shares(sums.leads[hand]) for hand in _hands()]


def replies(sums: Sums) -> list[Row]:
    return [{"lead": RANK_LETTERS[rank]} | _shares(sums.replies[rank]) for rank in range(RANKS)]


def reply_values(sums: Sums, with_wins: bool) -> list[Row]:
    measures = {"points": NET_PEGGING}
    if with_wins:
        measures["win_chance"] = WIN_CHANCE
    rows = []
    for lead, reply in itertools.product(range(RANKS), repeat=2):
        values = sums.reply_values[lead, reply]
        gains = sums.reply_gains[lead, reply]
        held = int(values[NET_PEGGING, 0])
        row: Row = {"lead": RANK_LETTERS[lead], "reply": RANK_LETTERS[reply], "deals": held}
        row["played"] = _ratio(sums.replies[lead, reply], held)
        for name, measure in measures.items():
            row |= _mean(name, values[measure])
            row |= _mean(f"{name}_gain", gains[measure])
        rows.append(row | _few(held))
    return rows


def pegging(sums: Sums, with_wins: bool) -> list[Row]:
    measures = {"as": NET_PEGGING}
    if with_wins:
        measures["win_chance_as"] = WIN_CHANCE
    measures |= {"pegged_as": PEGGED, "conceded_as": CONCEDED}
    rows = []
    for hand in _hands():
        deals = int(sums.leads[hand].sum())
        row: Row = {"hand": spelled(KEPT, hand), "deals": deals}
        for prefix, measure in measures.items():
            for seat in (PONE, DEALER):
                row |= _mean(f"{prefix}_{ROLES[seat]}", sums.pegging[seat, hand, measure])
        rows.append(row | _few(deals))
    return rows


def crib(sums: Sums) -> list[Row]:
    rows = []
    for low, high in itertools.combinations_with_replacement(range(RANKS), 2):
        row: Row = {"discard": f"{RANK_LETTERS[low]} {RANK_LETTERS[high]}"}
        for column, seat in (("own_crib", DEALER), ("other_crib", PONE)):
            weight, points = sums.cribs[seat, low, high]
            row[column] = _ratio(points, weight)
        rows.append(row)
    return rows


def board(values: BoardValues, region_deals: int) -> list[Row]:
    by_scores = values.value[::-1, ::-1, 0, 0]
    return [
        {"dealer_score": dealer, "pone_score": pone, "dealer_wins": round(float(chance), 4)}
        | _few(region_deals)
        for (dealer, pone), chance in np.ndenumerate(by_scores)
    ]
