"""One player's decisions over many games, added up by their kind."""

import dataclasses
import math
import statistics
from collections.abc import Iterator, Sequence

from cribbage_agents.lab.advise.api import Interval, interval
from cribbage_agents.lab.review.verdicts import Verdict
from cribbage_env.kernel.cards import KEPT

_WORST = 5
_KINDS = ("discard", "first card", "second card", "third card")  # The fourth is never a choice.


@dataclasses.dataclass(frozen=True)
class Pattern:
    """The decisions of one kind, such as `first card as pone`. Costs are means for one of them."""

    name: str
    decisions: int
    mistakes: int
    win_chance_cost: float
    win_chance_cost_ci95: Interval | None
    """None for a single decision."""
    points_cost: float


@dataclasses.dataclass(frozen=True)
class PlayerReview:
    """Costs are means for one decision in which there was a choice."""

    name: str
    discards: int
    discard_win_chance_cost: float
    discard_points_cost: float
    plays: int
    play_win_chance_cost: float
    play_points_cost: float
    worst: tuple[Verdict, ...]
    patterns: tuple[Pattern, ...] = ()
    """Each decision is in two: one by its card and role, and one by the stage of the game."""


def _mean(costs: Sequence[float]) -> float:
    return sum(costs) / max(len(costs), 1)


def _pattern_names(verdict: Verdict) -> tuple[str, str]:
    kind = _KINDS[0 if verdict.phase == "discard" else 1 + KEPT - len(verdict.hand)]
    role = "dealer" if verdict.dealer else "pone"
    stage = "in the endgame" if verdict.endgame else "before the endgame"
    return f"{kind} as {role}", f"{verdict.phase} {stage}"


def _all_pattern_names() -> Iterator[str]:
    yield from (f"{kind} as {role}" for role in ("pone", "dealer") for kind in _KINDS)
    for stage in ("before the endgame", "in the endgame"):
        yield from (f"{phase} {stage}" for phase in ("discard", "play"))


def _pattern(name: str, verdicts: Sequence[Verdict]) -> Pattern:
    costs, bounds = [verdict.win_chance_cost for verdict in verdicts], None
    if len(costs) > 1:
        bounds = interval(_mean(costs), statistics.stdev(costs) / math.sqrt(len(costs)))
    return Pattern(
        name=name,
        decisions=len(verdicts),
        mistakes=sum(verdict.mistake for verdict in verdicts),
        win_chance_cost=_mean(costs),
        win_chance_cost_ci95=bounds,
        points_cost=_mean([verdict.points_cost for verdict in verdicts]),
    )


def _patterns(verdicts: Sequence[Verdict]) -> tuple[Pattern, ...]:
    groups: dict[str, list[Verdict]] = {name: [] for name in _all_pattern_names()}
    for verdict in verdicts:
        for name in _pattern_names(verdict):
            groups[name].append(verdict)
    return tuple(_pattern(name, group) for name, group in groups.items() if group)


def player_review(name: str, verdicts: Sequence[Verdict]) -> PlayerReview:
    own = [verdict for verdict in verdicts if verdict.player == name]
    sure = [verdict for verdict in own if verdict.win_chance_cost_ci95[0] > 0]
    worst = sorted(sure, key=lambda verdict: -verdict.win_chance_cost)[:_WORST]
    discards, plays = ([v for v in own if v.phase == phase] for phase in ("discard", "play"))
    return PlayerReview(
        name=name,
        discards=len(discards),
        discard_win_chance_cost=_mean([v.win_chance_cost for v in discards]),
        discard_points_cost=_mean([v.points_cost for v in discards]),
        plays=len(plays),
        play_win_chance_cost=_mean([v.win_chance_cost for v in plays]),
        play_points_cost=_mean([v.points_cost for v in plays]),
        worst=tuple(worst),
        patterns=_patterns(own),
    )
