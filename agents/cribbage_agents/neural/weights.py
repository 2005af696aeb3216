"""A trained agent on disk."""

import dataclasses
import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from cribbage_agents.engine.board_values import BoardValues, checked_board
from cribbage_agents.neural.compiled_mlp import CompiledMlp
from cribbage_agents.neural.encodings import engineered, observation, replies
from cribbage_agents.neural.policy import Forward, NeuralPolicy
from cribbage_agents.util import tensor_files
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import DISCARD, Array
from cribbage_env.rules import CLAIM_RULES, Rules

FILE_NAME = "weights.safetensors"
_FIRST_CHAMPION = Path(__file__).parent.parent / "weights" / "champion-v1.safetensors"
# A numbered name keeps its weights for good. `champion` is the latest.
SHIPPED = {"champion": _FIRST_CHAMPION, "champion-v1": _FIRST_CHAMPION}
PHASES = ("discard", "play")
ENCODINGS = {
    "features": engineered,
    "replies": replies,
    "plain": observation,
}  # By the names that files store.
_HEADER = ("task", "reward", "encoding", "network", "hidden")


def network_for(network: str, phase: int) -> str:
    """A discard has no reply to predict."""
    return "mlp" if network == "reply_mlp" and phase == DISCARD else network


@dataclasses.dataclass(frozen=True)
class Weights:
    rules: Rules
    task: str
    reward: str
    encoding: str
    network: str
    hidden: dict[str, Any]  # Each phase's layer widths.
    tensors: dict[str, Array]  # The networks', under their phases; and perhaps a `board` table.
    temperatures: tuple[float, float] = (0.0, 0.0)  # Of each phase's softmax.

    def save(self, path: Path) -> None:
        header = {field: getattr(self, field) for field in _HEADER}
        header["temperatures"] = self.temperatures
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
            discard, play = map(float, header.get("temperatures", (0, 0)))
            if not (0 <= discard < math.inf and 0 <= play < math.inf):
                raise ValueError("a temperature is below 0, or not finite")
            rules = Rules(**header["rules"])
            weights = cls(rules, **fields, tensors=tensors, temperatures=(discard, play))
            weights.policy()
            weights.board()
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise CribbageError(f"{path} does not hold a usable agent: {error}") from None
        return weights

    def _network(self, phase: int) -> Forward:
        tensors = tensor_files.under(PHASES[phase], self.tensors)
        _, *widths = ENCODINGS[self.encoding].shape(self.rules.players, phase)
        network = network_for(self.network, phase)
        if network in ("mlp", "reply_mlp"):
            return CompiledMlp(tensors, widths[0], widths[1], replies=network == "reply_mlp")
        from cribbage_agents.neural.torch_state import torch_forward

        return torch_forward(network, widths, self.hidden[PHASES[phase]], tensors)

    def policy(self) -> NeuralPolicy:
        networks = [self._network(phase) for phase in range(len(PHASES))]
        encode = ENCODINGS[self.encoding].encode
        return NeuralPolicy(encode, networks, self.reward != "points", self.temperatures)

    def board(self) -> BoardValues | None:
        """The board table that it was last trained with, if it has kept one."""
        stored = tensor_files.under("board", self.tensors)
        return checked_board(self.rules, **stored) if stored else None

    def check_fit(self, name: str, rules: Rules, discards: bool) -> None:
        """Refuse a game that the agent cannot play, and warn of one that it never practised."""
        if rules.players != self.rules.players:
            raise CribbageError(
                f"{name} was trained for {self.rules.players} players and cannot play with "
                f"{rules.players}"
            )
        trained, given = dataclasses.asdict(self.rules), dataclasses.asdict(rules)
        for rule in CLAIM_RULES:
            del trained[rule]
        if self.reward != "match":
            del trained["match_points"]
        others = [f"{rule}={value}" for rule, value in trained.items() if value != given[rule]]
        if others:
            warnings.warn(
                f"{name} was trained under other rules: {', '.join(others)}", stacklevel=2
            )
        if discards and self.task == "pegging":
            warnings.warn(f"{name} was trained on pegging alone, not on discards", stacklevel=2)
