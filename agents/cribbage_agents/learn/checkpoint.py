"""A run's checkpoint: its config, how far it has got, and each rank's state."""

import dataclasses
from pathlib import Path

from cribbage_agents.learn import config_file
from cribbage_agents.learn.config import Config
from cribbage_agents.util import tensor_files
from cribbage_env.errors import CribbageError, whole_number
from cribbage_env.kernel.state import Array

FILE_NAME = "checkpoint.safetensors"
KIND = "checkpoint"
_FREE_TO_CHANGE = {"minutes", "steps", "threads", "device", "checkpoint_seconds", "evaluation"}


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    config: Config
    step: int
    seconds: float
    states: list[dict[str, Array]]
    opponent: str | None = None  # The fingerprint of the bot that it learns against.

    def save(self, folder: Path) -> None:
        tensors: dict[str, Array] = {}
        for rank, state in enumerate(self.states):
            tensors |= tensor_files.prefixed(f"rank{rank}", state)
        header = {"config": self.config.to_toml(), "step": self.step, "seconds": self.seconds}
        header |= {"ranks": len(self.states), "opponent": self.opponent}
        tensor_files.save(folder / FILE_NAME, KIND, header, tensors)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        path = folder / FILE_NAME
        header, tensors = tensor_files.load(path, KIND)
        try:
            ranks = range(whole_number("ranks", header["ranks"], 1, 2**16))
            return cls(
                config_file.parse(header["config"], path.name),
                whole_number("step", header["step"], 0, 2**63),
                float(header["seconds"]),
                [tensor_files.under(f"rank{rank}", tensors) for rank in ranks],
                header.get("opponent"),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise CribbageError(f"{path} is not a usable checkpoint: {error}") from None

    def check_continues(self, config: Config, ranks: int) -> None:
        """Refuse to carry on as what would be another run."""
        for key, value in config:
            if key not in _FREE_TO_CHANGE and value != getattr(self.config, key):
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
