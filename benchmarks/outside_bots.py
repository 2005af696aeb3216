"""Games a CPU-second for trivial outside bots, in this checkout and in another.

    git worktree add ../released 1c3fe67
    python benchmarks/outside_bots.py ../released

Each bot picks the first legal move, and plays `greedy` on one thread. The time is that of the whole
command and of the bot's process, less that of a two-game match, which is nearly all start-up.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parents[1]
SEED = 2026
SHARED_GAMES = 600  # Both checkouts play these, and must agree on the results.
GAMES_HERE = 6000  # Enough to outweigh the noise of starting.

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


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def match(checkout: Path, bot: str, games: int) -> tuple[float, dict[str, Any]]:
    """Its CPU time, and the bot's figures."""
    paths = os.pathsep.join([str(checkout), str(checkout / "agents")])
    command = [sys.executable, str(checkout / "evaluate.py"), bot, "greedy", "--games", str(games)]
    command += ["--seed", str(SEED), "--threads", "1", "--no-luck", "--json"]
    began = children_seconds()
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths})
    return children_seconds() - began, json.loads(output)["bots"][0]


def compare(other: Path, label: str, bot: str) -> None:
    start = {path: min(match(path, bot, 2)[0] for _ in range(2)) for path in (other, HERE)}
    seconds, theirs = match(other, bot, SHARED_GAMES)
    ours = match(HERE, bot, SHARED_GAMES)[1]
    same = all(ours[key] == theirs[key] for key in ("win_rate", "points_spread", "pone_pegging"))
    before = SHARED_GAMES / (seconds - start[other])
    now = GAMES_HERE / (match(HERE, bot, GAMES_HERE)[0] - start[HERE])
    print(f"| {label} | {before:,.0f} | {now:,.0f} | {now / before:.1f}x | {same} |", flush=True)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    other = Path(sys.argv[1]).resolve()
    print(f"| Bot | {other.name} | This checkout | Ratio | Same results |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        program, module = Path(folder, "program.py"), Path(folder, "first.py")
        program.write_text(PROGRAM)
        module.write_text(CLASS)
        compare(other, "`cmd:`", "cmd:" + shlex.join([sys.executable, str(program)]))
        compare(other, "`View`", f"{module}:First")


if __name__ == "__main__":
    main()
