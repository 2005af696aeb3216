"""What one iteration of discounted CFR (Brown and Sandholm, 2019) changes at a node."""

from typing import NamedTuple

from cribbage_agents.rank_game.plays import of_holders
from cribbage_agents.rank_game.tree import first_entry, hands_after, open_ranks
from cribbage_env.kernel.jit import inlined
from cribbage_env.kernel.simd import LANES, load, load_first, minimum, store_first, where
from cribbage_env.kernel.state import Array, Record

# The paper's exponents: for regrets above zero, for those below, and for the average.
_ALPHA, _BETA, _GAMMA = 1.5, 0.0, 3.0
_OFF_PATH = 1e-6  # Lets the average settle even where a seat's own play never takes it.
_NEARLY_ZERO = -1e-30  # A regret that is halved for ever would turn denormal, and so slow.


class Discounts(NamedTuple):
    above_zero: float
    below_zero: float
    weight: float  # Of this iteration's strategy, in the average.


def discounts_at(iteration: int) -> Discounts:
    return Discounts(
        above_zero=iteration**_ALPHA / (iteration**_ALPHA + 1),
        below_zero=iteration**_BETA / (iteration**_BETA + 1),
        weight=iteration**_GAMMA,
    )


@inlined
def update_regrets(
    node: Record, regrets: Array, outcome: Array, value: Array, discounts: Discounts
) -> None:
    """`outcome` is the value of each play, and `value` that of each hand."""
    low, high = open_ranks(node)
    rests = hands_after(node, node["turn"])
    for rank in range(low, high):
        first = first_entry(node, rank)
        for rest in range(0, rests, LANES):
            gain = load(outcome[rank], rest) - of_holders(node, value, rank, rest)
            regret = load_first(rests - rest, regrets, first + rest) + gain
            above_zero = regret * discounts.above_zero
            below_zero = minimum(regret * discounts.below_zero, _NEARLY_ZERO)
            regret = where(regret > 0, above_zero, below_zero)
            store_first(rests - rest, regret, regrets, first + rest)


@inlined
def update_average(
    node: Record, average: Array, reach: Array, probability: Array, weight: float
) -> None:
    """`reach` and `probability` are by play."""
    low, high = open_ranks(node)
    rests = hands_after(node, node["turn"])
    for rank in range(low, high):
        first = first_entry(node, rank)
        for rest in range(0, rests, LANES):
            played = load(reach[rank], rest) + _OFF_PATH * load(probability[rank], rest)
            total = load_first(rests - rest, average, first + rest) + weight * played
            store_first(rests - rest, total, average, first + rest)
