"""An equilibrium of the rank game, by discounted CFR (Brown and Sandholm, 2019)."""

import contextlib
import dataclasses
import os
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np

from cribbage_agents.bots.specs import Spec, spec_text
from cribbage_agents.lab.deals import UNIFORM, kept_hands, two_player_rules
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hands import AFTER_A_CARD, ALL_HANDS
from cribbage_agents.rank_game.tabular import CERTAIN, FILE_NAME, TabularPolicy
from cribbage_agents.rank_game.tree import WEIGHT, build_tree, first_entry, hands_after, open_ranks
from cribbage_agents.rank_game.walk import read_probabilities
from cribbage_agents.util import outputs, tensor_files
from cribbage_agents.util.memory import check_memory
from cribbage_agents.util.processes import thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.errors import CribbageError, as_path, number_between, quoted, switch, whole_number
from cribbage_env.kernel.cards import RANKS
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import Array
from cribbage_env.notation import Cards
from cribbage_env.position import MAX_SEED, read_ranks
from cribbage_env.rules import Rules

CHECKPOINT = "checkpoint.safetensors"
USUAL_TARGET = 0.005
MOST_ITERATIONS = 100_000
_KIND = "solver checkpoint"
_BYTES_AN_ENTRY = 12
_CHECK_EVERY = 5  # Measuring costs about as much as an iteration.
_SAVE_SECONDS = 120
_LOOSEST = 100


@dataclasses.dataclass(frozen=True)
class Solution:
    """Both figures are in points a deal, and exact for the strategy as it is stored."""

    path: str
    hands: str
    value: float
    """The dealer's pegging less the pone's, when both keep to the strategy."""
    exploitability: float
    iterations: int
    target: float
    complete: bool
    """It reached the target."""


@dataclasses.dataclass
class _Work:
    rules: Rules
    ranks: tuple[int, ...]
    hands: str
    seed: int
    target: float
    iterations: int
    kept: Array
    regrets: Array
    average: Array

    def save(self, path: Path) -> None:
        settings = ("ranks", "hands", "seed", "target", "iterations")
        header = {name: getattr(self, name) for name in settings}
        tensors = {name: getattr(self, name) for name in ("kept", "regrets", "average")}
        tensor_files.save(path, _KIND, header | {"rules": dataclasses.asdict(self.rules)}, tensors)

    @classmethod
    def load(cls, path: Path) -> "_Work":
        with contextlib.suppress(KeyError, TypeError):
            check_memory("solve", tensor_files.peek(path)["ranks"], _BYTES_AN_ENTRY)
        header, tensors = tensor_files.load(path, _KIND)
        try:
            rules, ranks = TabularPolicy.read_game(header)
            entries = ((build_tree(rules, ranks).entries,), "float32")
            shapes = {"kept": ((2, ALL_HANDS), "float64"), "regrets": entries, "average": entries}
            if {name: (t.shape, t.dtype.name) for name, t in tensors.items()} != shapes:
                raise ValueError("its entries do not fit its tree")
            iterations = whole_number("iterations", header["iterations"], 0, MOST_ITERATIONS)
            target = number_between("target", header["target"], 0, _LOOSEST)
            return cls(
                rules, ranks, str(header["hands"]), header["seed"], target, iterations, **tensors
            )
        except (KeyError, TypeError, ValueError) as error:
            raise CribbageError(f"{path} is not a usable checkpoint: {error}") from None


@compiled
def _round_off(
    nodes: Array, average: Array, probability: Array, scratch: Array, weights: Array
) -> None:
    for at in range(len(nodes)):
        node = nodes[at]
        read_probabilities(node, average, probability, scratch)
        low, high = open_ranks(node)
        for rank in range(low, high):
            for rest in range(hands_after(node, node["turn"])):
                weights[first_entry(node, rank) + rest] = int(
                    CERTAIN * probability[rank, rest] + 0.5
                )


def _stored_form(game: RankGame, average: Array) -> Array:
    weights = np.empty(len(average), WEIGHT)
    scratch = np.empty((RANKS, AFTER_A_CARD)), np.empty((2, ALL_HANDS))
    _round_off(game.tree.nodes, average, *scratch, weights)
    return weights


def _discounts(iteration: int) -> Array:
    """The paper's powers, 1.5 for regrets above zero and 0 below; and 3 for the average."""
    return np.array([iteration**1.5 / (iteration**1.5 + 1), 0.5, float(iteration) ** 3])


def _resumed(out: Path, given: dict[str, Any]) -> _Work:
    if not (out / CHECKPOINT).exists():
        raise CribbageError(f"{out} has no {CHECKPOINT} to resume from")
    work = _Work.load(out / CHECKPOINT)
    for name, value in given.items():
        if value is not None and value != getattr(work, name):
            raise CribbageError(f"--resume cannot change the {name} of the solution in {out}")
    return work


def solve(
    hands: Spec | None = None,
    *,
    out: str | os.PathLike[str],
    rules: Rules | str | None = None,
    ranks: Cards | None = None,
    target: float | None = None,
    iterations: int = MOST_ITERATIONS,
    seed: int | None = None,
    threads: int | None = None,
    resume: bool = False,
    progress: Progress = quiet,
    stop: threading.Event | None = None,
) -> Solution:
    """Iterate until the exploitability is at most `target`, or `iterations` are done in all.

    `out` is a new folder, for the strategy and a checkpoint. Setting `stop` saves and returns.
    """
    out, threads, resume = as_path(out), thread_count(threads), switch("resume", resume)
    progress = checked(progress)
    stop = threading.Event() if stop is None else stop
    if not hasattr(stop, "is_set"):
        raise CribbageError(f"stop must be a threading.Event, not {quoted(stop)}")
    if target is not None:
        target = number_between("target", target, 0, _LOOSEST)
    iterations = whole_number("iterations", iterations, 1, MOST_ITERATIONS)
    game_rules, deck = two_player_rules(rules), read_ranks(ranks)
    seed_or_zero = 0 if seed is None else whole_number("seed", seed, 0, MAX_SEED)
    text = UNIFORM if hands is None else spec_text(hands)
    advice = "choose another --out, or add --resume"
    with outputs.claim(out, folder=True, resume=resume, advice=advice):
        if resume:
            given = {"hands": hands and text, "rules": rules and game_rules, "seed": seed}
            work = _resumed(out, given | {"ranks": None if ranks is None else deck})
        else:
            check_memory("solve", deck, _BYTES_AN_ENTRY)
            kept = kept_hands(text, game_rules, deck, seed_or_zero, threads)
            regrets, average = np.zeros((2, build_tree(game_rules, deck).entries), np.float32)
            work = _Work(
                game_rules, deck, text, seed_or_zero, USUAL_TARGET, 0, kept, regrets, average
            )
        target = work.target = target or work.target
        game = RankGame(build_tree(work.rules, work.ranks), work.kept, threads)
        saved_at, gap = time.monotonic(), np.inf
        while gap > target and work.iterations < iterations and not stop.is_set():
            work.iterations += 1
            game.learn(work.regrets, work.average, _discounts(work.iterations))
            if work.iterations % _CHECK_EVERY == 0:
                gap = game.respond(_stored_form(game, work.average)).exploitability
            # The gap falls about as the square of the iterations.
            done = max(min(target / max(gap, target), 1) ** 0.5, work.iterations / iterations)
            measured = f", exploitability {gap:.4f}" if gap < np.inf else ""
            progress(done, f"iteration {work.iterations}{measured}")
            if time.monotonic() - saved_at > _SAVE_SECONDS:
                work.save(out / CHECKPOINT)
                saved_at = time.monotonic()
        work.save(out / CHECKPOINT)
        weights = _stored_form(game, work.average)
        if gap > target:  # Otherwise the loop has just measured these very weights.
            gap = game.respond(weights).exploitability
        value = game.value(weights)
        about = {"hands": work.hands, "seed": work.seed, "value": value, "exploitability": gap}
        TabularPolicy(work.rules, work.ranks, weights, work.kept, about).save(out / FILE_NAME)
    return Solution(str(out), work.hands, value, gap, work.iterations, target, gap <= target)
