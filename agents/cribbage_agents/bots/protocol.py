"""The JSON lines that an outside bot reads and writes. docs/protocol.md is their reference."""

import dataclasses
import functools
import json
from typing import Any

from cribbage_env.errors import CribbageError, quoted
from cribbage_env.rules import Rules
from cribbage_env.view import CLAIM_MOVES, View

FORMAT = 1
_rules_json = functools.cache(dataclasses.asdict)


def request(view: View, seed: int) -> bytes:
    fields = vars(view) | {"rules": _rules_json(view.rules), "seed": seed, "format": FORMAT}
    if view.phase == "claim":
        fields["legal"] = list(range(len(view.legal)))
    else:
        del fields["showing"], fields["showing_crib"]
    return json.dumps({"type": fields.pop("phase"), **fields}).encode() + b"\n"


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


@functools.cache
def _rules(*fields: tuple[str, Any]) -> Rules:
    return Rules(**dict(fields))


def read_request(line: str) -> tuple[View, int]:
    fields = {name: _frozen(value) for name, value in json.loads(line).items()}
    rules = _rules(*((name, _frozen(value)) for name, value in fields.pop("rules").items()))
    phase, seed, _ = fields.pop("type"), fields.pop("seed"), fields.pop("format")
    if phase == "claim":
        fields["legal"] = CLAIM_MOVES
    return View(phase=phase, rules=rules, **fields), seed


def _read_field(line: bytes, name: str, kinds: tuple[type, ...], example: str) -> Any:
    """A bot may answer {"error": TEXT} to say why it cannot."""
    text = line.decode("utf-8-sig", errors="replace").strip()
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        answer = None
    if isinstance(answer, dict) and isinstance(answer.get(name), kinds):
        return answer[name]
    if isinstance(answer, dict) and isinstance(answer.get("error"), str):
        raise CribbageError(f"failed: {answer['error'][:500]}")
    raise CribbageError(f'answered {quoted(text)}, which is not JSON like {{"{name}": {example}}}')


def read_answer(line: bytes) -> str | list[str]:
    return _read_field(line, "cards", (str, list), '["5H"]')


def read_claim(line: bytes) -> int | str:
    return _read_field(line, "points", (int, str), "8")
