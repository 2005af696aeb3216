"""Draw a run's win rates from its TensorBoard file: python benchmarks/curve.py RUN PICTURE.svg"""

import sys

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def main(run: str, picture: str) -> None:
    curves = EventAccumulator(run).Reload()
    tags = sorted(tag for tag in curves.Tags()["scalars"] if tag.startswith("win_rate/"))
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    for tag in tags:
        steps, rates = zip(*((p.step, p.value) for p in curves.Scalars(tag)), strict=True)
        axes.plot(steps, rates, "o-", label=f"against {tag.removeprefix('win_rate/')}")
    axes.set(xlabel="step", ylabel="win rate", xlim=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper right", ncols=len(tags))
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
