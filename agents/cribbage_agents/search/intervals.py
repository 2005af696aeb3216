"""95% intervals for means over weighted samples."""

import numpy as np

from cribbage_agents.engine.evaluator import Estimate
from cribbage_agents.util.student import student_quantile
from cribbage_env.kernel.state import Array


def effective_sample_size(weights: Array) -> float:
    """How many equally likely samples these are worth."""
    return float(weights.sum() ** 2 / (weights @ weights))


def sampled_estimate(weights: Array, values: Array) -> Estimate:
    """From `values[sample, move]`. A single sample is taken to be exact."""
    weights = weights / weights.sum()
    means = weights @ values
    if len(weights) == 1:
        return Estimate.with_margin(means, 0.0)
    samples = effective_sample_size(weights)
    deviations = weights[:, None] * (values - means)
    covariance = deviations.T @ deviations * samples / max(samples - 1, 1e-9)
    variances = np.diag(covariance)
    gap_variances = variances[:, None] + variances - 2 * covariance
    quantile = student_quantile(max(samples - 1, 1))
    return Estimate(
        means=means,
        margins=quantile * np.sqrt(variances),
        gap_margins=quantile * np.sqrt(gap_variances.clip(0)),
    )


def widened(estimate: Estimate, others: Array) -> Estimate:
    """With margins that reach each of the `others[other, move]` as well."""
    offsets = others - estimate.means
    gap_offsets = offsets[:, :, None] - offsets[:, None, :]
    return estimate._replace(
        margins=estimate.margins + np.abs(offsets).max(axis=0),
        gap_margins=estimate.gap_margins + np.abs(gap_offsets).max(axis=0),
    )
