"""A match's running sums. The sample is the set: one sequence of deals through every seating.

All of them are whole numbers, so no result depends on how the games were shared out.
"""

import dataclasses
import itertools
from collections import Counter
from typing import Any

import numpy as np

from cribbage_agents.arena.scorebook import ROLES, SOURCES, Scorebook
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import MAX_SIDES, Array, Record

LUCK_UNIT = 6 * 2**12  # A whole win. Two or three sides that tie can share it.
AIVAT_UNIT = 2**20  # A whole win.

RATES = ("win_rate", "skunks_for", "skunks_against", "first_dealer_win_rate", "first_pone_win_rate")
POINT_SOURCES = {
    f"{role}_{source}": (r, s)
    for r, role in enumerate(ROLES)
    for s, source in enumerate(SOURCES)
    if role == "dealer" or source in ("pegging", "hand")
}
MEANS = ("luck_adjusted_win_rate", "points_spread", "match_points", *POINT_SOURCES)
PAIRED_SOURCES = tuple(name for name in POINT_SOURCES if name != "dealer_heels")
GROUPS = 64

# A set's figures are the RATES and then the MEANS, each as a total and a number of cases.
_WINS, _SKUNKS_FOR, _SKUNKS_AGAINST, _AS_FIRST_DEALER, _AS_FIRST_PONE = range(len(RATES))
_ADJUSTED, _SPREAD, _MATCH_POINTS, _FIRST_SOURCE = range(len(RATES), len(RATES) + 4)
_SOURCE_PLACES = np.array(list(POINT_SOURCES.values()))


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
    differences: dict[str, list[int]] = dataclasses.field(default_factory=dict)
    """With two bots, sums like those of `means` for the first one's points less the other's."""
    groups: list[list[int]] = dataclasses.field(default_factory=list)
    """What `wins_by_group` gives, if the league's matches share their deals."""
    aivat: dict[str, list[int]] = dataclasses.field(default_factory=dict)
    """What `aivat_sums` gives, if the plan asks for it."""
    microseconds: int = 0
    """How long the match has been played for, by the clock."""

    @classmethod
    def empty(cls, bots: int) -> "Tally":
        means = {name: [[0] * 5 for _ in range(bots)] for name in MEANS}
        return cls(
            sets=0,
            rates={name: Counter() for name in RATES},
            means=means,
            forfeits=[0] * bots,
            decisions=[0] * bots,
            nanoseconds=[0] * bots,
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
        for name, sums in other.differences.items():
            self.differences[name] = _plus(self.differences.get(name, [0] * 5), sums)
        for name, sums in other.aivat.items():
            self.aivat[name] = _plus(self.aivat.get(name, [0] * 5), sums)
        self.microseconds += other.microseconds
        if other.groups:
            own = self.groups or [[0] * (1 + len(self.forfeits))] * GROUPS
            self.groups = list(itertools.starmap(_plus, zip(own, other.groups, strict=True)))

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
        stored = cls(**data)
        tally = cls.empty(bots)  # Adding to it checks the shape of what was stored.
        stored.differences = dict(stored.differences)
        stored.aivat = dict(stored.aivat)
        tally.add(dataclasses.replace(stored, rates=rates))
        for rate in tally.rates.values():
            if rate.total() != tally.sets or any(len(key) != bots for key in rate):
                raise ValueError("its counts do not add up")
        return tally


def _plus(these: list[int], those: list[int]) -> list[int]:
    return [a + b for a, b in zip(these, those, strict=True)]


@inlined
def _add_game(page: Record, luck: float, place: int, total: int, sides: int, own: Array) -> None:
    """Add a game to a bot's totals for its set. `place` counts from the first dealer."""
    wins = 0  # A game is worth `sides`, so that a tie divides.
    if page["won"]:
        wins = sides
    elif page["tied"]:
        wins = 1
    own[_WINS, 0] += wins
    if page["skunk"]:
        own[_SKUNKS_FOR if page["won"] else _SKUNKS_AGAINST, 0] += sides
    if place == 0:
        own[_AS_FIRST_DEALER, 0] += wins
    elif place == 1:
        own[_AS_FIRST_PONE, 0] += wins
    own[_ADJUSTED, 0] += wins * (LUCK_UNIT // sides) - round(luck * LUCK_UNIT)
    own[_ADJUSTED, 1] += LUCK_UNIT
    own[_SPREAD, 0] += sides * page["scored"] - total
    own[_SPREAD, 1] += sides - 1
    own[_MATCH_POINTS, 0] += page["match_points"]
    own[_MATCH_POINTS, 1] += 1
    for k in range(len(_SOURCE_PLACES)):
        role, source = _SOURCE_PLACES[k, 0], _SOURCE_PLACES[k, 1]
        own[_FIRST_SOURCE + k, 0] += page["points"][role, source]
        own[_FIRST_SOURCE + k, 1] += page["counted"][role, source]


@inlined
def _close_set(totals: Array, counts: Array, moments: Array) -> None:
    for rate in range(len(counts)):
        counts[rate, totals[0, rate, 0], totals[1, rate, 0], totals[2, rate, 0]] += 1
    for bot in range(moments.shape[1]):
        for mean in range(len(moments)):
            x, n = totals[bot, _ADJUSTED + mean, 0], totals[bot, _ADJUSTED + mean, 1]
            for power, term in enumerate((x, n, x * x, x * n, n * n)):
                moments[mean, bot, power] += term
        for figure in range(totals.shape[1]):
            totals[bot, figure, 0] = totals[bot, figure, 1] = 0


@compiled
def _sum_sets(
    pages: Array,
    luck: Array,
    dealers: Array,
    seatings: Array,
    totals: Array,
    counts: Array,
    moments: Array,
) -> None:
    per_set, sides = seatings.shape
    for first in range(0, len(pages), per_set):
        for k in range(per_set):
            game = pages[first + k]
            scored = 0
            for side in range(sides):
                scored += game[side]["scored"]
            for side in range(sides):
                place = (side + sides - dealers[first + k] % sides) % sides
                own = totals[seatings[k, side]]
                _add_game(game[side], luck[first + k, side], place, scored, sides, own)
        _close_set(totals, counts, moments)


def _seatings(sides: int) -> Array:
    """[game of a set, side]: the bot, among those of the match."""
    return np.array(list(itertools.permutations(range(sides))))


def wins_by_group(pages: Array, first_set: int) -> list[list[int]]:
    """Set n is in group n % GROUPS. For each group, its number of sets and then each bot's wins."""
    sides = pages.shape[1]
    seatings = _seatings(sides)
    wins = (pages["won"] * sides + pages["tied"]).reshape(-1, *seatings.shape)
    by_bot = [wins[:, seatings == bot].sum(axis=1) for bot in range(sides)]
    groups = np.zeros((GROUPS, 1 + sides), int)
    rows = np.column_stack([np.ones(len(wins), int), *by_bot])
    np.add.at(groups, (first_set + np.arange(len(wins))) % GROUPS, rows)
    return groups.tolist()


def _moments(x: Array, n: Array) -> list[int]:
    return [int(term.sum()) for term in (x, n, x * x, x * n, n * n)]


def _difference_sums(differences: Array) -> dict[str, list[int]]:
    """`differences` is the scorebook's: [set, role, source], each with its points and its cases."""
    if not len(differences):
        return {}
    points = differences[..., 0]
    cases = differences[..., 1]
    sums = {}
    for name in PAIRED_SOURCES:
        role, source = POINT_SOURCES[name]
        sums[name] = _moments(points[:, role, source], cases[:, role, source])
    role, source = POINT_SOURCES["dealer_pegging"]  # Every deal has that once.
    sums["total"] = _moments(points.sum(axis=(1, 2)), cases[:, role, source])
    return sums


def aivat_sums(gains: dict[str, Array]) -> dict[str, list[int]]:
    """Sums like those of `means` for each of the ledger's `gains`, and for their total."""
    parts = {name: np.rint(gain * AIVAT_UNIT).astype(np.int64) for name, gain in gains.items()}
    parts["total"] = np.sum(list(parts.values()), axis=0)
    two_wins = np.full(len(parts["total"]), 2 * AIVAT_UNIT)
    return {name: _moments(part, two_wins) for name, part in parts.items()}


def tally_block(book: Scorebook, dealers: Array, measures_luck: bool) -> Tally:
    """Sum up games that are in order of set, then seating."""
    pages = book.pages
    seatings = _seatings(pages.shape[1])
    per_set, sides = seatings.shape
    totals = np.zeros((MAX_SIDES, len(RATES) + len(MEANS), 2), np.int64)
    counts = np.zeros((len(RATES), *[per_set * sides + 1] * MAX_SIDES), np.int64)
    moments = np.zeros((len(MEANS), sides, 5), np.int64)
    _sum_sets(pages, book.luck, dealers, seatings, totals, counts, moments)
    if not measures_luck:
        moments[MEANS.index("luck_adjusted_win_rate")] = 0
    tally = Tally.empty(sides)
    tally.sets = len(pages) // per_set
    tally.means = dict(zip(MEANS, moments.tolist(), strict=True))
    tally.differences = _difference_sums(book.differences)
    for rate, *outcome in np.argwhere(counts).tolist():
        tally.rates[RATES[rate]][tuple(outcome[:sides])] = int(counts[rate, *outcome])
    for game, side in np.argwhere(pages["forfeited"]):
        tally.forfeits[seatings[game % per_set, side]] += 1
    return tally
