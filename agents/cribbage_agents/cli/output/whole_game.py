"""The result of `exploit --whole-game`, for a person at a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cribbage_agents.cli.output.terminal import print_table, say

if TYPE_CHECKING:  # Each command loads only its own part of the lab.
    from cribbage_agents.lab.whole_game import WholeGameExploit


def _row(label: str, gain: float, interval: tuple[float, float]) -> list[str]:
    low, high = interval
    return [label, f"{100 * gain:+z.2f}", f"[{100 * low:+z.2f}, {100 * high:+z.2f}]"]


def print_whole_game(found: WholeGameExploit) -> None:
    say(
        f"What a local best response takes from {found.bot}, in {found.games:,} games on seed "
        f"{found.seed}:"
    )
    print()
    rows = [
        _row("Discards", found.discards, found.discards_ci95),
        _row("Plays", found.plays, found.plays_ci95),
    ]
    if found.correction is not None and found.correction_ci95 is not None:
        rows.append(_row("Correction of the board table", found.correction, found.correction_ci95))
    rows.append(_row("In all", found.lower_bound, found.lower_bound_ci95))
    print_table(["", "Points of win chance", "95% interval"], rows)
    print()
    say("The total is a lower bound on its exploitability: a full best response may take more.")
