"""What `score` prints."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from cribbage_agents.cli.output.terminal import print_json, print_table
from cribbage_env.rules import Rules
from cribbage_env.score import Score, count_of, read_pile, score_hand, score_play, split_starter


def _fields(count: Score) -> dict[str, Any]:
    return {"total": count.total, "items": [dataclasses.asdict(item) for item in count.items]}


def print_hand(
    cards: Sequence[str], starter: str | None, crib: bool, rules: Rules | None, as_json: bool
) -> None:
    count = score_hand(*split_starter(cards, starter), crib, rules=rules)
    if as_json:
        print_json(_fields(count) | {"note": count.note})
        return
    rows = [[item.kind, " ".join(item.cards), str(item.points)] for item in count.items]
    print_table(["", "Cards", "Points"], [*rows, ["total", "", str(count.total)]])
    if count.note:
        print(f"\n{count.note[0].upper()}{count.note[1:]}.")


def print_play(cards: Sequence[str], rules: Rules | None, as_json: bool) -> None:
    names = list(map(str, read_pile(cards)))
    note = score_play(cards, rules=rules).note  # It refuses what is not one count.
    piles = (names[: n + 1] for n in range(len(names)))
    plays = [(pile[-1], count_of(pile), score_play(pile, rules=rules)) for pile in piles]
    total = sum(score.total for _, _, score in plays)
    if as_json:
        listed = [{"card": card, "count": count} | _fields(score) for card, count, score in plays]
        print_json({"total": total, "plays": listed, "note": note})
        return
    rows = [
        [card, str(count), ", ".join(map(str, score.items)), str(score.total)]
        for card, count, score in plays
    ]
    print_table(["Card", "Count", "For", "Points"], [*rows, ["total", "", "", str(total)]])
    print("\nThe point for a go or the last card is not counted.")
    if note:
        print(f"The {note}.")
