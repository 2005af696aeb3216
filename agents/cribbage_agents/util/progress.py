"""How long work tells its caller how far it has got."""

from collections.abc import Callable

Progress = Callable[[float, str], None]  # Called with the share done and a remark.


def quiet(done: float, remark: str) -> None:
    """Progress that nobody watches."""
