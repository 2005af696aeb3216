"""The errors that bad input raises, and the checks that every entry point shares."""

import difflib
import numbers
import os
import reprlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np


class CribbageError(ValueError):
    """Bad input. The message names the cause, in one line."""

    def __str__(self) -> str:
        return "\\n".join(super().__str__().splitlines())  # A path may have a line break.


class IllegalMove(CribbageError):
    """A move that the rules forbid. The game is as it was."""


_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


def quoted(value: object) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    return _BRIEF.repr(value)


def unknown(what: str, name: object, choices: Collection[str], listed: bool = True) -> str:
    """The message for a name that is not one of the choices, which are `listed` if none is near."""
    message = f"unknown {what} {quoted(name)}"
    lowered = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(str(name)[:200].lower(), lowered, n=1):
        return f"{message}; did you mean {lowered[near[0]]!r}?"
    return f"{message}; choose from {', '.join(choices)}" if listed and choices else message


def choose(what: str, name: object, choices: tuple[str, ...]) -> int:
    """The position of a name among the choices, in any letter case."""
    if not isinstance(name, str) or name.lower() not in choices:
        raise CribbageError(unknown(what, name, choices))
    return choices.index(name.lower())


def whole_number(what: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise CribbageError(f"{what} must be a whole number, not {quoted(value)}")
    if not low <= int(value) <= high:
        raise CribbageError(f"{what} must be from {low} to {high}, not {quoted(int(value))}")
    return int(value)


def switch(what: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise CribbageError(f"{what} must be true or false, not {quoted(value)}")
    return bool(value)


def as_path(value: Any) -> Path:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\0" in text:
        raise CribbageError(f"a file or folder is named by text or a path, not {quoted(value)}")
    return Path(text)


def number_between(what: str, value: Any, low: float, high: float) -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, numbers.Real)
        or not low < float(value) < high
    ):
        raise CribbageError(
            f"{what} must be a number between {low:g} and {high:g}, not {quoted(value)}"
        )
    return float(value)
