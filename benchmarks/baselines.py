"""Train the baselines that a new learner should be set against, and write docs/baselines.md.

python benchmarks/baselines.py [--runs FOLDER] [--docs FOLDER]

Run it again to carry on: finished runs are reused, and one that was stopped is resumed. The budgets
are by the clock, so give it an idle machine.
"""

import argparse
import dataclasses
import platform
import shlex
import sys
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cribbage_agents as ca
from cribbage_agents.learn import config_file
from cribbage_agents.learn.compare import plot
from cribbage_agents.learn.compare.result import AXIS_LABELS, amount
from cribbage_agents.util.processes import cores
from cribbage_env import files
from cribbage_env.errors import CribbageError

ROOT = Path(__file__).parent.parent
FIRST_SEED = 2026
DECK = "A 5 6 K"
AXES = ("deals", "decisions", "cpu_seconds")
PLOTTED_AXES = ("decisions", "cpu_seconds")
PRESETS = {
    "zero": "The rollout learner for points, from the environment's observation alone",
    "ppo": "Model-free PPO for points, from the same observation. Its critic sees every card.",
    "default": "The rollout learner for wins, with engineered features, priors and a lookahead",
}
Settings = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Benchmark:
    name: str
    title: str
    method: str
    metric: str
    settings: Settings
    by_preset: dict[str, Settings] = dataclasses.field(default_factory=dict)


def whole_games(options: argparse.Namespace) -> Benchmark:
    return Benchmark(
        name="games",
        title="Whole games",
        method=(
            f"Each run has {options.minutes:g} minutes on {options.threads} threads. The figure is "
            f"the win rate against `expert`, over {options.games:,} games for each run, before "
            "training and after it. The points between have a tenth as many games, which come out "
            "of the run's minutes."
        ),
        metric="win_rate/expert",
        settings={
            "task": "game",
            "minutes": options.minutes,
            "steps": 0,
            "threads": options.threads,
            "evaluation.opponents": ["expert"],
            "evaluation.games": max(options.games // 10, 1),
            "evaluation.final_games": options.games,
        },
    )


def rank_game(options: argparse.Namespace) -> Benchmark:
    return Benchmark(
        name="ranks",
        title="The rank game",
        method=(
            f"Each run has {options.rank_seconds:g} seconds on one thread, in "
            f"[the rank game](rank-game-training.md) with the ranks {DECK}. The figure is the "
            "exact exploitability in points a deal, so lower is better. No preset is tuned for "
            "this game, and `default` has the encoding `ranks` and the network `mlp` here, since "
            "its own read cards that this game leaves out. The preset `ranks-small` is the one "
            "that is made to approach an equilibrium."
        ),
        metric="exploitability",
        settings={
            "task": "ranks",
            "ranks": DECK,
            "reward": "points",
            "minutes": options.rank_seconds / 60,
            "steps": 0,
            "threads": 1,
            "evaluation.opponents": [],
            "evaluation.exploit_times": 8,
        },
        by_preset={
            "default": {"learner.encoding": "ranks", "learner.network": "mlp"},
        },
    )


def is_finished(run: Path, preset: str, settings: Settings) -> bool:
    """A folder that holds any other run is refused, so that no figure is of a stale config."""
    if (run / "config.toml").exists():
        wanted = config_file.load(config_file.locate(preset), list(settings.items()))
        if config_file.load(run / "config.toml").to_toml() != wanted.to_toml():
            raise CribbageError(f"{run} has another config; move it away, or give other --runs")
    return (run / "evaluation.json").exists()


def compile_first(preset: str, settings: Settings) -> None:
    """One step that is thrown away, so that no run spends its budget on compiling."""
    brief = {"steps": 1, "evaluation.games": 2, "evaluation.final_games": 0}
    with tempfile.TemporaryDirectory() as folder:
        ca.train(preset, out=folder, set=settings | brief)


def trained(benchmark: Benchmark, preset: str, seeds: Sequence[int], folder: Path) -> list[Path]:
    settings = benchmark.settings | benchmark.by_preset.get(preset, {})
    runs = {folder / benchmark.name / f"{preset}-{seed}": {"seed": seed} for seed in seeds}
    waiting = [run for run, own in runs.items() if not is_finished(run, preset, settings | own)]
    if waiting:
        compile_first(preset, settings)
    for run in waiting:
        print(f"Training {run}", flush=True)
        ca.train(preset, out=run, set=settings | runs[run], resume=True)
    return list(runs)


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def results_table(by_axis: dict[str, ca.Comparison]) -> str:
    found = by_axis["cpu_seconds"]
    rows = []
    for place, group in enumerate(found.groups):
        assert group.start is not None
        figures = [found.figure(point.iqm, point.iqm_ci95) for point in (group.start, group.end)]
        by_seed = ", ".join(found.figure(value, None) for value in group.end.values)
        costs = [amount(by_axis[axis].groups[place].end.x) for axis in AXES]
        rows.append([f"`{group.name}`", *figures, by_seed, *costs])
    header = ["Preset", "Untrained", "Trained", "By seed", "Deals", "Decisions", "CPU-seconds"]
    return table(header, rows)


def section(benchmark: Benchmark, runs: Sequence[Path], docs: Path) -> list[str]:
    by_axis = {axis: ca.compare(*runs, metric=benchmark.metric, axis=axis) for axis in AXES}
    parts = [
        f"## {benchmark.title}",
        paragraph(benchmark.method),
        results_table(by_axis),
        table(["Presets", "Difference", "Verdict"], by_axis["cpu_seconds"].difference_rows()),
    ]
    for axis in PLOTTED_AXES:
        picture = f"baselines-{benchmark.name}-{axis.replace('_', '-')}.svg"
        plot.write(by_axis[axis], docs / picture)
        parts.append(f"![{benchmark.title}: each preset's curve by {AXIS_LABELS[axis]}]({picture})")
    return parts


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    for line in listing.read_text().splitlines() if listing.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def introduction(flags: Sequence[str], seeds: Sequence[int]) -> list[str]:
    return [
        "# Baselines",
        paragraph(
            "To judge a new learner, train it at one of the budgets below, and give its runs to "
            "[`compare`](compare.md) with ours. This command trains ours, keeps them in "
            "runs/baselines/, and writes this page. If it is stopped, run it again to carry on."
        ),
        f"```sh\n{shlex.join(['python', 'benchmarks/baselines.py', *flags])}\n```",
        table(["Preset", "Learner"], [[f"`{name}`", what] for name, what in PRESETS.items()]),
        paragraph(
            f"Each figure is the interquartile mean over the seeds {', '.join(map(str, seeds))}, "
            "with [its 95% interval](compare.md#the-statistics). "
            "[Deals, decisions and CPU-seconds](training.md#metrics) are the mean of a run. The "
            f"machine had {cores()} cores: {processor()}."
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=Path, default=ROOT / "runs/baselines")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=3.0, help="for a run on whole games")
    parser.add_argument("--threads", type=int, default=2, help="for a run on whole games")
    parser.add_argument("--games", type=int, default=20_000, help="before and after such a run")
    parser.add_argument("--rank-seconds", type=float, default=20.0, help="for a rank game's run")
    options = parser.parse_args()

    flags = []  # Those that change the figures, for the page to state.
    for name, value in vars(options).items():
        if name not in ("runs", "docs") and value != parser.get_default(name):
            flags += [f"--{name.replace('_', '-')}", str(value)]
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)
    benchmarks = [whole_games(options), rank_game(options)]
    runs: dict[str, list[Path]] = {benchmark.name: [] for benchmark in benchmarks}
    for benchmark in reversed(benchmarks):  # The quick one first, so that a fault shows early.
        for preset in PRESETS:
            runs[benchmark.name] += trained(benchmark, preset, seeds, options.runs)

    options.docs.mkdir(parents=True, exist_ok=True)
    parts = introduction(flags, seeds)
    for benchmark in benchmarks:
        parts += section(benchmark, runs[benchmark.name], options.docs)
    files.write(options.docs / "baselines.md", "\n\n".join(parts) + "\n")
    print(f"Wrote {options.docs / 'baselines.md'}")


if __name__ == "__main__":
    try:
        main()
    except CribbageError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to carry on.")
