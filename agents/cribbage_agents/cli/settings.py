"""Rules and numbers as they are given on the command line."""

import re
from collections.abc import Sequence
from typing import Any

from cribbage_env.errors import CribbageError, quoted
from cribbage_env.rules import Rules


def read_numbers(what: str, text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[(\[]?\s*\d{1,9}(\s*[,/\s-]\s*\d{1,9})*\s*[)\]]?", text.strip()):
        raise CribbageError(f"{what} takes whole numbers with commas between, not {quoted(text)}")
    return tuple(map(int, re.findall(r"\d+", text)))


def read_rules(preset: str | None, players: int | None, changes: Sequence[str]) -> Rules | None:
    fields: dict[str, Any] = {} if players is None else {"players": players}
    for change in changes:
        key, equals, text = (part.strip() for part in change.lower().partition("="))
        if not equals:
            raise CribbageError(f"--rule takes KEY=VALUE, not {quoted(change)}")
        key = key.replace("-", "_")
        if key == "match_points":
            fields[key] = read_numbers(key, text)
        elif re.fullmatch(r"-?\d{1,9}", text):
            fields[key] = int(text)
        else:
            fields[key] = {"true": True, "false": False}.get(text, text)
    return Rules.preset(preset or "standard", **fields) if preset or fields else None
