"""Draw the win rates of runs, one after another: python benchmarks/curve.py RUN... PICTURE.svg"""

import sys
from collections import defaultdict

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def main(runs: list[str], picture: str) -> None:
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    points: dict[str, list[tuple[int, float]]] = defaultdict(list)  # By opponent.
    first_step = 0
    for run in runs:
        curves = EventAccumulator(run).Reload()
        axes.axvline(first_step, color="grey", linestyle=":")
        for tag in curves.Tags()["scalars"]:
            if tag.startswith("win_rate/"):
                found = [(first_step + point.step, point.value) for point in curves.Scalars(tag)]
                points[tag.removeprefix("win_rate/")] += found
        first_step += curves.Scalars("speed/deals_per_second")[-1].step
    for opponent, curve in sorted(points.items()):
        axes.plot(*zip(*curve, strict=True), "o-", label=f"against {opponent}")
    axes.set(xlabel="step", ylabel="win rate", xlim=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper right", ncols=len(points))
    figure.savefig(picture)


if __name__ == "__main__":
    main(sys.argv[1:-1], sys.argv[-1])
