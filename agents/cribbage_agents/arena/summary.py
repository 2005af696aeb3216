"""From sums to the figures that are reported: the object that `--json` prints."""

import dataclasses
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from cribbage_agents.arena import statistics
from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.ratings import ratings
from cribbage_agents.arena.statistics import Estimate, Histogram
from cribbage_agents.arena.tally import LUCK_UNIT, MEANS, POINT_SOURCES, RATES, Tally

FORMAT = 1
Results = dict[str, Any]

# How far off a rare set may be, in the units of the sums.
_SURPRISE = {"luck_adjusted_win_rate": LUCK_UNIT / 2, "points_spread": 10, "match_points": 1}
_SURPRISE |= dict.fromkeys(POINT_SOURCES, 1)


def histogram(plan: Plan, tally: Tally, name: str, seat: int) -> Histogram:
    most = plan.games_per_set * (1 if name.startswith("first_") else plan.rules.sides)
    shares: Counter[float] = Counter()
    for totals, sets in sorted(tally.rates[name].items()):
        shares[totals[seat] / most] += sets
    return shares


def _estimate(plan: Plan, tally: Tally, name: str, seat: int) -> Estimate | None:
    if name in RATES:
        return statistics.rate(histogram(plan, tally, name, seat))
    found = statistics.mean(tally.means[name][seat], _SURPRISE[name])
    target = plan.rules.target
    possible = {"luck_adjusted_win_rate": (0, 1), "points_spread": (-target, target)}
    low, high = possible.get(name, (0, math.inf))
    return found and Estimate(*(min(max(figure, low), high) for figure in found))


def _fields(name: str, estimate: Estimate | None) -> Results:
    if estimate is None:
        return {name: None, f"{name}_ci95": None}
    return {name: estimate.value, f"{name}_ci95": [estimate.low, estimate.high]}


def _bot(plan: Plan, bot: int, seats: Sequence[tuple[Tally, int]]) -> Results:
    """A bot's figures over these matches, each of which weighs the same."""
    figures: Results = {"name": plan.bots[bot]}
    figures["games"] = sum(tally.sets for tally, _ in seats) * plan.games_per_set
    for name in (*RATES, *MEANS):
        estimates = [e for tally, seat in seats if (e := _estimate(plan, tally, name, seat))]
        if plan.task == "pegging" and name == "dealer_heels":
            estimates = []
        figures |= _fields(name, statistics.average(estimates) if estimates else None)
    figures["forfeits"] = sum(tally.forfeits[seat] for tally, seat in seats)
    decisions = sum(tally.decisions[seat] for tally, seat in seats)
    seconds = sum(tally.nanoseconds[seat] for tally, seat in seats) / 1e9
    figures["seconds_per_decision"] = seconds / decisions if decisions else None
    return figures


def sequential_test(plan: Plan, tally: Tally) -> Results | None:
    if plan.sprt is None:
        return None
    even, wins = 1 / plan.rules.sides, histogram(plan, tally, "win_rate", 0)
    ratio = statistics.log_likelihood_ratio(wins, even, even + plan.sprt)
    at_a_look = tally.sets in (statistics.next_look(tally.sets - 1), plan.sets)
    return {
        "margin": plan.sprt,
        "log_likelihood_ratio": ratio,
        "bound": statistics.SPRT_BOUND,
        "verdict": statistics.verdict(ratio if at_a_look else 0.0),
    }


def is_finished(plan: Plan, tally: Tally) -> bool:
    test = sequential_test(plan, tally)
    return tally.sets >= plan.sets or (test is not None and test["verdict"] != "undecided")


def summarise(plan: Plan, tallies: Sequence[Tally]) -> Results:
    played = [(seated, t) for seated, t in zip(plan.matches, tallies, strict=True) if t.sets]
    bots = [
        _bot(plan, bot, [(tally, seated.index(bot)) for seated, tally in played if bot in seated])
        for bot in range(len(plan.bots))
    ]
    # The first matches seat bot 0 with each other bot, and only then are all comparable.
    rated = ratings(len(bots), played) if all(bot["games"] for bot in bots) else [None] * len(bots)
    for figures, rating in zip(bots, rated, strict=True):
        figures |= _fields("rating", rating)
    matches = [
        {
            "seated": list(seated),
            "games": tally.sets * plan.games_per_set,
            "bots": [_bot(plan, bot, [(tally, seat)]) for seat, bot in enumerate(seated)],
        }
        for seated, tally in played
    ]
    return {
        "format": FORMAT,
        "games": sum(tally.sets for tally in tallies) * plan.games_per_set,
        "bots": bots,
        "seed": plan.seed,
        "complete": all(is_finished(plan, tally) for tally in tallies),
        "sprt": sequential_test(plan, tallies[0]),
        "matches": matches,
        "plan": dataclasses.asdict(plan),
    }
