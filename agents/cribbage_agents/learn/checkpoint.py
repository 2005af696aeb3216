"""A run's checkpoint: its config, how far it has got, and each rank's state."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cribbage_agents.learn import config_file
from cribbage_agents.learn.config import Config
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
    """What makes it the same run. A user's class may have moved to another file."""
    learner = config.learner.model_dump() | {"name": config.learner_name}
    learner |= {key: plugins.parse(name)[1:] for key, name in config.outside_classes.items()}
    kept = {key: value for key, value in config if key not in _FREE_TO_CHANGE}
    return kept | {"learner": learner, "opponent": config.opponents}


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    config: Config
    step: int
    seconds: float
    states: list[dict[str, Array]]
    opponents: Sequence[str | None]  # The fingerprints of the bots that it learns against.

    def save(self, folder: Path) -> None:
        tensors: dict[str, Array] = {}
        for rank, state in enumerate(self.states):
            tensors |= tensor_files.prefixed(f"rank{rank}", state)
        header = {"config": self.config.to_toml(), "step": self.step, "seconds": self.seconds}
        header |= {"ranks": len(self.states), "opponents": self.opponents}
        tensor_files.save(folder / FILE_NAME, KIND, header, tensors)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        path = folder / FILE_NAME
        header, tensors = tensor_files.load(path, KIND)
        try:
            ranks = range(whole_number("ranks", header["ranks"], 1, 2**16))
            config = config_file.parse(header["config"], path.name)
            # A checkpoint from before there were lists has one fingerprint, or none.
            opponents = list(header.get("opponents", [header.get("opponent")]))
            if len(opponents) != len(config.opponents):
                raise ValueError("its opponents are not those of its config")
            return cls(
                config=config,
                step=whole_number("step", header["step"], 0, 2**63),
                seconds=float(header["seconds"]),
                states=[tensor_files.under(f"rank{rank}", tensors) for rank in ranks],
                opponents=opponents,
            )
        except (KeyError, TypeError, ValueError) as error:
            raise CribbageError(f"{path} is not a usable checkpoint: {error}") from None

    def check_continues(self, config: Config, ranks: int) -> None:
        """Refuse to carry on as what would be another run."""
        first = _identity(self.config)
        for key, value in _identity(config).items():
            if value != first[key]:
                raise CribbageError(
                    f"--resume cannot change {key}; start a new run, with --set start_from=RUN"
                )
        spent = self.step if config.steps else self.seconds / 60
        budget, before = (c.steps or c.minutes for c in (config, self.config))
        # The last step overruns a budget in minutes, so one that is unchanged is never too small.
        if budget < spent and (config.steps, budget) != (self.config.steps, before):
            unit = "steps" if config.steps else "minutes"
            raise CribbageError(f"this run has already taken {spent:g} {unit}, over {budget:g}")
        if ranks != len(self.states):
            raise CribbageError(f"this run was started on {len(self.states)} ranks, not {ranks}")
