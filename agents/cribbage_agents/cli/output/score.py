"""What `score` prints."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

from cribbage_agents.cli.output.terminal import print_json, print_table
from cribbage_env.kernel.cards import KEPT, value_of
from cribbage_env.notation import parse
from cribbage_env.rules import Rules
from cribbage_env.score import Score, score_hand, score_play


def _fields(count: Score) -> dict[str, Any]:
    return {"total": count.total, "items": [dataclasses.asdict(item) for item in count.items]}


def print_hand(
    cards: Sequence[str], starter: str | None, crib: bool, rules: Rules | None, as_json: bool
) -> None:
    faces = list(map(str, parse(cards, "a hand", (KEPT,) if starter else (KEPT, KEPT + 1))))
    count = score_hand(faces[:KEPT], faces[KEPT] if faces[KEPT:] else starter, crib, rules=rules)
    if as_json:
        print_json(_fields(count) | {"note": count.note})
        return
    rows = [[item.kind, " ".join(item.cards), str(item.points)] for item in count.items]
    print_table(["", "Cards", "Points"], [*rows, ["total", "", str(count.total)]])
    if count.note:
        print(f"\n{count.note.capitalize()}.")


def print_play(cards: Sequence[str], rules: Rules | None, as_json: bool) -> None:
    faces = parse(cards)
    names = list(map(str, faces))
    score_play(names, rules=rules)  # It refuses what is not one count.
    scores = [score_play(names[: n + 1], rules=rules) for n in range(len(names))]
    counts = itertools.accumulate(value_of(face.rank) for face in faces)
    plays, total = list(zip(names, counts, scores, strict=True)), sum(s.total for s in scores)
    if as_json:
        listed = [{"card": card, "count": count} | _fields(score) for card, count, score in plays]
        print_json({"total": total, "plays": listed})
        return
    rows = [
        [card, str(count), ", ".join(map(str, score.items)), str(score.total)]
        for card, count, score in plays
    ]
    print_table(["Card", "Count", "For", "Points"], [*rows, ["total", "", "", str(total)]])
    print("\nThe point for a go or the last card is not counted.")
