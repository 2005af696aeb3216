"""Games a CPU-second for trivial outside bots, as a ratio to `expert` in the same run.

Each bot picks the first legal move, and plays `greedy` on one thread. The time is that of the arena
and of the bot's process, less that of a two-game match, which is nearly all start-up.
"""

import os
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

import cribbage_agents as ca

SEED = 2026
GAMES = 6000  # Enough to outweigh the noise of starting.
ROUNDS = 3

PROGRAM = """
import json, sys
for line in sys.stdin:
    print(json.dumps({"cards": json.loads(line)["legal"][0]}), flush=True)
"""
CLASS = """
class First:
    def play(self, view):
        return view.legal[0]
    discard = play
"""


def cpu_seconds() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def match_seconds(bot: str, games: int) -> float:
    began = cpu_seconds()
    ca.evaluate(bot, "greedy", games=games, seed=SEED, threads=1, luck=False)
    return cpu_seconds() - began


def games_a_second(bot: str) -> float:
    start_up = min(match_seconds(bot, 2) for _ in range(2))
    return GAMES / (match_seconds(bot, GAMES) - start_up)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "first.py")
        module.write_text(CLASS)
        bots = {
            "`expert`": "expert",
            "`cmd:`": "cmd:" + shlex.join([sys.executable, "-c", PROGRAM]),
            "`View`": f"{module}:First",
        }
        rounds = [[games_a_second(bot) for bot in bots.values()] for _ in range(ROUNDS)]
    speeds = [statistics.median(own) for own in zip(*rounds, strict=True)]
    print("| Bot | Games a CPU-second | Ratio to `expert` |\n|---|---|---|")
    for label, speed in zip(bots, speeds, strict=True):
        print(f"| {label} | {speed:,.0f} | {speed / speeds[0]:.3f} |")


if __name__ == "__main__":
    main()
