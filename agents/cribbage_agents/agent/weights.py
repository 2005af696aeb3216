"""A trained agent on disk."""

import dataclasses
import functools
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cribbage_agents.agent import exact_replies, snapshots
from cribbage_agents.agent.endgame.network import EndgameNetwork
from cribbage_agents.agent.migrations import upgrade_weights
from cribbage_agents.agent.policy import Agent
from cribbage_agents.agent.task import TrainedTask
from cribbage_agents.engine.board_knots import from_stored
from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.neural.architecture import (
    Classes,
    Encoding,
    find_encoding,
    new_network,
)
from cribbage_agents.neural.compiled_mlp import NO_HEAD, REPLY_HEAD, SHOW_HEAD, CompiledMlp
from cribbage_agents.neural.features import Forward
from cribbage_agents.neural.sparse_layer import BLOCK
from cribbage_agents.rank_game.deck import deck_letters
from cribbage_agents.search.lookahead import LookaheadTables
from cribbage_agents.search.lookahead_fit import checked_tables
from cribbage_agents.util import plugins, tensor_files, user_code
from cribbage_env.errors import CribbageError, choose
from cribbage_env.kernel.state import TASKS, Array
from cribbage_env.position import WHOLE_DECK, read_ranks
from cribbage_env.rules import CLAIM_RULES, Rules

FILE_NAME = "weights.safetensors"
CODE_FOLDER = "code"  # Where a run keeps a copy of the user's classes.
PHASES = ("discard", "play")
MAX_WIDTH, MAX_LAYERS = 4096, 16
_HEADER = ("task", "reward", "encoding", "network", "hidden")
_ALIKE_IN_EVERY_TASK = ("features", "replies", "ranks")  # The rest read observations.
_MAY_NAME_A_CLASS = ("learner", "network", "encoding")  # In the order that a user names them.


def _file_of(path: Path) -> Path:
    if snapshot := snapshots.named(path):
        snapshots.check_kept(snapshot)
        return snapshot
    if not path.is_dir():
        return path
    if not (path / FILE_NAME).exists():
        raise CribbageError(f"{path} is not a run: it has no {FILE_NAME}")
    return path / FILE_NAME


def _check_code(weights: "Weights", path: Path) -> None:
    for key, before in weights.code_digests.items():
        name = getattr(weights, key)
        if name in weights.classes and user_code.has_changed(name, before):
            raise CribbageError(
                f"{path} was not trained with the {key} {name[:300]!r} as it now is: its file, a "
                "file that it imports, or its name or arguments have changed. Its run keeps the "
                f"files that it was trained with in {CODE_FOLDER}/"
            )


def _load_classes(header: dict[str, Any], named: Sequence[str], path: Path) -> Classes:
    """Put the classes that the user has named in place of the file's, and import only those."""
    keys = [key for key in _MAY_NAME_A_CLASS if plugins.names_a_class(header.get(key, ""))]
    if named and not keys:
        raise CribbageError(f"{path} was trained with no outside class, so name none with it")
    if len(named) != len(keys):
        spec = "+".join([str(path), *(header[key] for key in keys)])
        raise CribbageError(
            f"{path} needs an outside {' and '.join(keys)}, and a weights file never runs code; if "
            f"you trust that code, name it too: {spec[:300]!r}"
        )
    header.update(zip(keys, named, strict=True))
    return {header[key]: plugins.load_class(key, header[key]) for key in keys}


@dataclasses.dataclass(frozen=True)
class Weights:
    rules: Rules
    task: str
    reward: str
    encoding: str
    network: str
    hidden: dict[str, Any]  # Each phase's layer widths.
    tensors: dict[str, Array]  # Under each phase's name, `board`, `lookahead` or `endgame`.
    temperatures: tuple[float, float] = (0.0, 0.0)  # Of each phase's softmax.
    # A user's learner, and its keyword arguments. The tensors are then its state.
    learner: str = ""
    settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    classes: Classes = dataclasses.field(default_factory=dict)  # The user's. They are not saved.
    code_digests: dict[str, str] = dataclasses.field(default_factory=dict)  # Of those, by role.
    ranks: tuple[int, ...] = WHOLE_DECK  # The deck that it was trained on.

    def save(self, path: Path) -> None:
        header = {field: getattr(self, field) for field in _HEADER}
        header["temperatures"] = self.temperatures
        header["rules"] = dataclasses.asdict(self.rules)
        header["ranks"] = deck_letters(self.ranks)
        if self.learner:
            header |= {"learner": self.learner, "settings": self.settings}
        if self.code_digests:
            header["code_digests"] = self.code_digests
        tensor_files.save(path, "weights", header, self.tensors)

    @classmethod
    def load(cls, path: Path, classes: Sequence[str] = (), *, same_code: bool = True) -> "Weights":
        """Read a weights file, the one in a run's folder, or RUN@STEP.

        `classes` are the user's own words. They must be the code that was trained, unless the
        weights are only a new run's start.
        """
        file = _file_of(path)
        header, tensors = tensor_files.load(file, "weights")
        upgrade_weights(file, header, tensors)
        if not all(isinstance(header.get(key, ""), str) for key in _MAY_NAME_A_CLASS):
            raise CribbageError(f"{file} does not hold a usable agent: a name in it is not text")
        loaded = _load_classes(header, classes, path)
        try:
            weights = cls._from_header(header, tensors, loaded)
            if not weights.learner:
                weights.policy()
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:400]
            raise CribbageError(f"{file} does not hold a usable agent: {cause}") from None
        if same_code:
            _check_code(weights, path)
        return weights

    @classmethod
    def _from_header(
        cls, header: dict[str, Any], tensors: dict[str, Array], classes: Classes
    ) -> "Weights":
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise ValueError("some weights are not finite")
        discard, play = map(float, header.get("temperatures", (0, 0)))
        if not (0 <= discard < math.inf and 0 <= play < math.inf):
            raise ValueError("a temperature is below 0, or not finite")
        for hidden in dict(header["hidden"]).values():
            if len(hidden) > MAX_LAYERS or max(hidden) > MAX_WIDTH:
                raise ValueError("a network is past the limits on its size")
        if (learner := header.get("learner", "")) and learner not in classes:
            raise ValueError("its learner is not a class")
        choose("task", header["task"], TASKS)
        digests = dict(header.get("code_digests", {}))
        return cls(
            rules=Rules(**header["rules"]),
            **{field: header[field] for field in _HEADER},
            tensors=tensors,
            temperatures=(discard, play),
            learner=learner,
            settings=dict(header.get("settings", {})),
            classes=classes,
            code_digests={key: digests[key] for key in _MAY_NAME_A_CLASS if key in digests},
            ranks=read_ranks(header["ranks"]),
        )

    def _network(self, encoding: Encoding, phase: int) -> Forward:
        tensors = tensor_files.under(PHASES[phase], self.tensors)
        _, *widths = encoding.shape(self.rules.players, phase)
        name = self.network
        if name in ("mlp", "reply_mlp") and min(widths) >= BLOCK:
            head = (SHOW_HEAD, REPLY_HEAD)[phase] if name == "reply_mlp" else NO_HEAD
            return CompiledMlp(tensors, widths[0], widths[1], head)
        from cribbage_agents.neural.torch_state import torch_forward

        network = new_network(name, self.classes, phase, widths, self.hidden[PHASES[phase]])
        return torch_forward(name, network, tensors)

    def policy(self) -> Agent:
        encoding = find_encoding(self.encoding, self.classes)
        networks = [self._network(encoding, phase) for phase in range(len(PHASES))]
        tables = self.lookahead()
        return Agent(
            encode=functools.partial(exact_replies.encode, tables) if tables else encoding.encode,
            networks=networks,
            use_scores=self.reward != "points",
            temperatures=self.temperatures,
            book=tables.book if tables and len(tables.book) else None,
            task=self.trained_task(),
            endgame=self._endgame(tables),
        )

    def _endgame(self, tables: LookaheadTables | None) -> EndgameNetwork | None:
        stored = tensor_files.under("endgame", self.tensors)
        if not stored:
            return None
        if tables is None or self.reward != "win":
            raise ValueError("an endgame network needs the lookahead, and the reward win")
        return EndgameNetwork(tables, stored)

    def trained_task(self) -> TrainedTask:
        return TrainedTask(self.task, self.ranks, self.encoding not in _ALIKE_IN_EVERY_TASK)

    def lookahead(self) -> LookaheadTables | None:
        stored = tensor_files.under("lookahead", self.tensors)
        if stored and (self.encoding, self.rules.players) != ("replies", 2):
            raise ValueError("the lookahead is for two players, in the encoding replies")
        return checked_tables(**stored) if stored else None

    def board(self) -> BoardValues | None:
        """The board table that it was last trained with, if it has kept one."""
        stored = tensor_files.under("board", self.tensors)
        return from_stored(self.rules, stored) if stored else None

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
        if discards and self.task in ("pegging", "ranks"):
            warnings.warn(f"{name} was trained on pegging alone, not on discards", stacklevel=2)
