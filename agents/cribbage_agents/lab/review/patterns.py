"""One player's decisions over many games, added up by their kind."""

import collections
import dataclasses
import math
import statistics
from collections.abc import Iterator, Sequence

from cribbage_agents.lab.advise.result import Interval, around
from cribbage_agents.lab.review.verdicts import Verdict
from cribbage_agents.util.student import student_quantile
from cribbage_env.kernel.cards import KEPT

_WORST = 5
_KINDS = ("discard", "first card", "second card", "third card")  # The fourth is never a choice.


@dataclasses.dataclass(frozen=True)
class Pattern:
    """The decisions of one kind, such as `first card as pone`. Costs are means for one of them."""

    name: str
    decisions: int
    mistakes: int
    """With the blunders."""
    win_chance_cost: float
    win_chance_cost_ci95: Interval | None
    """None for a single decision."""
    points_cost: float


@dataclasses.dataclass(frozen=True)
class PlayerReview:
    """Costs are means for one decision in which there was a choice."""

    name: str
    games: int
    error_rate: float
    """The win chance that is lost in a game."""
    error_rate_ci95: Interval | None
    """None for a single decision."""
    decision_error_rate: float
    """The win chance that is lost in a decision."""
    decision_error_rate_ci95: Interval | None
    doubtful: int
    """How many decisions have this mark, and likewise the next two."""
    mistakes: int
    blunders: int
    discards: int
    discard_win_chance_cost: float
    discard_points_cost: float
    plays: int
    play_win_chance_cost: float
    play_points_cost: float
    worst: tuple[Verdict, ...]
    patterns: tuple[Pattern, ...]
    """Each decision is in two: one by its card and role, and one by the stage of the game."""


def _mean(costs: Sequence[float]) -> float:
    return sum(costs) / max(len(costs), 1)


def _interval(costs: Sequence[float]) -> Interval | None:
    """For their mean."""
    if len(costs) < 2:
        return None
    error = statistics.stdev(costs) / math.sqrt(len(costs))
    return around(_mean(costs), student_quantile(len(costs) - 1) * error)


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
    costs = [verdict.win_chance_cost for verdict in verdicts]
    return Pattern(
        name=name,
        decisions=len(verdicts),
        mistakes=sum(verdict.mistake for verdict in verdicts),
        win_chance_cost=_mean(costs),
        win_chance_cost_ci95=_interval(costs),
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
    marked = [verdict for verdict in own if verdict.mark]
    marks = collections.Counter(verdict.mark for verdict in marked)
    worst = sorted(marked, key=lambda verdict: -verdict.win_chance_cost)[:_WORST]
    discards = [verdict for verdict in own if verdict.phase == "discard"]
    plays = [verdict for verdict in own if verdict.phase == "play"]
    games = len({(verdict.game, verdict.seat) for verdict in own})
    costs = [verdict.win_chance_cost for verdict in own]
    scaled_to_a_game = [cost * len(own) / games for cost in costs]
    return PlayerReview(
        name=name,
        games=games,
        error_rate=_mean(scaled_to_a_game),
        error_rate_ci95=_interval(scaled_to_a_game),
        decision_error_rate=_mean(costs),
        decision_error_rate_ci95=_interval(costs),
        doubtful=marks["doubtful"],
        mistakes=marks["mistake"],
        blunders=marks["blunder"],
        discards=len(discards),
        discard_win_chance_cost=_mean([v.win_chance_cost for v in discards]),
        discard_points_cost=_mean([v.points_cost for v in discards]),
        plays=len(plays),
        play_win_chance_cost=_mean([v.win_chance_cost for v in plays]),
        play_points_cost=_mean([v.points_cost for v in plays]),
        worst=tuple(worst),
        patterns=_patterns(own),
    )
