"""An equilibrium of the rank game, by discounted CFR (Brown and Sandholm, 2019)."""

import contextlib
import dataclasses
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cribbage_agents.bots.specs import Spec, bot_name
from cribbage_agents.lab.deals import two_player_rules
from cribbage_agents.lab.solve.setup import (
    UNIFORM,
    Setup,
    read_opening,
    read_reward,
    read_scores,
    read_start,
    read_starter,
)
from cribbage_agents.rank_game.cfr import Solver, StoppingRule
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tabular import FILE_NAME, TabularPolicy
from cribbage_agents.rank_game.tree import build_tree
from cribbage_agents.util import outputs, tensor_files
from cribbage_agents.util.memory import check_memory
from cribbage_agents.util.processes import thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.errors import CribbageError, as_path, number_between, quoted, switch, whole_number
from cribbage_env.kernel.state import Array
from cribbage_env.notation import Cards
from cribbage_env.position import MAX_SEED, read_ranks
from cribbage_env.rules import Rules

CHECKPOINT = "checkpoint.safetensors"
USUAL_TARGET = 0.005
USUAL_TARGET_WITH_SCORES = 0.001
MOST_ITERATIONS = 100_000
_KIND = "solver checkpoint"
_BYTES_AN_ENTRY = 12
_SAVE_SECONDS = 120
_LOOSEST = 100


@dataclasses.dataclass(frozen=True)
class Solution:
    """Both figures are in the unit of `reward`, and exact for the strategy as it is stored."""

    path: str
    hands: str
    value: float
    """When both keep to the strategy: the dealer's net pegging, win chance or net match points."""
    exploitability: float
    iterations: int
    target: float
    complete: bool
    """It reached the target."""
    reward: str
    scores: tuple[int, int] | None
    """The pone's and the dealer's, as the play began."""
    starter: str | None
    plays: str


@dataclasses.dataclass
class _Checkpoint:
    setup: Setup
    hands: str
    seed: int
    target: float
    iterations: int
    regrets: Array
    average: Array

    @classmethod
    def new(cls, start: Start, reward: str, hands: Spec, seed: int, threads: int) -> "_Checkpoint":
        check_memory("solve", start.ranks, _BYTES_AN_ENTRY)
        regrets, average = np.zeros((2, build_tree(start).entries), np.float32)
        return cls(
            setup=Setup.make(start, reward, hands, seed, threads),
            hands=bot_name(hands),
            seed=seed,
            target=USUAL_TARGET if start.scores is None else USUAL_TARGET_WITH_SCORES,
            iterations=0,
            regrets=regrets,
            average=average,
        )

    def save(self, path: Path) -> None:
        header = {name: getattr(self, name) for name in ("hands", "seed", "target", "iterations")}
        tensors = {"regrets": self.regrets, "average": self.average}
        tensor_files.save(path, _KIND, self.setup.header() | header, self.setup.tensors() | tensors)

    @classmethod
    def load(cls, path: Path) -> "_Checkpoint":
        if not path.exists():
            raise CribbageError(f"{path.parent} has no {CHECKPOINT} to resume from")
        with contextlib.suppress(KeyError, TypeError):
            check_memory("solve", tensor_files.peek(path)["ranks"], _BYTES_AN_ENTRY)
        header, tensors = tensor_files.load(path, _KIND)
        try:
            setup = Setup.stored(header, tensors)
            entries = (build_tree(setup.start).entries,), np.dtype(np.float32)
            if any((tensors[n].shape, tensors[n].dtype) != entries for n in ("regrets", "average")):
                raise ValueError("its entries do not fit its tree")
            return cls(
                setup=setup,
                hands=str(header["hands"]),
                seed=header["seed"],
                target=number_between("target", header["target"], 0, _LOOSEST),
                iterations=whole_number("iterations", header["iterations"], 0, MOST_ITERATIONS),
                regrets=tensors["regrets"],
                average=tensors["average"],
            )
        except (KeyError, TypeError, ValueError) as error:
            raise CribbageError(f"{path} is not a usable checkpoint: {error}") from None

    def check_unchanged(self, out: Path, given: dict[str, Any]) -> None:
        """Each option that is given again must be as it was."""
        start = self.setup.start
        stored = vars(start) | vars(self) | {"reward": self.setup.reward}
        readers: dict[str, Callable[[Any], object]] = {
            "hands": bot_name,
            "rules": two_player_rules,
            "ranks": read_ranks,
            "scores": lambda scores: read_scores(scores, start.rules),
            "starter": read_starter,
            "plays": lambda plays: read_opening(plays, start.rules),
            "reward": lambda reward: read_reward(reward, start),
            "seed": int,
        }
        for name, value in given.items():
            if value is not None and readers[name](value) != stored[name]:
                raise CribbageError(f"--resume cannot change the {name} of the solution in {out}")


def _iterate(
    work: _Checkpoint,
    solver: Solver,
    most: int,
    path: Path,
    progress: Progress,
    stop: threading.Event,
) -> None:
    saved_at = time.monotonic()

    def save() -> None:
        nonlocal saved_at
        work.iterations = solver.iterations
        work.save(path)
        saved_at = time.monotonic()

    def after_iteration(done: float, remark: str) -> None:
        progress(done, remark)
        if time.monotonic() - saved_at > _SAVE_SECONDS:
            save()

    solver.run(StoppingRule(most=most, target=work.target), after_iteration, stop)
    save()


def _finish(work: _Checkpoint, solver: Solver, out: Path) -> Solution:
    weights = solver.strategy()
    gap = solver.exploitability()
    value = solver.game.value(weights)
    setup = work.setup
    about = {"hands": work.hands, "seed": work.seed, "value": value, "exploitability": gap}
    about["reward"] = setup.reward
    TabularPolicy(setup.start, weights, setup.odds.kept, about).save(out / FILE_NAME)
    return Solution(
        path=str(out),
        hands=work.hands,
        value=value,
        exploitability=gap,
        iterations=work.iterations,
        target=work.target,
        complete=gap <= work.target,
        **setup.described(),
    )


def solve(
    hands: Spec | None = None,
    *,
    out: str | os.PathLike[str],
    rules: Rules | str | None = None,
    ranks: Cards | None = None,
    scores: Sequence[int] | None = None,
    starter: str | None = None,
    plays: Cards | None = None,
    reward: str | None = None,
    target: float | None = None,
    iterations: int = MOST_ITERATIONS,
    seed: int | None = None,
    threads: int | None = None,
    resume: bool = False,
    progress: Progress = quiet,
    stop: threading.Event | None = None,
) -> Solution:
    """Iterate until the exploitability is at most `target`, or `iterations` are done in all.

    `scores` are the pone's and the dealer's as the play begins. With them the `reward` is "win",
    or "match". `out` is a new folder, for the strategy and a checkpoint. Setting `stop` saves and
    returns.
    """
    out, threads, resume = as_path(out), thread_count(threads), switch("resume", resume)
    progress = checked(progress)
    stop = threading.Event() if stop is None else stop
    if not hasattr(stop, "is_set"):
        raise CribbageError(f"stop must be a threading.Event, not {quoted(stop)}")
    if target is not None:
        target = number_between("target", target, 0, _LOOSEST)
    iterations = whole_number("iterations", iterations, 1, MOST_ITERATIONS)
    seed = None if seed is None else whole_number("seed", seed, 0, MAX_SEED)
    advice = "choose another --out, or add --resume"
    with outputs.claim(out, folder=True, resume=resume, advice=advice):
        if resume:
            work = _Checkpoint.load(out / CHECKPOINT)
            given = {"hands": hands, "rules": rules, "ranks": ranks, "seed": seed, "scores": scores}
            work.check_unchanged(
                out, given | {"starter": starter, "plays": plays, "reward": reward}
            )
        else:
            start = read_start(two_player_rules(rules), read_ranks(ranks), scores, starter, plays)
            hands = UNIFORM if hands is None else hands
            work = _Checkpoint.new(start, read_reward(reward, start), hands, seed or 0, threads)
        work.target = target or work.target
        solver = Solver(work.setup.game(threads), work.regrets, work.average, work.iterations)
        _iterate(work, solver, iterations, out / CHECKPOINT, progress, stop)
        return _finish(work, solver, out)
