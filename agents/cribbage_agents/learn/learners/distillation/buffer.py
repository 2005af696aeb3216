"""The replay buffer: every example so far, which is dealt new suits and discards for each use."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cribbage_agents.learn.bounds import check_below
from cribbage_agents.learn.learners.distillation.examples import Examples
from cribbage_agents.learn.learners.distillation.solving import Solved
from cribbage_agents.rank_game.hands import FITTING
from cribbage_agents.rank_game.staging import QUESTION, staged
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tree import NODE
from cribbage_agents.util import tensor_files
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.show import suit_points
from cribbage_env.kernel.state import GAME, Array, Games
from cribbage_env.rules import Rules

_NODE_FIELDS = ("parent", "rank", "turn", "held")  # All that staging a game reads.


class Sample(NamedTuple):
    games: Games
    mix: Array
    value: Array


@compiled
def _mark_plain(games: Games, plain: Array) -> None:
    """The solver's values are not for a hand that knows that it has a flush or nobs."""
    for i in range(len(games)):
        g = games[i]
        plain[i] = suit_points(g["kept"][g["turn"]], g["starter"], False, g["flushes"]) == 0


@dataclasses.dataclass
class ReplayBuffer:
    solved: list[Solved] = dataclasses.field(default_factory=list)

    def __len__(self) -> int:
        return sum(len(examples.questions) for _, examples in self.solved)

    def sample(self, count: int, random: np.random.Generator) -> Sample:
        """Nearly so many decisions, in the order of the games that they come from."""
        sizes = np.array([len(examples.questions) for _, examples in self.solved])
        counts = random.multinomial(count, sizes / sizes.sum())
        key = int(random.integers(2**63))
        parts = []
        for (start, examples), own in zip(self.solved, counts, strict=True):
            rows = random.integers(len(examples.questions), size=own)
            games = staged(start.blank(), examples.nodes, examples.questions[rows], key, 0)
            plain = np.empty(len(games), np.bool_)
            _mark_plain(games, plain)
            rows = rows[plain]
            parts.append(Sample(games[plain], examples.mix[rows], examples.value[rows]))
        return Sample(
            games=np.concatenate([part.games for part in parts], dtype=GAME),
            mix=np.concatenate([part.mix for part in parts], dtype=np.float32),
            value=np.concatenate([part.value for part in parts], dtype=np.float32),
        )

    def state(self) -> dict[str, Array]:
        state = {"games": np.array(len(self.solved))}
        for number, solved in enumerate(self.solved):
            state |= tensor_files.prefixed(str(number), _to_arrays(solved))
        return state

    @classmethod
    def restored(cls, rules: Rules, state: Mapping[str, Array]) -> "ReplayBuffer":
        stored = (tensor_files.under(str(number), state) for number in range(int(state["games"])))
        return cls([_from_arrays(rules, arrays) for arrays in stored])


def _to_arrays(solved: Solved) -> dict[str, Array]:
    start, examples = solved
    return {
        "scores": np.array(start.scores),
        "starter": np.array(start.starter),
        "node": examples.questions["node"],
        "hand": examples.questions["hand"],
        "mix": examples.mix,
        "value": examples.value,
    } | {field: examples.nodes[field] for field in _NODE_FIELDS}


def _from_arrays(rules: Rules, arrays: Mapping[str, Array]) -> Solved:
    header = Start(rules).header() | {name: arrays[name].tolist() for name in ("scores", "starter")}
    nodes = np.zeros(len(arrays["parent"]), NODE)
    for field in _NODE_FIELDS:
        nodes[field] = arrays[field]
    questions = np.zeros(len(arrays["node"]), QUESTION)
    questions["node"] = arrays["node"]
    questions["hand"] = arrays["hand"]
    examples = Examples(nodes, questions, arrays["mix"], arrays["value"])
    _check(examples)
    return Solved(Start.from_header(header), examples)


def _check(examples: Examples) -> None:
    """Compiled code checks no bounds."""
    nodes, questions, mix, value = examples
    check_below(nodes["parent"][1:], np.arange(1, len(nodes)))
    check_below(nodes["rank"], RANKS)
    check_below(nodes["turn"], 2)
    check_below(nodes["held"], KEPT + 1)
    check_below(questions["node"], len(nodes))
    asked = nodes[questions["node"]]
    check_below(questions["hand"], FITTING[asked["held"][np.arange(len(asked)), asked["turn"]], 0])
    parents = nodes[nodes["parent"][1:]]
    one_fewer = parents["held"] - (parents["turn"][:, None] == np.arange(2))
    is_a_tree = (nodes["held"][0] == KEPT).all() and (nodes["held"][1:] == one_fewer).all()
    if not is_a_tree or not mix.shape == value.shape == (len(questions), KEPT):
        raise ValueError("its examples are not usable")
