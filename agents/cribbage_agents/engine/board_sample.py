"""Choosing the deals that a board table is fitted to, where there is time for only a few hundred.

So few at random would put the table out by several points of win chance. Kernel herding does
better: each deal is the one that best makes up for what those before it have too much of.
"""

import itertools

import numpy as np

from cribbage_agents.engine.board_fit import most_deals
from cribbage_env.kernel.state import Array
from cribbage_env.rules import Rules

_PLENTY = 1000  # So many deals are typical as they come.
_POINTS = np.arange(-24, 30, 2)  # A side's in one deal, or its lead over another.
_NEEDS = (1, 2, 3, 5, 8, 12, 17, 24)


def _points_reached(deals: Array, sides: int) -> Array:
    """[deal, feature]: whether each side's points, and its lead, are at least each of `_POINTS`."""
    totals = deals["total"][:, :sides]
    leads = totals - np.roll(totals, 1, axis=1)
    reached = np.hstack([totals, leads])[:, :, None] >= _POINTS
    return reached.reshape(len(deals), -1)


def _races_won(deals: Array, sides: int) -> Array:
    """[deal, feature]: whether each side gets each of `_NEEDS` before another side gets each."""
    scored = [np.where(deals["side"] == side, deals["points"], 0) for side in range(sides)]
    # By side, deal and need: how many of the deal's scorings go by before it is met.
    waits = (np.cumsum(scored, axis=2)[..., None] < _NEEDS).sum(axis=2)
    won = [one[:, :, None] < other[:, None, :] for one, other in itertools.permutations(waits, 2)]
    return np.hstack(won).reshape(len(deals), -1)


def typical_deals(rules: Rules, deals: Array) -> Array:
    """As many as a table is fitted to, which between them go as all of these do."""
    if most_deals(rules) >= min(len(deals), _PLENTY):
        return deals
    features = np.hstack([_points_reached(deals, rules.sides), _races_won(deals, rules.sides)])
    # Whole numbers, so that every machine chooses the same deals.
    excess = (features * len(deals) - features.sum(axis=0)).astype(np.float64)
    # By deal: how much it would add to the squared excess of those that are chosen.
    costs = (excess**2).sum(axis=1)
    chosen = []
    for _ in range(most_deals(rules)):
        best = costs.argmin()
        chosen.append(best)
        costs += 2 * (excess @ excess[best])
        costs[best] = np.inf
    return deals[chosen]
