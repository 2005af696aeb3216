"""Measure `solver:champion` and `search:champion`, and write the figures into docs/search.md.

Pegging takes about 9 CPU-minutes, and `--whole-games` about 5. Give a share, such as 0.1, for a
smaller trial that writes nothing.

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
from cribbage_agents.arena import wording
from cribbage_agents.arena.statistics import Z
from cribbage_agents.engine.play import play, self_play
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.deals import seated
from cribbage_agents.util.processes import cores, in_threads
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.state import PLAY, SHOW, Array, Games
from cribbage_env.position import blank
from cribbage_env.rules import Rules

PAGE = Path(__file__).parent.parent / "docs" / "search.md"
BOT = "champion"
PAIRS = {"solver": {BOT: 20_000, "expert": 20_000}, "search": {BOT: 800}}  # Of deals, by opponent.
GAMES = 16
BATCH = 50
SOLVE = ["solve", "--scores", "60,70", "--starter", "8", "--iterations", "10"]


def kept_hands(pairs: int) -> Games:
    """Deals of pegging alone, in which the champion has made both discards."""
    games = blank(Rules(), "pegging", dealer=1).repeat(pairs)
    games["blind_discards"] = False
    start_all(games, SEED, 0)
    with seated(BOT, Rules()) as champion:
        self_play(games, champion, until=PLAY)
    return games


def net_pegging(own: Policy, theirs: Policy, deals: Games) -> Array:
    """By deal: the mean of our net pegging as pone and as dealer, with the same cards laid out."""

    def batch(first: int) -> Array:
        games = deals[first : first + BATCH].repeat(2)
        play(games, np.tile([[0, 1], [1, 0]], (len(games) // 2, 1)), [own, theirs], SHOW)
        pone_leads = games["scores"][:, 0] - games["scores"][:, 1]
        return (pone_leads[::2] - pone_leads[1::2]) / 2

    return np.concatenate(list(in_threads(batch, range(0, len(deals), BATCH), cores())))


def figure(values: Array) -> str:
    return f"{values.mean():+.3f} ± {Z * values.std(ddof=1) / len(values) ** 0.5:.3f}"


def pegging_row(own: Policy, other: str, pairs: int) -> str:
    deals = kept_hands(pairs)
    with seated(other, Rules()) as theirs, seated(BOT, Rules()) as champion:
        began = time.process_time()
        pegged = net_pegging(own, theirs, deals)
        seconds = (time.process_time() - began) / (2 * pairs)
        gain = pegged - net_pegging(champion, theirs, deals)
    result = f"{figure(gain)} points a deal more than `{BOT}` gets"
    return f"| Pegging | `{other}` | {2 * pairs:,} deals | {result} | {seconds:.3f} |"


def games_table(games: int) -> list[str]:
    began = time.process_time()
    results = cribbage_agents.evaluate(f"solver:{BOT}", BOT, games=games, seed=SEED, aivat=True)
    seconds = (time.process_time() - began) / games
    rate = wording.figure(results["bots"][0], wording.AIVAT)
    return [
        "| Against | Games | AIVAT win rate | CPU-seconds a game |",
        "|---|---|---|---|",
        f"| `{BOT}` | {games:,} | {rate} | {seconds:.1f} |",
    ]


def table(kind: str, share: float) -> list[str]:
    bot = f"{kind}:{BOT}"
    rows = ["| Task | Against | Played | Result | CPU-seconds a deal |", "|---|---|---|---|---|"]
    with seated(bot, Rules()) as own:
        for other, pairs in PAIRS[kind].items():
            rows.append(pegging_row(own, other, round(share * pairs)))
    return rows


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
    parser.add_argument("--whole-games", action="store_true")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    given = parser.parse_args()
    if given.against:
        compare_solves(given.against)
        return
    share = given.share
    cribbage_agents.advise("2 5 9", "3 8 4")  # Loads all that is loaded once.
    if given.whole_games:
        tables = {"solver-games": games_table(2 * round(share * GAMES / 2))}
    else:
        tables = {kind: table(kind, share) for kind in PAIRS}
    if share == 1:
        write_tables(PAGE, tables)
    else:
        print(*("\n".join(rows) for rows in tables.values()), sep="\n\n")


if __name__ == "__main__":
    main()
