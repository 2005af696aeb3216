"""Which move is best, and which others cannot be told apart from it."""

import numpy as np

from cribbage_agents.engine.evaluator import Measure, MoveValues
from cribbage_env.kernel.outcome import MATCH, WIN

# By reward: the measures that rank moves, each with the gap up to which the next one decides.
_ORDERS = {
    WIN: ((Measure.WIN_CHANCE, 0.001), (Measure.MATCH_POINTS, 0.002), (Measure.POINTS, 1e-6)),
    MATCH: ((Measure.MATCH_POINTS, 1e-6), (Measure.WIN_CHANCE, 1e-6), (Measure.POINTS, 1e-6)),
}
RANKING_MEASURES = tuple(measure for measure, _ in _ORDERS[WIN])


def _best_of(moves: list[int], values: MoveValues, reward: int) -> int:
    contenders = np.array(moves)
    for measure, tie in _ORDERS[reward]:
        means = values.estimates[measure].means[contenders]
        contenders = contenders[means >= means.max() - tie]
    return int(contenders[0])


def best_first(values: MoveValues, reward: int) -> list[int]:
    """The moves' places, in order."""
    left = list(range(len(values.moves)))
    order = []
    while left:
        best = _best_of(left, values, reward)
        order.append(best)
        left.remove(best)
    return order


def is_level(values: MoveValues, reward: int, best: int, move: int) -> bool:
    """Whether the gap that puts a move behind the best is within its own margin."""
    for measure, tie in _ORDERS[reward]:
        estimate = values.estimates[measure]
        gap = estimate.means[best] - estimate.means[move]
        if abs(gap) > tie:
            return bool(gap <= estimate.gap_margins[best, move])
    return True


def deciding_measure(values: MoveValues, reward: int, best: int) -> Measure:
    """What puts the best move ahead of the one that leads by the first measure."""
    first, _ = _ORDERS[reward][0]
    leader = values.estimates[first].means.argmax()
    for measure, tie in _ORDERS[reward]:
        means = values.estimates[measure].means
        if means[best] - means[leader] > tie:
            return measure
    return first
