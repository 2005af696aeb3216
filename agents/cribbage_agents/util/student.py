"""The confidence of every interval, and Student's quantile for it."""

CONFIDENCE = 0.95


def student_quantile(freedom: float) -> float:
    """How many standard errors make a margin, for any degrees of freedom."""
    from scipy import special  # Here, since it slows the start of commands that never need it.

    return float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2))
