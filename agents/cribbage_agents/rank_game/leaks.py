"""Where a best response differs from a strategy, and what the strategy loses there."""

from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.card_removal import counterfactual_reach
from cribbage_agents.rank_game.hands import RANKS_IN, without_rank
from cribbage_agents.rank_game.tree import first_entry, hands_at, open_ranks
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import Array, Record

LEAK = np.dtype(
    [
        ("points", np.float64),  # Lost at this node, over all hands.
        ("gain", np.float32),  # With the hand that loses most, each time that it comes up.
        ("hand", np.int16),
        ("played", np.int8),
        ("better", np.int8),
    ],
    align=True,
)
_NO_RANK = -1


class Turn(NamedTuple):
    """What the responding seat faces at a node."""

    probability: Array  # By play: the strategy's.
    outcome: Array  # By play: its value, with the best response afterwards.
    own_reach: Array  # By hand, under the strategy.
    other_reach: Array


@inlined
def _highest(node: Record, hand: int, by_play: Array, but: int) -> tuple[int, int]:
    """The rank and the rest of a hand's play that has the most, leaving one rank out."""
    held = node["held"][node["turn"]]
    high = open_ranks(node)[1]
    best_rank = _NO_RANK
    best_rest = 0
    for place in range(held):
        rank = int(RANKS_IN[held, hand, place])
        if rank >= high or rank == but:
            continue
        rest = without_rank(held, hand, rank)
        if best_rank == _NO_RANK or by_play[rank, rest] > by_play[best_rank, best_rest]:
            best_rank = rank
            best_rest = rest
    return best_rank, best_rest


@inlined
def _shortfall(node: Record, hand: int, turn: Turn, best: float) -> float:
    """How far a hand's mix of plays falls short of its best."""
    held = node["held"][node["turn"]]
    high = open_ranks(node)[1]
    shortfall = 0.0
    previous = _NO_RANK
    for place in range(held):
        rank = int(RANKS_IN[held, hand, place])
        if previous < rank < high:
            rest = without_rank(held, hand, rank)
            shortfall += turn.probability[rank, rest] * (best - turn.outcome[rank, rest])
        previous = rank
    return shortfall


@compiled
def note_response(node: Record, turn: Turn, response: Array, leak: Record) -> None:
    """Give each hand's best play a 1 in `response`, and fill in the node's leak."""
    worst = 0.0
    for hand in range(hands_at(node, node["turn"])):
        rank, rest = _highest(node, hand, turn.outcome, _NO_RANK)
        if rank == _NO_RANK:
            continue
        response[first_entry(node, rank) + rest] = 1
        if turn.own_reach[hand] == 0:
            continue
        shortfall = _shortfall(node, hand, turn, turn.outcome[rank, rest])
        lost = shortfall * turn.own_reach[hand]
        leak["points"] += lost
        if lost > worst:
            worst = lost
            leak["hand"] = hand
            leak["better"] = rank
            leak["gain"] = shortfall
    if worst > 0:
        leak["gain"] /= counterfactual_reach(node, node["turn"], leak["hand"], turn.other_reach)
        leak["played"] = _highest(node, leak["hand"], turn.probability, leak["better"])[0]
