"""The training loop that every learner shares: budget, logging, evaluation and checkpoints."""

import contextlib
import functools
import importlib.metadata
import json
import math
import os
import platform
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.runner import play_all
from cribbage_agents.arena.summary import Results, summarise
from cribbage_agents.bots.specs import load_policy
from cribbage_agents.bots.subprocess_policy import BotOptions
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn import learners
from cribbage_agents.learn.checkpoint import FILE_NAME, Checkpoint
from cribbage_agents.learn.config import Config
from cribbage_agents.learn.learner import Learner, LearnerContext
from cribbage_agents.learn.metrics import MetricsWriter
from cribbage_agents.neural import weights
from cribbage_agents.util import folders, plugins
from cribbage_agents.util.processes import Ranks, cores
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted

# Added to the run's seed, so that no run is watched on the small seeds that people report.
_WATCHING_SEED = 10**12
_PACKAGES = ("cribbage-rl", "numba", "numpy", "torch")


def _device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        if device.type == "cuda" and device.index is None:
            device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
        torch.ones(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise CribbageError(f"device {quoted(name)} is not available to torch here") from None
    return device


def _starting_weights(config: Config) -> weights.Weights | None:
    if not config.start_from:
        return None
    start = weights.Weights.load(
        weights.SHIPPED.get(config.start_from.lower(), Path(config.start_from))
    )
    start.check_fit(config.start_from, config.rules, discards=False)
    return start


class Run:
    def __init__(
        self,
        config: Config,
        folder: Path,
        learner: Learner,
        opponents: dict[str, Policy],
        ranks: Ranks,
        stop: threading.Event,
    ) -> None:
        self._config, self._folder, self._learner = config, folder, learner
        self._opponents, self._ranks, self._stop = opponents, ranks, stop
        self.step, self.seconds = 0, 0.0

    @property
    def progress(self) -> float:
        config = self._config
        return min(
            self.step / config.steps if config.steps else self.seconds / 60 / config.minutes, 1.0
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        checkpoint.check_continues(self._config, self._ranks.size)
        try:
            self._learner.restore(checkpoint.states[self._ranks.rank])
        except (KeyError, TypeError, ValueError) as error:
            raise CribbageError(
                f"{self._folder / FILE_NAME} does not fit its run: {error}"
            ) from None
        self.step, self.seconds = checkpoint.step, checkpoint.seconds

    def train(self, watch: Callable[[float, str], None]) -> bool:
        """Learn until the budget is spent, or save and return False when asked to stop."""
        config, ranks = self._config, self._ranks
        began = time.monotonic() - self.seconds
        self._save()
        ranks.lead(self._describe)
        curves, saved_at = ranks.lead(lambda: MetricsWriter(self._folder, self.step)), self.seconds
        remark = ""
        while self.progress < 1 and not any(ranks.gather(self._stop.is_set())):
            before = self.progress
            metrics = self._learner.improve(self.step, before)
            self._check_finite(metrics)
            seconds = ranks.lead(lambda: time.monotonic() - began)
            metrics["speed/deals_per_second"] = (
                metrics.pop("deals") * ranks.size / (seconds - self.seconds)
            )
            self.step, self.seconds = self.step + 1, seconds
            if int(self.progress * config.evaluation.times) > int(before * config.evaluation.times):
                remark = self._watch(metrics)
            ranks.lead(functools.partial(curves.log, self.step, metrics))
            watch(self.progress, remark)
            if self.seconds - saved_at >= config.checkpoint_seconds:
                self._save()
                saved_at = self.seconds
        self._save()
        return self.progress >= 1

    def _watch(self, metrics: dict[str, float]) -> str:
        """Add the agent's results to the metrics. Returns them as a remark for the progress bar."""
        remarks = []
        for name, results in self.evaluate(self._config.evaluation.games).items():
            if results["complete"]:
                for figure in ("win_rate", "points_spread"):
                    metrics[f"{figure}/{name}"] = results["bots"][0][figure]
                remarks.append(f"vs {name} {metrics[f'win_rate/{name}']:.1%}")
        return ", ".join(remarks)

    def _check_finite(self, metrics: dict[str, float]) -> None:
        sound = all(map(math.isfinite, metrics.values())) and all(
            np.isfinite(tensor).all() for tensor in self._learner.weights().tensors.values()
        )
        if not all(self._ranks.gather(sound)):
            raise CribbageError(
                f"the loss is not a number at step {self.step + 1}; the last good checkpoint is "
                f"kept in {self._folder}. Try a lower learner.learning_rate"
            )

    def _save(self) -> None:
        states = self._ranks.gather(self._learner.state())
        checkpoint = Checkpoint(self._config, self.step, self.seconds, states)
        self._ranks.lead(lambda: checkpoint.save(self._folder))
        self._ranks.lead(lambda: self._learner.weights().save(self._folder / weights.FILE_NAME))

    def _describe(self) -> None:
        versions = {"format": 1, "python": platform.python_version(), "system": platform.platform()}
        versions |= {package: importlib.metadata.version(package) for package in _PACKAGES}
        files.write(self._folder / "config.toml", self._config.to_toml())
        files.write(self._folder / "versions.json", json.dumps(versions, indent=2) + "\n")

    def evaluate(self, games: int) -> dict[str, Results]:
        """The agent's results against each of the config's opponents."""
        config, agent, results = self._config, self._learner.weights().policy(), {}
        others = config.rules.sides - 1
        for name, opponent in self._opponents.items():
            bots, seed = (str(self._folder), *[name] * others), config.seed + _WATCHING_SEED
            plan = Plan(bots, games, seed, config.rules, config.task, luck=False)
            tallies = play_all(
                plan,
                [agent, *[opponent] * others],
                config.threads or cores(),
                self._ranks,
                self._stop,
            )
            results[name] = summarise(plan, tallies)
        return results

    def finish(self) -> dict[str, Results] | None:
        """The final results, unless they are interrupted."""
        games = self._config.evaluation.final_games
        results = self.evaluate(games) if games else {}
        if not all(against["complete"] for against in results.values()):
            return None
        text = json.dumps({"format": 1, "against": results}, indent=2) + "\n"
        self._ranks.lead(lambda: files.write(self._folder / "evaluation.json", text))
        return results


@contextlib.contextmanager
def opened(
    config: Config, folder: Path, checkpoint: Checkpoint | None, ranks: Ranks, stop: threading.Event
) -> Iterator[Run]:
    """A run that is ready to train. Whatever is wrong is found before the folder is made."""
    torch.set_num_threads(1)  # The products are small: threads do better with a task each.
    torch.manual_seed(config.seed)
    with contextlib.ExitStack() as stack:

        def seat(spec: str) -> Policy:
            options = BotOptions(config.rules, discards=config.task != "pegging")
            return stack.enter_context(contextlib.closing(load_policy(spec, options)))

        frozen = [] if config.opponent.lower() == "self" else [config.opponent]
        opponents = {
            spec: seat(spec) for spec in dict.fromkeys(config.evaluation.opponents + frozen)
        }
        context = LearnerContext(
            config,
            _device(config.device),
            ranks,
            opponent=opponents[config.opponent] if frozen else None,
            start_from=None if checkpoint else _starting_weights(config),
            pool=stack.enter_context(ThreadPoolExecutor(config.threads or cores())),
        )
        learner = plugins.find(learners, "learner", config.learner_name).Learner(context)
        run = Run(config, folder, learner, opponents, ranks, stop)
        ranks.lead(lambda: stack.enter_context(folders.claimed(folder, checkpoint is not None)))
        if checkpoint is not None:
            run.restore(checkpoint)
        yield run
