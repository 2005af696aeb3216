"""What the recipe's parts are worth: short runs with one change each, against `champion-v1`.

Arguments are settings for every run, as in: python benchmarks/recipe.py device=cuda
"""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from cribbage_agents import evaluate
from cribbage_agents.learn.checkpoint import Checkpoint
from cribbage_agents.util.processes import cores

TRAIN = Path(__file__).parent.parent / "train.py"
COMMON = ("steps=12", "learner.endgame_share=0.5", "evaluation.times=0", "evaluation.final_games=0")
GAMES = 30_000
DEALS = 100_000
SEED = 777  # These figures chose the recipe, so they are not on the seed that is reported.
CHANGES = {
    "None": "seed=0",
    "No lookahead": "learner.lookahead=false",
    "No lookahead and no heads": "learner.network=mlp",
    "AdamW in place of SOAP": "learner.optimiser=adamw",
    "A teacher": "learner.teacher=champion-v1",
}


def train(folder: Path, setting: str) -> Path:
    threads = f"threads={max(cores() // len(CHANGES), 1)}"
    flags = [f"--set={each}" for each in (*COMMON, threads, *sys.argv[1:], *setting.split())]
    subprocess.run([sys.executable, TRAIN, "--out", folder, *flags], check=True)
    return folder


def figure(results: dict[str, Any], name: str, style: str) -> str:
    bot = results["bots"][0]
    low, high = bot[f"{name}_ci95"]
    return f"{bot[name]:{style}} [{low:{style}}, {high:{style}}]"


def measure(run: Path) -> str:
    v1, threads = "champion-v1", max(cores() // len(CHANGES), 1)
    pegging = evaluate(
        run, v1, games=DEALS, seed=SEED, task="pegging", discarder=v1, threads=threads
    )
    games = evaluate(run, v1, games=GAMES, seed=SEED, threads=threads)
    points = figure(pegging, "points_spread", "+.3f")
    wins = figure(games, "luck_adjusted_win_rate", ".2%")
    return f"{points} | {wins} | {Checkpoint.load(run).seconds:.0f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores()) as pool:
        folders = [Path(scratch, str(i)) for i in range(len(CHANGES))]
        figures = pool.map(measure, pool.map(train, folders, CHANGES.values()))
        print("| Change | Setting | Pegging, points a deal | Luck-adjusted win rate | Training |")
        print("|---|---|---|---|---|")
        for (label, setting), found in zip(CHANGES.items(), figures, strict=True):
            print(f"| {label} | `{setting}` | {found} |", flush=True)


if __name__ == "__main__":
    main()
