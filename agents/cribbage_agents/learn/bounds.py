"""Checking a learner's stored numbers before compiled code, which checks no bounds, reads them."""

from cribbage_env.kernel.state import Array


def check_below(values: Array, limits: Array | int) -> None:
    """Each must be from 0 up to its limit, and short of it."""
    if ((values < 0) | (values >= limits)).any():
        raise ValueError("a stored number is out of range")
