"""What parts of the recipe are worth: short runs with one change, against one with none."""

import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cribbage_agents import evaluate
from cribbage_agents.util.processes import cores

TRAIN = Path(__file__).parent.parent / "train.py"
COMMON = ("steps=30", "threads=1", "evaluation.times=0", "evaluation.final_games=0")
GAMES = 100_000
SEED = 2026
CHANGES = {
    "Only another training seed": "seed=1",
    "Points instead of the board table": "reward=points",
    "Two discards tried instead of five": "learner.discards_tried=2",
    "No exploration in the play": "learner.explore=0",
    "A third of the steps": "steps=10",
}


def train(folder: Path, setting: str) -> Path:
    flags = [f"--set={each}" for each in (*COMMON, setting)]
    subprocess.run(
        [sys.executable, TRAIN, "--out", folder, *flags], check=True, capture_output=True
    )
    return folder


def main() -> None:
    settings = ["seed=0", *CHANGES.values()]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores()) as pool:
        folders = [Path(scratch, str(i)) for i in range(len(settings))]
        unchanged, *changed = pool.map(train, folders, settings)
        print("| Change | Setting | Luck-adjusted win rate |\n|---|---|---|")
        for (label, setting), run in zip(CHANGES.items(), changed, strict=True):
            bot = evaluate(run, unchanged, games=GAMES, seed=SEED)["bots"][0]
            rate, (low, high) = bot["luck_adjusted_win_rate"], bot["luck_adjusted_win_rate_ci95"]
            print(f"| {label} | `{setting}` | {rate:.2%} [{low:.2%}, {high:.2%}] |", flush=True)


if __name__ == "__main__":
    main()
