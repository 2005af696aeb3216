"""A trained agent on disk."""

import dataclasses
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from cribbage_agents.neural.compiled_mlp import CompiledMlp
from cribbage_agents.neural.encodings import engineered, observation
from cribbage_agents.neural.policy import Forward, NeuralPolicy
from cribbage_agents.util import tensor_files
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import Array
from cribbage_env.rules import Rules

FILE_NAME = "weights.safetensors"
_FIRST_CHAMPION = Path(__file__).parent.parent / "weights" / "champion-v1.safetensors"
# A numbered name keeps its weights for good. `champion` is the latest.
SHIPPED = {"champion": _FIRST_CHAMPION, "champion-v1": _FIRST_CHAMPION}
PHASES = ("discard", "play")
ENCODINGS = {"features": engineered, "plain": observation}  # By the names that files store.
_HEADER = ("task", "reward", "encoding", "network", "hidden")


@dataclasses.dataclass(frozen=True)
class Weights:
    rules: Rules
    task: str
    reward: str
    encoding: str
    network: str
    hidden: dict[str, Any]  # Each phase's layer widths.
    tensors: dict[str, Array]

    def save(self, path: Path) -> None:
        header = {field: getattr(self, field) for field in _HEADER}
        header["rules"] = dataclasses.asdict(self.rules)
        tensor_files.save(path, "weights", header, self.tensors)

    @classmethod
    def load(cls, path: Path) -> "Weights":
        """Read a weights file, or the one in a run's folder."""
        if path.is_dir():
            if not (path / FILE_NAME).exists():
                raise CribbageError(f"{path} is not a run: it has no {FILE_NAME}")
            path /= FILE_NAME
        header, tensors = tensor_files.load(path, "weights")
        try:
            if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
                raise ValueError("some weights are not finite")
            fields = {field: header[field] for field in _HEADER}
            weights = cls(Rules(**header["rules"]), **fields, tensors=tensors)
            weights.policy()
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise CribbageError(f"{path} does not hold a usable agent: {error}") from None
        return weights

    def _network(self, phase: int) -> Forward:
        tensors = tensor_files.under(PHASES[phase], self.tensors)
        _, *widths = ENCODINGS[self.encoding].shape(self.rules.players, phase)
        if self.network == "mlp":
            return CompiledMlp(tensors, *widths)
        from cribbage_agents.neural.torch_state import torch_forward

        return torch_forward(self.network, widths, self.hidden[PHASES[phase]], tensors)

    def policy(self) -> NeuralPolicy:
        networks = [self._network(phase) for phase in range(len(PHASES))]
        return NeuralPolicy(
            ENCODINGS[self.encoding].encode, networks, use_scores=self.reward != "points"
        )

    def check_fit(self, name: str, rules: Rules, discards: bool) -> None:
        """Refuse a game that the agent cannot play, and warn of one that it never practised."""
        if rules.players != self.rules.players:
            raise CribbageError(
                f"{name} was trained for {self.rules.players} players and cannot play with "
                f"{rules.players}"
            )
        trained, given = dataclasses.asdict(self.rules), dataclasses.asdict(rules)
        del trained["muggins"]  # An agent counts correctly, so it is the same game.
        if self.reward != "match":
            del trained["match_points"]
        others = [f"{rule}={value}" for rule, value in trained.items() if value != given[rule]]
        if others:
            warnings.warn(
                f"{name} was trained under other rules: {', '.join(others)}", stacklevel=2
            )
        if discards and self.task == "pegging":
            warnings.warn(f"{name} was trained on pegging alone, not on discards", stacklevel=2)
