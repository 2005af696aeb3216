"""One decision: what the move that was made cost, and what each other move was worth.

A decision is first screened cheaply. One that would then be marked is analysed again with more
care, so that no mark rests on the luck of the screen.
"""

import dataclasses
from typing import NamedTuple

from cribbage_agents.engine.evaluator import Measure, MoveValues, Position
from cribbage_agents.search.analyse import analyse
from cribbage_agents.search.choices import place_of
from cribbage_agents.search.ranking import best_first, is_level
from cribbage_agents.search.request import MAX_SAMPLES, Model, Request
from cribbage_agents.search.solving import is_solvable
from cribbage_agents.search.subgame import OPENING_CARDS

# The least cost of each mark, in win chance. In an even game a point is worth about 0.025.
MARKS = {"blunder": 0.02, "mistake": 0.005, "doubtful": 0.0025}
_MORE_SAMPLES = 5  # So many times the screen's, for a decision that would be marked.


class Cost(NamedTuple):
    mean: float
    margin: float


@dataclasses.dataclass(frozen=True)
class Judgement:
    request: Request
    """`advise` finds the same best move with this."""
    ranked: MoveValues
    """The values that rank the moves."""
    priced: MoveValues
    """Those that give the costs. They may be from other deals, so that luck adds no cost."""
    made: int
    """The place of the move that was made."""

    @property
    def order(self) -> list[int]:
        return best_first(self.ranked, self.request.reward)

    def is_level(self, move: int) -> bool:
        return is_level(self.priced, self.request.reward, self.order[0], move)

    def _gap(self, measure: Measure, best: int, move: int) -> Cost:
        estimate = self.priced.estimates[measure]
        gap = float(estimate.means[best] - estimate.means[move])
        margin = float(estimate.gap_margins[best, move])
        if not self.priced.sampled and gap <= margin:
            return Cost(0.0, abs(gap) + margin)  # Such gaps would not cancel over many decisions.
        return Cost(gap, margin)

    def win_chance_cost(self, move: int) -> Cost:
        return self._gap(Measure.WIN_CHANCE, self.order[0], move)

    def points_cost(self, move: int) -> Cost:
        most_points = int(self.ranked.estimates[Measure.POINTS].means.argmax())
        return self._gap(Measure.POINTS, most_points, move)

    @property
    def mark(self) -> str | None:
        cost = self.win_chance_cost(self.made)
        if cost.mean <= cost.margin:
            return None
        return next((mark for mark, least in MARKS.items() if cost.mean >= least), None)


def judge(position: Position, cards: int, model: Model, request: Request) -> Judgement:
    values = analyse(position, model, request)
    return Judgement(request, values, values, place_of(position, values.moves, cards))


def _is_slow_to_solve(position: Position) -> bool:
    return is_solvable(position) and int(position.game[0]["played"]).bit_count() < OPENING_CARDS


def screen(position: Position, cards: int, model: Model, request: Request) -> Judgement:
    if _is_slow_to_solve(position):
        request = dataclasses.replace(request, quick=True)
    found = judge(position, cards, model, request)
    has_a_cost = found.made != found.order[0] or found.points_cost(found.made).mean > 0
    if not found.ranked.sampled or found.mark or not has_a_cost:
        return found
    fresh_deals = dataclasses.replace(request, samples=2 * request.samples)
    return dataclasses.replace(found, priced=analyse(position, model, fresh_deals))


def needs_a_second_look(screened: Judgement) -> bool:
    return screened.mark is not None and screened.ranked.sampled


def second_request(request: Request) -> Request:
    """For a decision that would be marked: a solve if there can be one, or else fresh deals."""
    return dataclasses.replace(request, samples=min(_MORE_SAMPLES * request.samples, MAX_SAMPLES))
