"""The results of `solve` and `exploit`, for a person at a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cribbage_agents.cli.output.terminal import print_table, say
from cribbage_agents.util.text import printable

if TYPE_CHECKING:  # Each command loads only its own part of the lab.
    from cribbage_agents.lab.solve.api import Solution
    from cribbage_agents.lab.solve.exploit import Exploit

# By reward: a column's heading, and whose it is.
_UNITS = {
    "points": ("Points a deal", "the dealer's less the pone's"),
    "win": ("Win chance", "the dealer's"),
    "match": ("Match points", "the dealer's less the pone's"),
}


def _game(found: Exploit | Solution) -> str:
    parts = [f"hands: {found.hands}"]
    if found.scores:
        parts.append(f"the pone on {found.scores[0]} and the dealer on {found.scores[1]}")
    parts += [f"starter {found.starter}"] * bool(found.starter)
    return ", ".join(parts + [f"after {found.plays}"] * bool(found.plays))


def print_exploit(found: Exploit) -> None:
    unit, whose = _UNITS[found.reward]
    say(f"{found.bot}, with {_game(found)}. {unit}, {whose}:")
    print()
    print_table(
        ["", unit],
        [
            ["Best response as pone", f"{found.best_response_as_pone:.5f}"],
            ["The bot against itself", f"{found.self_play:.5f}"],
            ["Best response as dealer", f"{found.best_response_as_dealer:.5f}"],
            ["Exploitability, half the gap", f"{found.exploitability:z.5f}"],
        ],
    )
    print()
    say(found.meaning)
    print("\nWhere it leaks most, and the hand that leaks most there:\n")
    print_table(
        ["After", "As", unit, "Hand", "Plays", "Better", "Gains"],
        [
            [
                leak.plays or "the cut",
                leak.role,
                f"{leak.points:.4f}",
                leak.hand,
                leak.played,
                leak.better,
                f"{leak.gain:.2f}",
            ]
            for leak in found.leaks
        ],
    )


def print_solution(found: Solution) -> None:
    unit, whose = _UNITS[found.reward]
    say(f"With {_game(found)}:")
    print()
    print_table(
        ["", unit],
        [
            [f"Value, {whose}", f"{found.value:.5f}"],
            ["Exploitability", f"{found.exploitability:z.5f}"],
        ],
    )
    print(f"\n{found.iterations:,} iterations. The strategy is in {printable(found.path)}")
