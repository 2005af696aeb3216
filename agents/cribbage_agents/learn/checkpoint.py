"""A run's checkpoint: its config, how far it has got, and each rank's state."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cribbage_agents.agent.migrations import upgrade_tables
from cribbage_agents.learn import config_file, migrations
from cribbage_agents.learn.config import FORMAT, Config
from cribbage_agents.learn.metrics import COSTS, MetricsTable
from cribbage_agents.util import plugins, tensor_files
from cribbage_env.errors import CribbageError, whole_number
from cribbage_env.kernel.state import Array

FILE_NAME = "checkpoint.safetensors"
KIND = "checkpoint"
_FREE_TO_CHANGE = {
    "minutes",
    "steps",
    "threads",
    "device",
    "evaluation",
    "checkpoint_seconds",
    "snapshot_every",
}


def _identity(config: Config) -> dict[str, Any]:
    """What makes it the same run, by key."""
    identity = {key: value for key, value in config if key not in _FREE_TO_CHANGE}
    identity["opponent"] = config.opponents
    del identity["learner"]
    learner = {"name": config.learner_name} | config.learner.model_dump()
    for key, name in config.outside_classes.items():
        learner[key] = plugins.parse(name)[1:]  # A user's class may have moved to another file.
    return identity | {f"learner.{key}": value for key, value in learner.items()}


@dataclasses.dataclass(frozen=True)
class Origin:
    """How a run began. Every checkpoint hands it on."""

    opponents: Sequence[str | None]  # The fingerprints of the bots that it learns against.
    champions: Mapping[str, str]  # The numbered one that `champion` means, by the config's keys.
    digests: Mapping[str, str]  # Of its teacher and the user's classes, by their keys.
    weights: dict[str, Array]  # The agent's tensors at step 0. Release 0.1.0 kept none.
    exploitability: float | None = None  # At step 0, if it was found.
    config_format: int = FORMAT


@dataclasses.dataclass
class History:
    """What a run has measured so far."""

    table: MetricsTable = dataclasses.field(default_factory=MetricsTable)
    costs: dict[str, float] = dataclasses.field(default_factory=lambda: dict.fromkeys(COSTS, 0.0))
    due: list[str] = dataclasses.field(default_factory=list)  # Evaluations that this step lacks.


def _unpack_history(header: dict[str, Any], tensors: dict[str, Array]) -> History:
    step = header["step"]
    if "metrics" in header:
        table = MetricsTable.unpack(header["metrics"], tensors["metrics"])
        if table.lines and table.first_step + len(table.lines) != step + 1:
            raise ValueError("its metrics are not those of its steps")
        stored = header["costs"]
        costs = {name: math.nan if stored[name] is None else float(stored[name]) for name in COSTS}
        return History(table, costs, list(header["due"]))
    if step == 0:
        return History()
    # Release 0.1.0 counted nothing but the steps and the seconds.
    table = MetricsTable(first_step=step)
    table.record(step, {"seconds": float(header["seconds"])})
    return History(table, dict.fromkeys(COSTS, math.nan))


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    config: Config
    step: int
    seconds: float
    states: list[dict[str, Array]]
    origin: Origin
    history: History

    def pack(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """As a header and tensors."""
        metrics_header, metrics = self.history.table.pack()
        costs = self.history.costs
        header = {
            "config": self.config.to_toml(),
            "step": self.step,
            "seconds": self.seconds,
            "ranks": len(self.states),
            "opponents": self.origin.opponents,
            "champions": self.origin.champions,
            "digests": self.origin.digests,
            "initial_exploitability": self.origin.exploitability,
            "first_format": self.origin.config_format,
            "metrics": metrics_header,
            "costs": {name: None if math.isnan(cost) else cost for name, cost in costs.items()},
            "due": self.history.due,
        }
        tensors = {"metrics": metrics} | tensor_files.prefixed("initial", self.origin.weights)
        for rank, state in enumerate(self.states):
            tensors |= tensor_files.prefixed(f"rank{rank}", state)
        return header, tensors

    @classmethod
    def unpack(cls, header: dict[str, Any], tensors: dict[str, Array]) -> "Checkpoint":
        config = config_file.parse(header["config"], FILE_NAME)
        exploitability = header["initial_exploitability"]
        champions = header.get("champions") or migrations.champions_meant(
            config, header["opponents"]
        )
        origin = Origin(
            opponents=list(header["opponents"]),
            champions={key: champions[key] for key in ("opponent", "evaluation.opponents")},
            digests=dict(header["digests"]),
            weights=tensor_files.under("initial", tensors),
            exploitability=None if exploitability is None else float(exploitability),
            config_format=whole_number("first_format", header["first_format"], 1, FORMAT),
        )
        if len(origin.opponents) != len(config.opponents):
            raise ValueError("its opponents are not those of its config")
        ranks = whole_number("ranks", header["ranks"], 1, 2**16)
        return cls(
            config=config,
            step=whole_number("step", header["step"], 0, 2**63),
            seconds=float(header["seconds"]),
            states=[tensor_files.under(f"rank{rank}", tensors) for rank in range(ranks)],
            origin=origin,
            history=_unpack_history(header, tensors),
        )

    def save(self, folder: Path) -> None:
        tensor_files.save(folder / FILE_NAME, KIND, *self.pack())

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        path = folder / FILE_NAME
        header, tensors = tensor_files.load(path, KIND)
        upgrade_tables(header, tensors)
        try:
            migrations.upgrade_checkpoint(header, tensors)
            return cls.unpack(header, tensors)
        except (KeyError, TypeError, ValueError) as error:
            raise CribbageError(f"{path} is not a usable checkpoint: {error}") from None

    def check_continues(self, config: Config, ranks: int) -> None:
        """Refuse to carry on as what would be another run."""
        before = _identity(self.config)
        now = _identity(config)
        for key in now | before:
            if now.get(key) != before.get(key):
                raise CribbageError(
                    f"--resume cannot change {key}; start a new run, with --set start_from=RUN"
                )
        self._check_budget(config)
        if ranks != len(self.states):
            raise CribbageError(f"this run was started on {len(self.states)} ranks, not {ranks}")

    def _check_budget(self, config: Config) -> None:
        if config.steps:
            if config.steps < self.step:
                raise CribbageError(
                    f"this run has already taken {self.step} steps, over {config.steps}"
                )
            return
        # The last step overruns a budget in minutes, so one that is unchanged is never too small.
        unchanged = not self.config.steps and config.minutes == self.config.minutes
        spent = self.seconds / 60
        if config.minutes < spent and not unchanged:
            raise CribbageError(
                f"this run has already taken {spent:g} minutes, over {config.minutes:g}"
            )
