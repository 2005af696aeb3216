"""Scores and rules as people type them, on the command line and in transcripts."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from cribbage_env.errors import CribbageError, quoted
from cribbage_env.rules import Rules

_NUMBER = r"(?:\* ?)?\d{1,9}(?: ?\*)?"
_NUMBERS = re.compile(rf"[(\[]? ?{_NUMBER}(?:(?: ?[,;/\-\u2013\u2014] ?| ){_NUMBER})*[ ,;]*[)\]]?")


class Scores(NamedTuple):
    points: tuple[int, ...]
    starred: int | None
    """Which of them has the star that marks the dealer's, as in 112*-106."""


def read_scores(what: str, text: str) -> Scores:
    if not _NUMBERS.fullmatch(" ".join(text.split())):
        raise CribbageError(f"{what} takes whole numbers with commas between, not {quoted(text)}")
    numbers = re.findall(r"\*?\s*\d+(?:\s*\*(?!\d))?", text)
    starred = [at for at, number in enumerate(numbers) if "*" in number]
    if len(starred) > 1:
        raise CribbageError(f"{what} can have one star, on the dealer's score, not {quoted(text)}")
    return Scores(tuple(map(int, re.findall(r"\d+", text))), starred[0] if starred else None)


def read_numbers(what: str, text: str) -> tuple[int, ...]:
    numbers, starred = read_scores(what, text)
    if starred is not None:
        raise CribbageError(f"{what} takes no star here: {quoted(text)}")
    return numbers


def read_changes(what: str, changes: Sequence[str]) -> dict[str, Any]:
    """Fields of `Rules`, from texts like `target=61`."""
    fields: dict[str, Any] = {}
    for change in changes:
        key, equals, text = (part.strip() for part in change.lower().partition("="))
        if not equals:
            rules = ", ".join(rule.name for rule in dataclasses.fields(Rules))
            raise CribbageError(
                f"{what} takes KEY=VALUE, such as target=91 or flushes=false, "
                f"not {quoted(change)}; the rules are {rules}"
            )
        key = key.replace("-", "_")
        if key == "match_points":
            fields[key] = read_numbers(key, text)
        elif re.fullmatch(r"-?\d{1,9}", text):
            fields[key] = int(text)
        else:
            fields[key] = {"true": True, "false": False}.get(text, text)
    return fields
