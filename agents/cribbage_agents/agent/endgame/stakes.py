"""What is at stake in a play: the worth of each side's pegging, given the show that is to come.

Pegging often matters against only some of the other seat's hands, such as those that would show
just enough to go out. So its cards are also counted with each hand weighed by how much is at stake.
"""

import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent.endgame.kept import Belief
from cribbage_agents.baselines.odds import own_show
from cribbage_agents.neural.encodings.replies import GAINS, PEGS_OUT
from cribbage_agents.search.lookahead import LookaheadTables, standing_of, value_after
from cribbage_agents.search.lookahead_ending import Points
from cribbage_env.kernel.cards import RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import Array, Record

OURS, THEIRS = range(2)
MOST_PEGGED = 8
_RARER = 0.6  # About how much rarer it is to peg each further point.
# By points: weights that give the worth of one point, if all points are worth the same.
_SHARES = _RARER ** np.arange(MOST_PEGGED + 1)
_SHARES /= _SHARES @ np.arange(MOST_PEGGED + 1)


class Stakes(NamedTuple):
    values: Array  # [our gain, theirs]: ours if the sides peg just so much, or NaN until needed.
    point: Array  # [OURS or THEIRS]: about what a point of that side's is worth.
    held: Array  # [OURS or THEIRS, rank]: the other seat's cards, each times that worth.


def new_stakes() -> Stakes:
    return Stakes(np.zeros((GAINS, GAINS)), np.zeros(2), np.zeros((2, RANKS)))


@inlined
def _clear(stakes: Stakes) -> None:
    for ours in range(GAINS):
        for theirs in range(GAINS):
            stakes.values[ours, theirs] = math.nan
    for points in range(MOST_PEGGED + 1):
        stakes.values[points, 0] = 0
        stakes.values[0, points] = 0
    for side in (OURS, THEIRS):
        stakes.point[side] = 0
        for rank in range(RANKS):
            stakes.held[side, rank] = 0


@compiled
def write_stakes(g: Record, tables: LookaheadTables, belief: Belief, stakes: Stakes) -> None:
    _clear(stakes)
    standing = standing_of(g, tables, True)
    our_hand = own_show(g)
    for their_hand in range(len(belief.show)):
        chance = belief.show[their_hand]
        if not chance:
            continue
        hands = Points(our_hand, their_hand)
        now = value_after(tables.value, standing, Points(0, 0), hands)
        stakes.values[0, 0] += chance * now
        our_point = 0.0
        their_point = 0.0
        for points in range(1, MOST_PEGGED + 1):
            we_peg = value_after(tables.value, standing, Points(points, 0), hands)
            they_peg = value_after(tables.value, standing, Points(0, points), hands)
            stakes.values[points, 0] += chance * we_peg
            stakes.values[0, points] += chance * they_peg
            our_point += _SHARES[points] * abs(we_peg - now)
            their_point += _SHARES[points] * abs(now - they_peg)
        stakes.point[OURS] += chance * our_point
        stakes.point[THEIRS] += chance * their_point
        for rank in range(RANKS):
            stakes.held[OURS, rank] += belief.held[their_hand, rank] * our_point
            stakes.held[THEIRS, rank] += belief.held[their_hand, rank] * their_point


@compiled
def value_of_gains(
    g: Record, tables: LookaheadTables, belief: Belief, stakes: Stakes, gains: Points
) -> float:
    """The gains are as the encoding `replies` has them."""
    if math.isnan(stakes.values[gains.ours, gains.theirs]):
        standing = standing_of(g, tables, True)
        pegged = Points(
            standing.needs.ours if gains.ours == PEGS_OUT else gains.ours,
            standing.needs.theirs if gains.theirs == PEGS_OUT else gains.theirs,
        )
        our_hand = own_show(g)
        value = 0.0
        for their_hand in range(len(belief.show)):
            chance = belief.show[their_hand]
            if chance:
                hands = Points(our_hand, their_hand)
                value += chance * value_after(tables.value, standing, pegged, hands)
        stakes.values[gains.ours, gains.theirs] = value
    return float(stakes.values[gains.ours, gains.theirs])
