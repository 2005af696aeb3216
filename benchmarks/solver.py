"""Measure `solver:champion`, and write the figures into docs/search.md.

It takes about 8 CPU-minutes. Give a share, such as 0.1, for a smaller trial that writes nothing.
"""

import sys
import time
from pathlib import Path
from typing import Any

from study import SEED, write_tables

import cribbage_agents

PAGE = Path(__file__).parent.parent / "docs" / "search.md"
SOLVER = "solver:champion"
DEALS, GAMES = 3000, 200
DEALS_A_GAME = 9  # About.


def play(bot: str, other: str, games: float, task: str) -> tuple[dict[str, Any], float]:
    """The first bot's results, and the CPU-seconds for each game."""
    began, games = time.process_time(), 2 * round(games / 2)
    found = cribbage_agents.evaluate(bot, other, games=games, task=task, seed=SEED)
    return found["bots"][0], (time.process_time() - began) / games


def figure(found: dict[str, Any], name: str, style: str) -> str:
    low, high = found[f"{name}_ci95"]
    return f"{found[name]:{style}} [{low:{style}}, {high:{style}}]"


def main() -> None:
    share = float(sys.argv[1]) if sys.argv[1:] else 1.0
    rows = ["| Bot | Against | Played | Result | CPU-seconds a deal |", "|---|---|---|---|---|"]
    play(SOLVER, "champion", 2, "game")  # Loads all that is loaded once.
    for bot, other in ((SOLVER, "champion"), (SOLVER, "expert"), ("champion", "expert")):
        found, seconds = play(bot, other, share * DEALS, "pegging")
        result, deals = figure(found, "points_spread", "+.3f"), found["games"]
        rows.append(f"| `{bot}` | `{other}` | {deals:,} deals | {result} points | {seconds:.3f} |")
    found, seconds = play(SOLVER, "champion", share * GAMES, "game")
    result, seconds = figure(found, "luck_adjusted_win_rate", ".1%"), seconds / DEALS_A_GAME
    rows.append(
        f"| `{SOLVER}` | `champion` | {found['games']:,} games | {result} won, adjusted for luck "
        f"| {seconds:.3f} |"
    )
    write_tables(PAGE, {"solver": rows}) if share == 1 else print("\n".join(rows))


if __name__ == "__main__":
    main()
