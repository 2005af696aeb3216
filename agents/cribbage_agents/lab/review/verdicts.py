"""A verdict on each decision of a recorded game."""

import dataclasses
import functools
import itertools
from typing import NamedTuple

import numpy as np

from cribbage_agents.bots.specs import Spec
from cribbage_agents.engine.evaluator import Measure
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.advise.command import advise_command
from cribbage_agents.lab.advise.result import MEASURE_NAMES, Interval, around, as_chance
from cribbage_agents.lab.review.cases import Case, cases_in, with_other_suits
from cribbage_agents.lab.review.judge import (
    Cost,
    Judgement,
    judge,
    needs_a_second_look,
    screen,
    second_request,
)
from cribbage_agents.lab.review.reading import Source
from cribbage_agents.search.ranking import deciding_measure
from cribbage_agents.search.request import USUAL_SAMPLES, Model, Request
from cribbage_agents.search.solving import is_solvable
from cribbage_agents.util.processes import in_threads
from cribbage_agents.util.progress import Progress, quiet

ENDGAME = 31  # Points to go, for the side in front. In a game to 121, that is from hole 90.
_SCREENING = 0.7  # About its share of a review's time.


@dataclasses.dataclass(frozen=True)
class Alternative:
    """A move that was open."""

    cards: tuple[str, ...]
    made: bool
    level: bool
    """It is the best move, or is not told apart from it."""
    win_chance: float
    win_chance_cost: float
    win_chance_cost_ci95: Interval
    match_points: float
    points_cost: float


@dataclasses.dataclass(frozen=True)
class Verdict:
    """One decision. It costs win chance against the best move, and points against the richest."""

    file: str
    line: int
    game: int
    """Its game's place among all those read, from 1."""
    deal: int
    """From 0, as in a `Decision`."""
    event: int
    """The move's index in the record's `events`."""
    player: str
    seat: int
    phase: str
    dealer: bool
    endgame: bool
    scores: tuple[int, ...]
    """The mover's side first."""
    hand: tuple[str, ...]
    plays: tuple[str, ...]
    cards: tuple[str, ...]
    best: tuple[str, ...]
    best_by: str
    """The measure that makes it the best: `win chance`, `match points` or `points`."""
    win_chance_cost: float
    win_chance_cost_ci95: Interval
    points_cost: float
    points_cost_ci95: Interval
    mark: str | None
    """`doubtful`, `mistake` or `blunder`."""
    mistake: bool
    """It is marked as a mistake or a blunder."""
    turns_on_suits: bool
    """Suits that were not written could make it right, so it costs nothing."""
    moves: tuple[Alternative, ...]
    """The best first."""
    method: str
    priced_on_fresh_deals: bool
    """The figures are from other deals than those that ranked the moves."""
    advise: str
    """The command that shows this position, and finds the same best move."""


class Reviewer(NamedTuple):
    """How games are to be reviewed."""

    bot: Spec | None
    """The opponent that was asked for."""
    policy: Policy
    """What plays deals out, to measure luck."""
    model: Model
    request: Request


def _alternative(case: Case, judgement: Judgement, move: int) -> Alternative:
    estimates = judgement.priced.estimates
    made = move == judgement.made
    cost = judgement.win_chance_cost(move)
    return Alternative(
        cards=case.decision.cards if made else case.as_written(int(judgement.priced.moves[move])),
        made=made,
        level=judgement.is_level(move),
        win_chance=as_chance(estimates[Measure.WIN_CHANCE].means[move]),
        win_chance_cost=cost.mean,
        win_chance_cost_ci95=around(*cost),
        match_points=float(estimates[Measure.MATCH_POINTS].means[move]),
        points_cost=judgement.points_cost(move).mean,
    )


def _turns_on_suits(case: Case, judgement: Judgement, reviewer: Reviewer) -> bool:
    if not case.position.suitless or judgement.is_level(judgement.made):
        return False
    for other in with_other_suits(case):
        with_suits = judge(other.position, other.cards, reviewer.model, judgement.request)
        if with_suits.is_level(with_suits.made):
            return True
    return False


def _verdict(case: Case, judgement: Judgement, source: Source, reviewer: Reviewer) -> Verdict:
    view = case.decision.view
    request = judgement.request
    if not judgement.ranked.sampled:
        request = dataclasses.replace(request, samples=USUAL_SAMPLES)  # It made no use of them.
    excused = _turns_on_suits(case, judgement, reviewer)
    cost = Cost(0.0, 0.0) if excused else judgement.win_chance_cost(judgement.made)
    points_cost = Cost(0.0, 0.0) if excused else judgement.points_cost(judgement.made)
    mark = None if excused else judgement.mark
    order = judgement.order
    alternatives = tuple(_alternative(case, judgement, move) for move in order)
    return Verdict(
        file=source.file,
        line=source.record.line,
        game=source.number,
        deal=case.decision.deal,
        event=case.event,
        player=case.decision.bot,
        seat=view.seat,
        phase=view.phase,
        dealer=view.seat == view.dealer,
        endgame=view.rules.target - max(view.scores) <= ENDGAME,
        scores=tuple(np.roll(view.scores, -view.side).tolist()),
        hand=view.hand,
        plays=tuple(card for _, card in view.plays),
        cards=case.decision.cards,
        best=alternatives[0].cards,
        best_by=MEASURE_NAMES[deciding_measure(judgement.ranked, request.reward, order[0])],
        win_chance_cost=cost.mean,
        win_chance_cost_ci95=around(*cost),
        points_cost=points_cost.mean,
        points_cost_ci95=around(*points_cost),
        mark=mark,
        mistake=mark in ("mistake", "blunder"),
        turns_on_suits=excused,
        moves=alternatives,
        method=judgement.ranked.method,
        priced_on_fresh_deals=judgement.priced is not judgement.ranked,
        advise=advise_command(case.view, reviewer.bot, request),
    )


def _second_look(case: Case, reviewer: Reviewer, request: Request) -> Judgement:
    return judge(case.position, case.cards, reviewer.model, second_request(request))


def _first_look(source: Source, reviewer: Reviewer, deal: list[Case]) -> list[Verdict | None]:
    """On one thread. A decision that needs a long solve gets no verdict yet."""
    request = dataclasses.replace(reviewer.request, threads=1)
    verdicts: list[Verdict | None] = []
    for case in deal:
        judgement = screen(case.position, case.cards, reviewer.model, request)
        if needs_a_second_look(judgement):
            if is_solvable(case.position) and not request.quick:
                verdicts.append(None)
                continue
            judgement = _second_look(case, reviewer, request)
        verdicts.append(_verdict(case, judgement, source, reviewer))
    return verdicts


def verdicts_on(source: Source, reviewer: Reviewer, progress: Progress = quiet) -> list[Verdict]:
    """One for each discard and play in which a known hand had a choice."""
    cases = list(cases_in(source.record))
    # A deal's later plays share a solve, so each deal goes to one thread.
    deals = [list(deal) for _, deal in itertools.groupby(cases, lambda case: case.decision.deal)]
    look = functools.partial(_first_look, source, reviewer)
    first_looks: list[Verdict | None] = []
    for done, found in enumerate(in_threads(look, deals, reviewer.request.threads), 1):
        first_looks += found
        progress(_SCREENING * done / len(deals), f"deal {done} of {len(deals)}")

    verdicts: list[Verdict] = []

    def solving(_: float, remark: str) -> None:
        share = _SCREENING + (1 - _SCREENING) * len(verdicts) / len(cases)
        progress(share, f"solving a doubtful play, {remark}")

    request = dataclasses.replace(reviewer.request, progress=solving)
    for case, verdict in zip(cases, first_looks, strict=True):
        if verdict is None:
            verdict = _verdict(case, _second_look(case, reviewer, request), source, reviewer)
        verdicts.append(verdict)
    return verdicts
