"""What a reader must know before trusting a comparison."""

from collections.abc import Iterator, Sequence

from cribbage_agents.learn.compare.over_seeds import LEAST_SEEDS
from cribbage_agents.learn.compare.result import AXIS_LABELS, Comparison, amount
from cribbage_agents.learn.compare.runs import StoredRun

_ENOUGH_SEEDS = 10
_LIKE_BUDGETS = 1.25  # The ratio beyond which two are not taken as the same.


def _on_seeds(found: Comparison) -> Iterator[str]:
    counts = {group.name: len(group.seeds) for group in found.groups}
    if too_few := [name for name, count in counts.items() if count < LEAST_SEEDS]:
        yield (
            f"The seeds of {', '.join(too_few)} are too few to tell how runs vary: an interval "
            f"needs {LEAST_SEEDS}."
        )
    if any(LEAST_SEEDS <= count < _ENOUGH_SEEDS for count in counts.values()):
        yield (
            f"With under {_ENOUGH_SEEDS} seeds a plain bootstrap is far too narrow, so the "
            "intervals are stretched, as if runs varied normally. So few seeds can miss a run "
            "that fails now and then."
        )


def _on_fairness(found: Comparison) -> Iterator[str]:
    ends = [group.end.x for group in found.groups]
    if max(ends) > _LIKE_BUDGETS * min(ends):
        yield (
            f"The configs end at unlike budgets, from {amount(min(ends))} to {amount(max(ends))} "
            f"{AXIS_LABELS[found.axis]}. Give --at to compare them at one."
        )
    game = [key for key in found.settings if key in ("task", "ranks") or key.startswith("rules.")]
    if game:
        yield f"The configs are measured on different games: they differ in {', '.join(game)}."


def _on_machines(found: Comparison, groups: Sequence[Sequence[StoredRun]]) -> Iterator[str]:
    runs = [run for group in groups for run in group]
    by_the_clock = found.axis == "seconds" or not all(run.config.steps for run in runs)
    if by_the_clock and len({(run.config.threads, run.config.device) for run in runs}) > 1:
        yield "The runs differ in their threads or device, so a minute buys more in some of them."


def notes(found: Comparison, groups: Sequence[Sequence[StoredRun]]) -> list[str]:
    return [*_on_seeds(found), *_on_fairness(found), *_on_machines(found, groups)]
