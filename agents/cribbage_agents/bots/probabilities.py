"""The check of the probabilities that a user's bot answers with."""

import numpy as np

from cribbage_env.kernel.state import Array


def _cause(weights: Array) -> str:
    if np.isnan(weights).any():
        return "gave a probability of NaN"
    if (weights < 0).any():
        return f"gave a probability of {weights.min():g}; logits need a softmax first"
    if weights.max() > np.finfo(np.float32).max / len(weights):
        return f"gave a probability of {weights.max():g}"
    return "gave no probability to any legal move"


def normalised(weights: Array, legal: Array) -> tuple[Array, dict[int, str]]:
    """Each row's weights on its legal moves, scaled to add up to 1, and the faults by row.

    A row with a fault is all zeros. Its cause reads on from the bot's name.
    """
    with np.errstate(all="ignore"):
        probabilities = np.multiply(weights, legal, dtype=np.float32)
        totals = probabilities.sum(axis=1)
        probabilities /= totals[:, None]
    faulty = ~(np.isfinite(totals) & (totals > 0))
    if weights.size and not weights.min() >= 0:
        faulty |= (weights < 0).any(axis=1)
    probabilities[faulty] = 0
    return probabilities, {int(row): _cause(weights[row]) for row in np.flatnonzero(faulty)}
