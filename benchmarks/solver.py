"""Measure `solver:champion` and `search:champion`, and write the figures into docs/search.md.

It takes about 20 CPU-minutes. Give a share, such as 0.1, for a smaller trial that writes nothing.

`--against CHECKOUT` instead compares the CPU time of a whole `solve` command with that of another
checkout, which needs a `.venv` of its own. That takes about 3 CPU-minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from study import SEED, write_tables

import cribbage_agents
from cribbage_agents.arena.statistics import Z
from cribbage_agents.engine.play import play
from cribbage_agents.lab.deals import seated
from cribbage_agents.util.processes import cores, in_threads
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.state import SHOW, Array
from cribbage_env.position import blank
from cribbage_env.rules import Rules

PAGE = Path(__file__).parent.parent / "docs" / "search.md"
BOT = "champion"
PAIRS = {"solver": {BOT: 2400, "expert": 1100}, "search": {BOT: 1500}}  # Of deals, by opponent.
GAMES = {"solver": 100, "search": 200}
DEALS_A_GAME, BATCH = 9, 10
SOLVE = ["solve", "--scores", "60,70", "--starter", "8", "--iterations", "10"]


def net_pegging(bot: str, other: str, pairs: int) -> Array:
    """By pair of deals: the bot's mean, as pone and as dealer with the same cards on the table."""
    with seated(bot, Rules()) as own, seated(other, Rules()) as theirs:

        def batch(first: int) -> Array:
            start_all(games := blank(Rules(), "pegging", dealer=1).repeat(BATCH), SEED, first)
            games = games.repeat(2)
            play(games, np.tile([[0, 1], [1, 0]], (BATCH, 1)), [own, theirs], SHOW)
            pone_leads = games["scores"][:, 0] - games["scores"][:, 1]
            return (pone_leads[::2] - pone_leads[1::2]) / 2

        return np.concatenate(list(in_threads(batch, range(0, pairs, BATCH), cores())))


def figure(values: Array) -> str:
    return f"{values.mean():+.3f} ± {Z * values.std(ddof=1) / len(values) ** 0.5:.3f}"


def pegging_row(bot: str, other: str, pairs: int) -> str:
    began, pegged = time.process_time(), net_pegging(bot, other, pairs)
    seconds, deals = time.process_time() - began, 2 * len(pegged)
    result = f"{figure(pegged)} points a deal"
    if other != BOT:
        gain = pegged - net_pegging(BOT, other, pairs)
        result += f", which is {figure(gain)} more than `{BOT}` gets"
    return f"| Pegging | `{other}` | {deals:,} deals | {result} | {seconds / deals:.3f} |"


def games_row(bot: str, games: int) -> str:
    began = time.process_time()
    found = cribbage_agents.evaluate(bot, BOT, games=games, seed=SEED)["bots"][0]
    seconds = (time.process_time() - began) / games / DEALS_A_GAME
    low, high = found["luck_adjusted_win_rate_ci95"]
    result = f"{found['luck_adjusted_win_rate']:.1%} won [{low:.1%}, {high:.1%}], adjusted for luck"
    return f"| Whole games | `{BOT}` | {games:,} games | {result} | {seconds:.3f} |"


def table(kind: str, share: float) -> list[str]:
    bot = f"{kind}:{BOT}"
    rows = ["| Task | Against | Played | Result | CPU-seconds a deal |", "|---|---|---|---|---|"]
    rows += [pegging_row(bot, other, round(share * pairs)) for other, pairs in PAIRS[kind].items()]
    return [*rows, games_row(bot, 2 * round(share * GAMES[kind] / 2))]


def command_seconds(program: Path, *arguments: str) -> float:
    before = os.times()
    with tempfile.TemporaryDirectory() as folder:
        command = [str(program), *arguments, "--out", "solution"]
        subprocess.run(command, check=True, capture_output=True, cwd=folder)
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system


def compare_solves(checkout: Path) -> None:
    own = Path(sys.executable).with_name("cribbage-rl")
    other = checkout.absolute() / ".venv" / "bin" / "cribbage-rl"
    seconds = []
    for program in (own, other):
        command_seconds(program, *SOLVE, "--ranks", "4 7 8")  # Compiles what is not yet compiled.
        seconds.append(command_seconds(program, *SOLVE))
        print(f"{program} {' '.join(SOLVE)}: {seconds[-1]:.1f} CPU-seconds", flush=True)
    print(f"This checkout takes {seconds[0] / seconds[1]:.0%} of the other's time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("share", type=float, nargs="?", default=1.0)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    given = parser.parse_args()
    if given.against:
        compare_solves(given.against)
        return
    share = given.share
    cribbage_agents.advise("2 5 9", "3 8 4")  # Loads all that is loaded once.
    tables = {kind: table(kind, share) for kind in PAIRS}
    if share == 1:
        write_tables(PAGE, tables)
    else:
        print(*("\n".join(rows) for rows in tables.values()), sep="\n\n")


if __name__ == "__main__":
    main()
