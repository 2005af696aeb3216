"""The runs to compare: their curves, and which of them share a config."""

import dataclasses
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cribbage_agents.learn import checkpoint, config_file, metrics
from cribbage_agents.learn.compare.metrics_file import MetricsFile
from cribbage_agents.learn.config import Config
from cribbage_agents.util import tensor_files
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.state import Array

CONFIG_FILE = "config.toml"
_NO_PART_OF_LEARNING = (
    "format",
    "seed",
    "threads",
    "device",
    "checkpoint_seconds",
    "snapshot_every",
    "evaluation",
)
_SEED_IN_A_NAME = re.compile(r"[-_ ./\\=]+(seed[-_=]?|s)?\d*$", re.IGNORECASE)
_ROUNDING = 0.999  # A spreadsheet may have rounded the last row's seconds down.


class Curve(NamedTuple):
    """The rows in which one run measured the metric."""

    steps: Array
    seconds: Array
    x: Array
    values: Array
    below: Array  # The margins of each value's own 95% interval, or 0 where it has none.
    above: Array


@dataclasses.dataclass(frozen=True)
class StoredRun:
    folder: Path
    config: Config
    settings: dict[str, Any]  # All but the seed that bears on what it learns, by key.
    metrics: MetricsFile

    @classmethod
    def load(cls, folder: Path) -> "StoredRun":
        header = tensor_files.peek(folder / checkpoint.FILE_NAME)
        if not (folder / metrics.FILE_NAME).exists():
            raise CribbageError(
                f"{folder} has no {metrics.FILE_NAME}. Release 0.1.0 wrote none; if the run is "
                "newer, train --resume writes it again"
            )
        stored = header.get("metrics")
        if isinstance(stored, dict) and stored.get("format") != metrics.FORMAT:
            raise CribbageError(f"{folder} has metrics of a later format; upgrade cribbage-rl")
        text = files.read_text(folder / CONFIG_FILE, config_file.MAX_CHARACTERS)
        config = config_file.parse(text, folder / CONFIG_FILE)
        table = MetricsFile.read(folder / metrics.FILE_NAME)
        return cls(folder, config, _settings(config, header), table)

    def curve(self, metric: str, axis: str) -> Curve:
        values = self.metrics.column(metric)
        measured = ~np.isnan(values)
        if not measured.any():
            raise CribbageError(f"{self.folder} has not measured {quoted(metric)} yet")
        x = self.metrics.column(axis)[measured]
        if np.isnan(x).any():
            raise CribbageError(
                f"{self.folder} has empty cells under {axis}; choose another --axis. A run that "
                "release 0.1.0 began has only step and seconds"
            )
        if (np.diff(x) < 0).any():
            raise CribbageError(f"{self.metrics.path}: {axis} falls from one step to a later one")
        low, high = self._interval(metric, values)
        return Curve(
            steps=self.metrics.column("step")[measured],
            seconds=self.metrics.column("seconds")[measured],
            x=x,
            values=values[measured],
            below=(values - low)[measured],
            above=(high - values)[measured],
        )

    def _interval(self, metric: str, values: Array) -> list[Array]:
        """The ends of each value's own. Only a match has one."""
        figure, _, opponent = metric.partition("/")
        # A user's learner may log a win rate of its own, which has no games.
        is_its_own = self.config.outside_learner and not self.metrics.has(f"games/{opponent}")
        if figure.lower() not in metrics.MATCH_FIGURES or is_its_own:
            return [values, values]
        ends = [self.metrics.column(f"{figure}_{end}/{opponent}") for end in ("low", "high")]
        if (np.isnan(ends) & ~np.isnan(values)).any():
            raise CribbageError(f"{self.metrics.path}: a row has {metric} without its interval")
        return ends

    def has_spent_its_budget(self, curve: Curve) -> bool:
        if self.config.steps:
            return bool(curve.steps[-1] >= self.config.steps)
        return bool(curve.seconds[-1] >= self.config.minutes * 60 * _ROUNDING)


def _settings(config: Config, header: dict[str, Any]) -> dict[str, Any]:
    """`header` is the checkpoint's, and is empty if the folder has none."""
    table = config.model_dump(mode="json", exclude=set(_NO_PART_OF_LEARNING))
    table["opponent"] = config.opponents
    table["learner"] = {"name": config.learner_name} | table["learner"]
    del table["minutes" if config.steps else "steps"]
    settings: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            settings |= {f"{key}.{inner}": own for inner, own in value.items()}
        else:
            settings[key] = value
    # A config says neither how many processes learned, nor what was in the files that it names.
    settings["torchrun ranks"] = header.get("ranks", 1)
    digests = header.get("digests")
    if isinstance(digests, dict):
        for key, digest in digests.items():
            settings[f"digest of learner.{key}"] = str(digest)[:12]
    return settings


def grouped(runs: Sequence[StoredRun]) -> list[list[StoredRun]]:
    """By config, in the order in which each first comes. A group is in the order of its seeds."""
    groups: dict[str, dict[int, StoredRun]] = {}
    for run in runs:
        by_seed = groups.setdefault(json.dumps(run.settings, sort_keys=True), {})
        first = by_seed.setdefault(run.config.seed, run)
        if first is not run:
            raise CribbageError(
                f"{first.folder} and {run.folder} have the same config and the same seed, so they "
                "are not independent; leave one out, or train it with another --seed"
            )
    return [[by_seed[seed] for seed in sorted(by_seed)] for by_seed in groups.values()]


def group_names(groups: Sequence[Sequence[StoredRun]]) -> list[str]:
    """What each group's folders have in common, where that tells the groups apart."""
    paths = {run.folder: run.folder.resolve() for group in groups for run in group}
    home = os.path.commonpath([path.parent for path in paths.values()])
    names = []
    for group in groups:
        own = [paths[run.folder].relative_to(home).as_posix() for run in group]
        shared = os.path.commonprefix(own)  # noqa: RUF071  Letter by letter is what is meant.
        names.append(_SEED_IN_A_NAME.sub("", shared) if len(own) > 1 else shared)
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"config {number}" for number in range(1, len(groups) + 1)]


def differing_settings(settings: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """Each config's value, or None where it lacks the key.

    A key that only one of the learners has is left out, unless that learner's configs differ in it.
    """
    differing = {}
    for key in dict.fromkeys(key for own in settings for key in own):
        learners = {own["learner.name"] for own in settings if key in own}
        concerned = [
            own.get(key)
            for own in settings
            if own["learner.name"] in learners or not key.startswith("learner.")
        ]
        if any(value != concerned[0] for value in concerned):
            differing[key] = [own.get(key) for own in settings]
    return differing
