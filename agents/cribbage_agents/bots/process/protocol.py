"""The JSON lines that an outside bot reads and writes. docs/protocol.md is their reference.

requests.py writes the requests, and notices.py what a stateful bot is told.
"""

import json
from typing import Any

from cribbage_env.errors import CribbageError, quoted
from cribbage_env.events import Event
from cribbage_env.kernel.state import TASKS, Record
from cribbage_env.rules import Rules
from cribbage_env.view import CLAIM_MOVES, View, deck_ranks

FORMAT = 1

Json = dict[str, Any]


def game_fields(g: Record, rules: Rules) -> Json:
    """The fields that say what is being played."""
    fields = {"rules": vars(rules), "task": TASKS[g["task"]]}
    if ranks := deck_ranks(g):
        fields["ranks"] = ranks
    return fields


def read_view(request: Json, rules: Rules) -> View:
    claims = request["type"] == "claim"
    return View(
        phase=request["type"],
        seat=request["seat"],
        dealer=request["dealer"],
        scores=tuple(request["scores"]),
        hand=tuple(request["hand"]),
        discards=tuple(request["discards"]),
        starter=request["starter"],
        count=request["count"],
        pile=tuple(request["pile"]),
        plays=tuple(map(tuple, request["plays"])),
        legal=CLAIM_MOVES if claims else tuple(map(tuple, request["legal"])),
        rules=rules,
        showing=tuple(request["showing"]) if claims else (),
        showing_crib=claims and request["showing_crib"],
        task=request["task"],
        ranks=tuple(request["ranks"]) if "ranks" in request else None,
    )


def read_event(notice: Json, rules: Rules) -> Event:
    return Event(
        deal=notice["deal"],
        kind=notice["kind"],
        seat=notice["seat"],
        cards=tuple(notice["cards"]),
        points=notice["points"],
        scores=tuple(notice["scores"]),
        _rules=rules,
        pile=tuple(notice["pile"]),
        starter=notice["starter"],
        claimed=notice["claimed"],
    )


def _text(line: bytes) -> str:
    return line.decode("utf-8-sig", errors="replace").strip()


def read_object(line: bytes) -> Json | None:
    try:
        answer = json.loads(_text(line))
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None


def says_stateful(line: bytes) -> bool:
    answer = read_object(line) or {}
    return answer.get("stateful") is True


def refusal(line: bytes, example: str) -> CribbageError:
    """Why this line is no answer. A bot may say {"error": TEXT} to give its own reason."""
    answer = read_object(line) or {}
    reason = answer.get("error")
    if isinstance(reason, str):
        return CribbageError(f"failed: {reason[:500]}")
    return CribbageError(f"answered {quoted(_text(line))}, which is not JSON like {example}")


def read_receipt(line: bytes) -> Json:
    """The answer to a line that asks for no move: any object but an error."""
    answer = read_object(line)
    if answer is None or isinstance(answer.get("error"), str):
        raise refusal(line, "{}")
    return answer
