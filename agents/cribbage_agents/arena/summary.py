"""From sums to the figures that are reported: the object that `--json` prints."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from cribbage_agents.arena import statistics
from cribbage_agents.arena.aivat import CORRECTION, PARTS
from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.ratings import Ratings, ratings
from cribbage_agents.arena.scorebook import REACH, REACH_WITH_PARTNERS, SOURCES
from cribbage_agents.arena.statistics import Estimate, Histogram
from cribbage_agents.arena.tally import (
    AIVAT_UNIT,
    LUCK_UNIT,
    MEANS,
    PAIRED_SOURCES,
    POINT_SOURCES,
    RATES,
    Tally,
)
from cribbage_env.rules import Rules

FORMAT = 1
Results = dict[str, Any]

# How far off a rare set may be, in the units of the sums.
_SURPRISE = {"luck_adjusted_win_rate": LUCK_UNIT / 2, "points_spread": 10, "match_points": 1}
_SURPRISE |= dict.fromkeys([*POINT_SOURCES, "total"], 1)
AIVAT_SURPRISE = 0.15 * AIVAT_UNIT
# The most that a champion's board table puts AIVAT out by, which benchmarks/aivat.py measures.
_TABLE_BIAS = 0.001
_BEST_HAND = 29


class _Seat(NamedTuple):
    """One bot's part in one match."""

    tally: Tally
    seat: int
    estimates: dict[str, Estimate]


def histogram(plan: Plan, tally: Tally, name: str, seat: int) -> Histogram:
    most = plan.games_per_set * (1 if name.startswith("first_") else plan.rules.sides)
    shares: dict[float, int] = defaultdict(int)
    for totals, sets in sorted(tally.rates[name].items()):
        shares[totals[seat] / most] += sets
    return shares


def _possible(rules: Rules) -> dict[str, tuple[int, int]]:
    """The least and the most that each mean can be."""
    most = {"pegging": rules.target, "hand": _BEST_HAND, "crib": _BEST_HAND, "heels": 2}
    return {
        "luck_adjusted_win_rate": (0, 1),
        "points_spread": (-rules.target, rules.target),
        "match_points": (0, max(rules.match_points)),
        **{name: (0, most[SOURCES[source]]) for name, (_, source) in POINT_SOURCES.items()},
    }


def _within(estimate: Estimate, low: float, high: float) -> Estimate:
    return Estimate(*[min(max(figure, low), high) for figure in estimate])


def _aivat_bias(tally: Tally) -> float:
    return 0.0 if CORRECTION in tally.aivat else _TABLE_BIAS


def _aivat_estimates(tally: Tally, seat: int) -> dict[str, Estimate]:
    """What one bot gains, the other loses."""
    sign = 1 if seat == 0 else -1
    gains = {}
    for name, (x, n, xx, xn, nn) in tally.aivat.items():
        sums = [sign * x, n, xx, sign * xn, nn]
        if gain := statistics.mean(sums, AIVAT_SURPRISE, _aivat_bias(tally)):
            gains[name] = _within(gain, -1, 1)
    if "total" not in gains:
        return {}
    rate = Estimate(*[0.5 + figure for figure in gains.pop("total")])
    return {"aivat_win_rate": _within(rate, 0, 1), **gains}


def _estimates(plan: Plan, tally: Tally, seat: int) -> dict[str, Estimate]:
    """A seat's figures in one match, leaving out those that have no cases."""
    found = {name: statistics.rate(histogram(plan, tally, name, seat)) for name in RATES}
    for name, (low, high) in _possible(plan.rules).items():
        if mean := statistics.mean(tally.means[name][seat], _SURPRISE[name]):
            found[name] = _within(mean, low, high)
    if plan.task in ("pegging", "ranks"):
        found.pop("dealer_heels", None)
    return found | _aivat_estimates(tally, seat)


def _fields(name: str, estimate: Estimate | None) -> Results:
    if estimate is None:
        return {name: None, f"{name}_ci95": None}
    return {name: estimate.value, f"{name}_ci95": [estimate.low, estimate.high]}


def _bot(plan: Plan, bot: int, seats: Sequence[_Seat]) -> Results:
    """A bot's figures over these matches, each of which weighs the same."""
    figures: Results = {"name": plan.name(bot)}
    figures["games"] = sum(seat.tally.sets for seat in seats) * plan.games_per_set
    for name in (*RATES, *MEANS, "aivat_win_rate", *PARTS):
        estimates = [seat.estimates[name] for seat in seats if name in seat.estimates]
        mean = statistics.average(estimates, not plan.same_deals) if estimates else None
        figures |= _fields(name, mean)
    figures["forfeits"] = sum(tally.forfeits[seat] for tally, seat, _ in seats)
    decisions = sum(tally.decisions[seat] for tally, seat, _ in seats)
    seconds = sum(tally.nanoseconds[seat] for tally, seat, _ in seats) / 1e9
    figures["seconds_per_decision"] = seconds / decisions if decisions else None
    return figures


def _begins_near_the_end(plan: Plan) -> bool:
    """Then no deal is compared, and what an earlier release stored for such a match misleads."""
    reach = REACH_WITH_PARTNERS if plan.rules.players == 4 else REACH
    g = plan.blank()[0]
    return int(g["target"]) - int(g["scores"].max()) <= reach


def _differences(plan: Plan, tally: Tally) -> Results | None:
    """The first bot's points a deal less the second's, with the same cards."""
    if plan.rules.sides != 2:
        return None
    stored = {} if _begins_near_the_end(plan) else tally.differences
    possible = _possible(plan.rules)
    most = {name: possible[name][1] for name in PAIRED_SOURCES}
    most["total"] = 2 * plan.rules.target
    found: Results = {}
    for name, limit in most.items():
        mean = statistics.mean(stored[name], _SURPRISE[name]) if name in stored else None
        found |= _fields(name, _within(mean, -limit, limit) if mean else None)
    return found


def _best(bots: Sequence[Results], rated: Ratings) -> Results:
    """The bot with the highest rating, and its lead over the rival that it is least sure of."""
    best, *others = sorted(range(len(bots)), key=lambda bot: -round(rated.of(bot).value, 6))

    def clearness(other: int) -> float:
        lead = rated.lead(best, other)
        return lead.value / (lead.high - lead.low)

    rival = min(others, key=clearness)
    lead = rated.lead(best, rival)
    # The score interval of one match is the more exact in a small one.
    settled = bots[best]["win_rate_ci95"][0] > 0.5 if len(bots) == 2 else lead.low > 0
    return {"bot": best, "rival": rival, **_fields("lead", lead), "settled": settled}


def _best_by_aivat(bots: Sequence[Results], rated: Ratings) -> Results:
    best = 0 if bots[0]["aivat_win_rate"] >= 0.5 else 1
    rival = 1 - best
    settled = bots[best]["aivat_win_rate_ci95"][0] > 0.5
    lead = rated.lead(best, rival)
    return {"bot": best, "rival": rival, **_fields("lead", lead), "settled": settled}


def seconds_left(plan: Plan, tally: Tally) -> float:
    return plan.match_seconds - tally.microseconds / 1e6


def _is_at_its_limit(plan: Plan, tally: Tally) -> bool:
    """Of games or of time. Time is up when less than half of another set would fit."""
    if not tally.sets:
        return False
    seconds_a_set = tally.microseconds / 1e6 / tally.sets
    return tally.sets >= plan.sets or seconds_left(plan, tally) < seconds_a_set / 2


def share_done(plan: Plan, tallies: Sequence[Tally]) -> float:
    """Of the games or of the time, whichever is nearer its limit."""
    shares = [max(t.sets / plan.sets, t.microseconds / 1e6 / plan.match_seconds) for t in tallies]
    return sum(min(share, 1) for share in shares) / len(shares)


def _ratio(plan: Plan, tally: Tally, bounds: tuple[float, float]) -> float:
    if plan.aivat:
        sums = tally.aivat.get("total", [0] * 5)
        return statistics.mean_log_likelihood_ratio(
            sums, AIVAT_SURPRISE, _aivat_bias(tally), *bounds
        )
    even = 1 / plan.rules.sides
    wins = histogram(plan, tally, "win_rate", 0)
    return statistics.log_likelihood_ratio(wins, even + bounds[0], even + bounds[1])


def _bound_reached(plan: Plan, tally: Tally) -> str | None:
    """The bound at which the sequential test has stopped, if there is one and it has."""
    at_a_look = tally.sets == statistics.next_look(tally.sets - 1) or _is_at_its_limit(plan, tally)
    if plan.sprt_bounds is None or not at_a_look:
        return None
    return statistics.accepted(_ratio(plan, tally, plan.sprt_bounds))


def sequential_test(plan: Plan, tally: Tally) -> Results | None:
    if plan.sprt_bounds is None:
        return None
    low, high = plan.sprt_bounds
    reached = _bound_reached(plan, tally)
    # A rival's forfeit is a win that was never played. The first bot's own count only against it.
    unearned = reached == "upper" and any(tally.forfeits[1:])
    accepted = None if unearned else reached
    return {
        "lower": low,
        "upper": high,
        "log_likelihood_ratio": _ratio(plan, tally, plan.sprt_bounds),
        "bound": statistics.SPRT_BOUND,
        "accepted": accepted,
        "verdict": statistics.verdict(accepted, low, high),
        "stopped_early": reached is not None and not _is_at_its_limit(plan, tally),
    }


def is_finished(plan: Plan, tally: Tally) -> bool:
    return _is_at_its_limit(plan, tally) or _bound_reached(plan, tally) is not None


def summarise(plan: Plan, tallies: Sequence[Tally]) -> Results:
    played = [(seated, t) for seated, t in zip(plan.matches, tallies, strict=True) if t.sets]
    seats = [
        {bot: _Seat(tally, seat, _estimates(plan, tally, seat)) for seat, bot in enumerate(seated)}
        for seated, tally in played
    ]
    bots = [
        _bot(plan, bot, [match[bot] for match in seats if bot in match])
        for bot in range(len(plan.bots))
    ]
    # The first matches seat bot 0 with each other bot, and only then are all comparable.
    comparable = all(bot["games"] for bot in bots)
    rated = ratings(len(bots), played, plan.same_deals) if comparable else None
    for bot, figures in enumerate(bots):
        figures |= _fields("rating", rated.of(bot) if rated else None)
    matches = [
        {
            "seated": list(seated),
            "games": tally.sets * plan.games_per_set,
            "bots": [_bot(plan, bot, [seat]) for bot, seat in match.items()],
            "differences": _differences(plan, tally),
        }
        for (seated, tally), match in zip(played, seats, strict=True)
    ]
    best = _best_by_aivat if plan.aivat else _best
    return {
        "format": FORMAT,
        "games": sum(tally.sets for tally in tallies) * plan.games_per_set,
        "bots": bots,
        "seed": plan.seed,
        "complete": all(is_finished(plan, tally) for tally in tallies),
        "sprt": sequential_test(plan, tallies[0]),
        "best": best(bots, rated) if rated else None,
        "differences": _differences(plan, tallies[0]) if len(bots) == 2 else None,
        "matches": matches,
        "plan": plan.to_json(),
    }
