"""How long work tells its caller how far it has got."""

from collections.abc import Callable

from cribbage_env.errors import CribbageError, quoted

Progress = Callable[[float, str], None]  # Called with the share done and a remark.


def quiet(done: float, remark: str) -> None:
    """Progress that nobody watches."""


def checked(progress: Progress) -> Progress:
    if not callable(progress):
        raise CribbageError(f"progress must be a function, not {quoted(progress)}")
    return progress
