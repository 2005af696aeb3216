"""A strategy for the rank game: as a file, and as a policy."""

import dataclasses
import functools
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from cribbage_agents.engine.policy import Policy, correct_claims, no_probabilities, phase_of
from cribbage_agents.rank_game.deck import deck_in_words
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER, PONE, without_rank
from cribbage_agents.rank_game.plays import BY_HAND, BY_PLAY, normalise, read_weights
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tree import (
    NO_NODE,
    WEIGHT,
    Tree,
    build_tree,
    child_of,
    first_entry,
    hands_after,
    history,
    open_ranks,
)
from cribbage_agents.util import tensor_files
from cribbage_agents.util.processes import in_threads
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.actions import action_of
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import RANKS, of_rank, only, rank_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.show import rank_index
from cribbage_env.kernel.simd import LANES, load, store_first
from cribbage_env.kernel.state import PLAYED, SAID_GO, SHOW, Array, Games, Record
from cribbage_env.kernel.turns import legal_cards
from cribbage_env.notation import RANK_LETTERS
from cribbage_env.rules import PEGGING_RULES, Rules

KIND = "strategy"
FILE_NAME = "strategy.safetensors"
CERTAIN = 4095  # Finer steps would only make files longer: these cost about 0.0001 points a deal.
_NODES_A_TASK = 50_000


@inlined
def node_of(nodes: Array, g: Record) -> int:
    """The node of a game in which the seat in turn has a choice, if the tree goes so far."""
    at, rank, gos = 0, -1, 0
    for event in range(g["logged"]):
        if g["log_kind"][event] == SAID_GO:
            gos |= 1 << int(g["log_seat"][event] == g["dealer"])
        elif g["log_kind"][event] == PLAYED:
            if rank >= 0 and at != NO_NODE:
                at = child_of(nodes, at, rank, gos)
            rank, gos = rank_of(g["log_card"][event]), 0
    if rank >= 0 and at != NO_NODE:
        at = child_of(nodes, at, rank, gos)
    return NO_NODE if at == NO_NODE or nodes[at]["over"] else at


@compiled
def read_mix(nodes: Array, root: int, weights: Array, g: Record, mix: Array) -> int:
    """Write a weight for each rank that the seat in turn could play.

    Returns their sum, which is 0 if the tree has no such position.
    """
    cards = g["hand"][g["turn"]]
    legal = legal_cards(g)
    for rank in range(RANKS):
        mix[rank] = 0
    total = 0
    if size(cards) > 1:
        at = node_of(nodes, g)
        if at < root:
            return 0
        for rank in range(RANKS):
            if legal & of_rank(rank):
                rest = without_rank(size(cards), rank_index(cards), rank)
                mix[rank] = weights[first_entry(nodes[at], rank) + rest]
                total += int(mix[rank])
    if total == 0:  # It is the last card, or a hand for which any play will do.
        for rank in range(RANKS):
            if legal & of_rank(rank):
                mix[rank] = 1
                total += 1
    return total


@compiled
def _write_probabilities(
    nodes: Array, root: int, weights: Array, games: Games, rows: Array, mix: Array, out: Array
) -> bool:
    """False if a game is outside the tree."""
    for i in range(len(rows)):
        g = games[rows[i]]
        total = read_mix(nodes, root, weights, g, mix)
        if total == 0:
            return False
        for rank in range(RANKS):
            if mix[rank]:
                card = only(lowest(legal_cards(g) & of_rank(rank)))
                out[i, action_of(g, card)] = mix[rank] / total
    return True


@compiled
def _round_off(
    nodes: Array, average: Array, probability: Array, scratch: Array, weights: Array
) -> None:
    for at in range(len(nodes)):
        node = nodes[at]
        if node["over"]:
            continue
        read_weights(node, average, probability)
        normalise(node, probability, scratch)
        low, high = open_ranks(node)
        rests = hands_after(node, node["turn"])
        for rank in range(low, high):
            first = first_entry(node, rank)
            for rest in range(0, rests, LANES):
                steps = CERTAIN * load(probability[rank], rest) + 0.5
                store_first(rests - rest, steps, weights, first + rest)


def rounded(tree: Tree, average: Array, threads: int = 1) -> Array:
    """CFR's average strategy, as it is stored."""
    weights = np.empty(len(average), WEIGHT)

    def round_off(first: int) -> None:
        nodes = tree.nodes[first : first + _NODES_A_TASK]
        probability = np.zeros(BY_PLAY, np.float32)
        _round_off(nodes, average, probability, np.zeros(BY_HAND, np.float32), weights)

    list(in_threads(round_off, range(0, len(tree.nodes), _NODES_A_TASK), threads))
    return weights


@dataclasses.dataclass(frozen=True, eq=False)
class TabularPolicy(Policy):
    """A weight for each entry of the tree: a hand plays its ranks in proportion to them."""

    start: Start
    weights: Array
    kept: Array  # How often each seat had each hand, in the game that it was made for.
    about: dict[str, Any]  # How it was made.

    @functools.cached_property
    def tree(self) -> Tree:
        return build_tree(self.start)

    def probabilities(self, games: Games, rows: Array) -> Array:
        if phase_of(games, rows) == SHOW:
            return correct_claims(games, rows)
        tree = self.tree
        mix = np.empty(RANKS, np.int64)
        out = no_probabilities(games, rows)
        if not _write_probabilities(tree.nodes, tree.root, self.weights, games, rows, mix, out):
            raise CribbageError("a strategy was asked about a play outside the game that it solves")
        return out

    def save(self, path: Path) -> None:
        header = self.start.header() | {"about": self.about}
        packed = np.frombuffer(zlib.compress(self.weights.data, 1), np.uint8)
        tensor_files.save(path, KIND, header, {"weights": packed, "kept": self.kept})

    @classmethod
    def load(cls, path: Path) -> "TabularPolicy":
        """Read a strategy's file, or the one in a folder from `solve`."""
        if path.is_dir():
            path /= FILE_NAME
        header, tensors = tensor_files.load(path, KIND)
        try:
            start = Start.from_header(header)
            length = build_tree(start).entries * WEIGHT.itemsize
            weights = zlib.decompressobj().decompress(tensors["weights"].data, length + 1)
            if len(weights) != length or tensors["kept"].shape != (2, ALL_HANDS):
                raise ValueError("its entries do not fit its tree")
            return cls(
                start=start,
                weights=np.frombuffer(bytearray(weights), WEIGHT),
                kept=tensors["kept"],
                about=dict(header["about"]),
            )
        except (KeyError, TypeError, ValueError, zlib.error) as error:
            raise CribbageError(f"{path} does not hold a usable strategy: {error}") from None

    def check_fit(self, name: str, rules: Rules, ranks: tuple[int, ...]) -> None:
        if ranks != self.start.ranks:
            raise CribbageError(
                f"{quoted(name)} is a strategy for {deck_in_words(self.start.ranks)}, and cannot "
                f"play with {deck_in_words(ranks)}"
            )
        for rule in ("players", *PEGGING_RULES):
            if getattr(rules, rule) != (own := getattr(self.start.rules, rule)):
                raise CribbageError(
                    f"{quoted(name)} is a strategy for {rule}={own}, and "
                    f"cannot play with {rule}={getattr(rules, rule)}"
                )

    def check_start(self, name: str, start: Start) -> None:
        """Refuse a game that lacks the scores, starter or plays that the strategy was made for."""
        if not self.start.includes(start):
            raise CribbageError(
                f"{quoted(name)} is a strategy only for the game of {self._options()}; "
                "give those to exploit, or look its plays up with advise --strategy"
            )

    def _options(self) -> str:
        start = self.start
        options = []
        if start.scores is not None:
            options.append(f"--scores '{start.scores[PONE]},{start.scores[DEALER]}*'")
        if start.scores is not None and start.rules.target != Rules().target:
            options.append(f"--rule target={start.rules.target}")
        if start.starter is not None:
            options.append(f"--starter {RANK_LETTERS[start.starter]}")
        if start.plays:
            options.append(f"--plays '{history(self.tree.nodes, self.tree.root)}'")
        return " ".join(options)
