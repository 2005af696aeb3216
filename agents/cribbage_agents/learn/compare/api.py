"""`compare`: the curves of runs, by config and over seeds."""

import dataclasses
import itertools
import math
import numbers
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cribbage_agents.arena.statistics import Estimate
from cribbage_agents.learn import metrics
from cribbage_agents.learn.compare import plot
from cribbage_agents.learn.compare.notes import notes
from cribbage_agents.learn.compare.over_seeds import difference, over_seeds
from cribbage_agents.learn.compare.result import (
    AXIS_LABELS,
    Comparison,
    Difference,
    Group,
    Point,
    amount,
    is_a_rate,
)
from cribbage_agents.learn.compare.runs import (
    CONFIG_FILE,
    Curve,
    StoredRun,
    differing_settings,
    group_names,
    grouped,
)
from cribbage_agents.util import outputs
from cribbage_env.errors import CribbageError, as_path, choose, quoted
from cribbage_env.files import explained
from cribbage_env.kernel.state import Array

_MOST_POINTS = 100  # On a curve.
_USUAL_METRICS = ("exploitability", "win_rate/expert")


def _load_runs(paths: Sequence[Path]) -> tuple[list[StoredRun], list[str]]:
    """The runs, each once, and a note of what else was named, as a pattern like runs/* may."""
    folders: dict[Path, Path] = {}
    others = []
    for path in paths:
        with explained("read", path):
            path.stat()
            folder = path.parent if path.name == metrics.FILE_NAME else path
            if (folder / CONFIG_FILE).is_file():
                folders.setdefault(folder.resolve(), folder)
            else:
                others.append(str(path))
    if not folders:
        named = f", and there is none in {', '.join(others)}" if others else ""
        raise CribbageError(f"name the folders of runs, each with its {CONFIG_FILE}{named}")
    left_out = [f"Left out, for want of a run's {CONFIG_FILE}: {', '.join(others)}."]
    return [StoredRun.load(folder) for folder in folders.values()], left_out if others else []


def _usual_metric(runs: Sequence[StoredRun]) -> str:
    win_rates = [f"win_rate/{opponent}" for opponent in runs[0].config.evaluation.opponents]
    others = filter(is_a_rate, runs[0].metrics.names)
    for metric in (*_USUAL_METRICS, *reversed(win_rates), *others):
        if all(run.metrics.has(metric) for run in runs):
            return metric
    raise CribbageError(
        f"these runs share no exploitability and no win rate; give --metric a column of their "
        f"{metrics.FILE_NAME}"
    )


def _possible(metric: str) -> tuple[float, float]:
    if is_a_rate(metric):
        return 0.0, 1.0
    return 0.0 if metric.lower() == "exploitability" else -math.inf, math.inf


def _point(metric: str, x: float, by_run: Sequence[Sequence[float]]) -> Point:
    """`by_run` has each run's value, and its margins below and above."""
    values, below, above = np.array(by_run).T
    found = over_seeds(values, below, above)
    least, most = _possible(metric)
    interval = (max(found.low, least), min(found.high, most))
    return Point(x, found.value, interval if math.isfinite(found.low) else None, values.tolist())


def _point_at(metric: str, curves: Sequence[Curve], x: float) -> Point:
    """Between two of its measurements, a run's curve is a straight line."""
    by_run = [
        [float(np.interp(x, curve.x, part)) for part in (curve.values, curve.below, curve.above)]
        for curve in curves
    ]
    return _point(metric, x, by_run)


def _point_of_row(metric: str, curves: Sequence[Curve], row: int) -> Point:
    by_run = [[curve.values[row], curve.below[row], curve.above[row]] for curve in curves]
    return _point(metric, float(np.mean([curve.x[row] for curve in curves])), by_run)


def _shared_places(curves: Sequence[Curve]) -> Array:
    """Places on the axis that every curve reaches."""
    first = max(curve.x[0] for curve in curves)
    last = min(curve.x[-1] for curve in curves)
    places = np.unique(np.concatenate([curve.x for curve in curves]))
    places = places[(first <= places) & (places <= last)]
    return places if len(places) <= _MOST_POINTS else np.linspace(first, last, _MOST_POINTS)


def _group(
    name: str, runs: Sequence[StoredRun], metric: str, axis: str, at: float | None
) -> tuple[Group, list[str]]:
    """With any notes on it."""
    curves = [run.curve(metric, axis) for run in runs]
    unfinished = []
    for run, curve in zip(runs, curves, strict=True):
        if at is not None and not curve.x[0] <= at <= curve.x[-1]:
            raise CribbageError(
                f"{run.folder} measured {metric} from {curve.x[0]:.10g} to {curve.x[-1]:.10g} "
                f"{AXIS_LABELS[axis]}, and not at {at:.10g}"
            )
        if at is None and not run.has_spent_its_budget(curve):
            unfinished.append(str(run.folder))
    shared = [_point_at(metric, curves, x) for x in _shared_places(curves).tolist()]
    own_notes = []
    if at is not None:
        end = _point_at(metric, curves, at)
    elif not unfinished:  # A budget by the clock ends each run at another place.
        end = _point_of_row(metric, curves, -1)
    elif shared:
        end = shared[-1]
        own_notes.append(
            f"Not finished: {', '.join(unfinished)}. So {name} is taken at {amount(end.x)} "
            f"{AXIS_LABELS[axis]}, which all its runs have reached."
        )
    else:
        raise CribbageError(f"{unfinished[0]} is not yet far enough to compare with the others")
    from_the_start = all(curve.steps[0] == 0 for curve in curves)
    group = Group(
        name=name,
        runs=[str(run.folder) for run in runs],
        seeds=[run.config.seed for run in runs],
        start=_point_of_row(metric, curves, 0) if from_the_start else None,
        end=end,
        curve=shared,
    )
    return group, own_notes


def _difference(first: Group, second: Group) -> Difference:
    one, other = first.end, second.end
    if one.iqm_ci95 is None or other.iqm_ci95 is None:
        return Difference(first.name, second.name, one.iqm - other.iqm, None, settled=False)
    found = difference(Estimate(one.iqm, *one.iqm_ci95), Estimate(other.iqm, *other.iqm_ci95))
    settled = found.low > 0 or found.high < 0
    return Difference(first.name, second.name, found.value, (found.low, found.high), settled)


def _check_options(metric: object, at: object) -> None:
    if not isinstance(metric, str | None):
        raise CribbageError(f"metric must be the name of a column, not {quoted(metric)}")
    if isinstance(at, bool) or not isinstance(at, numbers.Real | None):
        raise CribbageError(f"at must be a number, not {quoted(at)}")


def compare(
    *runs: str | os.PathLike[str],
    metric: str | None = None,
    axis: str = "decisions",
    at: float | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Comparison:
    """Do what `cribbage-rl compare` does. The plot is drawn only if `out` names a new file."""
    axis = metrics.AXES[choose("axis", axis, metrics.AXES)]
    _check_options(metric, at)
    at = None if at is None else float(at)
    loaded, first_notes = _load_runs([as_path(run) for run in runs])
    metric = metric or _usual_metric(loaded)
    by_config = grouped(loaded)
    groups = []
    for name, own in zip(group_names(by_config), by_config, strict=True):
        group, own_notes = _group(name, own, metric, axis, at)
        groups.append(group)
        first_notes += own_notes
    found = Comparison(
        metric=metric,
        axis=axis,
        at=at,
        groups=groups,
        differences=[_difference(*pair) for pair in itertools.combinations(groups, 2)],
        settings=differing_settings([own[0].settings for own in by_config]),
        notes=[],
    )
    found = dataclasses.replace(found, notes=first_notes + notes(found, by_config))
    if out is not None:
        with outputs.claim(as_path(out)) as path:
            plot.write(found, path)
    return found
