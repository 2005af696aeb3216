"""The one place that chooses how a position is valued. Every command and searching bot asks it."""

from cribbage_agents.engine.evaluator import Evaluator, MoveValues, Position
from cribbage_agents.search.request import Model, Request
from cribbage_agents.search.rollouts import Rollouts
from cribbage_agents.search.solving import BestResponse, OneSolve, SubgameSolver


def _candidates(model: Model, request: Request) -> list[Evaluator]:
    """The best first."""
    if request.one_solve:
        return [OneSolve(model, request)]
    if request.quick:
        return [Rollouts(model, request)]
    if model.is_opponent:
        return [BestResponse(model, request), Rollouts(model, request)]
    return [SubgameSolver(model, request), Rollouts(model, request)]


def can_analyse(position: Position, model: Model, request: Request) -> bool:
    """Rollouts apply to any discard or play, so only `one_solve` can go unanswered."""
    return any(evaluator.applies(position) for evaluator in _candidates(model, request))


def analyse(position: Position, model: Model, request: Request) -> MoveValues:
    """What each move is worth, by the best method that applies."""
    for evaluator in _candidates(model, request):
        if evaluator.applies(position):
            return evaluator.evaluate(position)
    raise ValueError("no evaluator applies to this position")
