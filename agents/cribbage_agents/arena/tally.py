"""A match's running sums. The sample is the set: one sequence of deals through every seating.

All of them are whole numbers, so no result depends on how the games were shared out.
"""

import dataclasses
from collections import Counter
from typing import Any

import numpy as np

from cribbage_agents.arena.scorebook import ROLES, SOURCES
from cribbage_env.kernel.state import Array

LUCK_UNIT = 6 * 2**12  # A whole win. Two or three sides that tie can share it.

RATES = ("win_rate", "skunks_for", "skunks_against", "first_dealer_win_rate", "first_pone_win_rate")
POINT_SOURCES = {
    f"{role}_{source}": (r, s)
    for r, role in enumerate(ROLES)
    for s, source in enumerate(SOURCES)
    if role == "dealer" or source in ("pegging", "hand")
}
MEANS = ("luck_adjusted_win_rate", "points_spread", "match_points", *POINT_SOURCES)


@dataclasses.dataclass
class Tally:
    """Lists have an entry for each bot of the match."""

    sets: int
    rates: dict[str, Counter[tuple[int, ...]]]
    """How many sets gave the bots these totals. A game is worth `sides`, so that ties divide."""
    means: dict[str, list[list[int]]]
    """Over sets, the sums of x, n, xx, xn and nn, for a total x over n cases."""
    forfeits: list[int]
    decisions: list[int]
    nanoseconds: list[int]

    @classmethod
    def empty(cls, bots: int) -> "Tally":
        means = {name: [[0] * 5 for _ in range(bots)] for name in MEANS}
        return cls(
            0, {name: Counter() for name in RATES}, means, [0] * bots, [0] * bots, [0] * bots
        )

    def add(self, other: "Tally") -> None:
        self.sets += other.sets
        for name in RATES:
            self.rates[name].update(other.rates[name])
        for name in MEANS:
            self.means[name] = list(map(_plus, self.means[name], other.means[name]))
        self.forfeits = _plus(self.forfeits, other.forfeits)
        self.decisions = _plus(self.decisions, other.decisions)
        self.nanoseconds = _plus(self.nanoseconds, other.nanoseconds)

    def to_json(self) -> dict[str, Any]:
        rates = {
            name: sorted([*key, n] for key, n in rate.items()) for name, rate in self.rates.items()
        }
        return vars(self) | {"rates": rates}

    @classmethod
    def from_json(cls, data: dict[str, Any], bots: int) -> "Tally":
        rates = {
            name: Counter({tuple(row[:-1]): row[-1] for row in data["rates"][name]})
            for name in RATES
        }
        tally = cls.empty(bots)
        tally.add(cls(**data | {"rates": rates}))
        for rate in tally.rates.values():
            if rate.total() != tally.sets or any(len(key) != bots for key in rate):
                raise ValueError("its counts do not add up")
        return tally


def _plus(these: list[int], those: list[int]) -> list[int]:
    return [a + b for a, b in zip(these, those, strict=True)]


def _count(totals: Array) -> Counter[tuple[int, ...]]:
    shape = (int(totals.max()) + 1,) * totals.shape[1]
    counts = np.bincount(np.ravel_multi_index(tuple(totals.T), shape), minlength=np.prod(shape))
    counts = counts.reshape(shape)
    return Counter({tuple(key): int(counts[tuple(key)]) for key in np.argwhere(counts).tolist()})


def _moments(x: Array, n: Array) -> list[list[int]]:
    return np.stack([x, n, x * x, x * n, n * n]).sum(axis=1).T.tolist()


def tally_block(pages: Array, luck: Array | None, dealers: Array, seatings: Array) -> Tally:
    """Sum up games that are in order of set, then seating. `seatings[k, side]` is a bot."""
    per_set, sides = seatings.shape
    side_of_bot = np.argsort(seatings, axis=1)

    def by_bot(values: Array) -> Array:
        """From [game, side] to each set's total, [set, bot]."""
        values = values.reshape(-1, per_set, sides)
        return np.sum([values[:, k, side_of_bot[k]] for k in range(per_set)], 0, np.int64)

    wins = pages["won"] * sides + pages["tied"]
    skunked = sides * (pages["skunk"] > 0)
    from_dealer = (np.arange(sides) - dealers[:, None]) % sides
    rates = (
        wins,
        skunked * pages["won"],
        skunked * (1 - pages["won"]),
        wins * (from_dealer == 0),
        wins * (from_dealer == 1),
    )
    games = by_bot(np.ones_like(wins))
    spread = sides * pages["scored"] - pages["scored"].sum(axis=1, keepdims=True)
    means = {
        "luck_adjusted_win_rate": (0 * games, 0 * games),
        "points_spread": (by_bot(spread), games * (sides - 1)),
        "match_points": (by_bot(pages["match_points"]), games),
    }
    if luck is not None:
        adjusted = wins * (LUCK_UNIT // sides) - np.rint(luck * LUCK_UNIT).astype(np.int64)
        means["luck_adjusted_win_rate"] = (by_bot(adjusted), games * LUCK_UNIT)
    for name, (role, source) in POINT_SOURCES.items():
        means[name] = (
            by_bot(pages["points"][..., role, source]),
            by_bot(pages["counted"][..., role, source]),
        )
    return Tally(
        len(games),
        {name: _count(by_bot(rate)) for name, rate in zip(RATES, rates, strict=True)},
        {name: _moments(*mean) for name, mean in means.items()},
        by_bot(pages["forfeited"]).sum(axis=0).tolist(),
        [0] * sides,
        [0] * sides,
    )
