"""Deals that the trainer learns from in a second, with `champion-v1`'s config and on every core.

The peer is the first release, from a checkout of its own:

    git worktree add ../first 1c3fe67
    python benchmarks/training.py ../first
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from speed import compare
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

SETTINGS = ("steps=6", "evaluation.times=0", "evaluation.final_games=0")


def deals_a_second(checkout: Path, config: str) -> float:
    """The median step, which leaves out compiling."""
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        flags = [f"--config={config}", f"--out={run}", *(f"--set={each}" for each in SETTINGS)]
        subprocess.run(
            [sys.executable, "train.py", *flags],
            cwd=checkout,
            env=os.environ | {"PYTHONPATH": os.pathsep.join([".", "agents"])},
            check=True,
            capture_output=True,
        )
        steps = EventAccumulator(str(run)).Reload().Scalars("speed/deals_per_second")
        return median(step.value for step in steps)


if __name__ == "__main__":
    first = partial(deals_a_second, Path(sys.argv[1]), "configs/champion.toml")
    latest = partial(deals_a_second, Path(__file__).parent.parent, "configs/champion-v1.toml")
    compare("Training, with the first release as the peer", "deals", first, latest)
