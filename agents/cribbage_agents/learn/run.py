"""The training loop that every learner shares: budget, logging, evaluation and checkpoints."""

import contextlib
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
from cribbage_agents.bots.fingerprint import fingerprint, same_bot
from cribbage_agents.bots.specs import load_policy
from cribbage_agents.bots.subprocess_policy import BotFault, BotOptions
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn import learners
from cribbage_agents.learn.checkpoint import FILE_NAME, Checkpoint
from cribbage_agents.learn.config import Config
from cribbage_agents.learn.learner import Learner, LearnerContext
from cribbage_agents.learn.metrics import MetricsWriter
from cribbage_agents.neural import weights
from cribbage_agents.util import plugins
from cribbage_agents.util.processes import Ranks, cores
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted

# Added to the run's seed, so that no run is watched on the small seeds that people report.
_WATCHING_SEED = 10**12
_EVALUATION = "evaluation.json"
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
        opponent_fingerprint: str | None,
    ) -> None:
        self._config, self._folder, self._learner = config, folder, learner
        self._opponents, self._ranks, self._stop = opponents, ranks, stop
        self._opponent_fingerprint = opponent_fingerprint
        self.step, self.seconds = 0, 0.0
        self._saved_step = 0
        self._curves: MetricsWriter | None = None  # Only the leader has one.

    @property
    def progress(self) -> float:
        config = self._config
        return min(
            self.step / config.steps if config.steps else self.seconds / 60 / config.minutes, 1.0
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        try:
            self._learner.restore(checkpoint.states[self._ranks.rank])
        except (KeyError, TypeError, ValueError) as error:
            raise CribbageError(
                f"{self._folder / FILE_NAME} does not fit its run: {error}"
            ) from None
        self.step, self.seconds = checkpoint.step, checkpoint.seconds
        self._saved_step = self.step

    def train(self, watch: Callable[[float, str], None]) -> bool:
        """Learn until the budget is spent, or save and return False when asked to stop."""
        config, ranks = self._config, self._ranks
        began = time.monotonic() - self.seconds
        self._save()
        ranks.lead(self._begin_files)
        remark, saved_at = "", self.seconds
        while self.progress < 1 and not any(ranks.gather(self._stop.is_set())):
            before = self.progress
            metrics = self._learner.improve(self.step, before)
            self._check_finite(metrics)
            seconds = ranks.lead(lambda: time.monotonic() - began)
            metrics["speed/deals_per_second"] = (
                metrics.pop("deals") * ranks.size / (seconds - self.seconds)
            )
            self.step, self.seconds = self.step + 1, seconds
            self._log(metrics)
            if int(self.progress * config.evaluation.times) > int(before * config.evaluation.times):
                remark = self._watch()
            watch(self.progress, remark)
            if self.seconds - saved_at >= config.checkpoint_seconds:
                self._save()
                saved_at = self.seconds
        self._save()
        return self.progress >= 1

    def close(self) -> None:
        if self._curves is not None:
            self._curves.close()

    def _log(self, metrics: dict[str, float]) -> None:
        if self._curves is not None:
            self._curves.log(self.step, metrics)

    def _watch(self) -> str:
        """Log the agent's results. Returns them as a remark for the progress bar."""
        try:
            against = self.evaluate(self._config.evaluation.games)
        except BotFault:
            self._save()
            raise
        remarks = []
        for name, results in against.items():
            if results["complete"]:
                agent = results["bots"][0]
                self._log({f"{key}/{name}": agent[key] for key in ("win_rate", "points_spread")})
                remarks.append(f"vs {name} {agent['win_rate']:.1%}")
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
        checkpoint = Checkpoint(
            self._config, self.step, self.seconds, states, self._opponent_fingerprint
        )
        self._ranks.lead(lambda: self._write(checkpoint))
        self._saved_step = self.step

    def _write(self, checkpoint: Checkpoint) -> None:
        if self.step != self._saved_step:  # The evaluation is of weights that are about to go.
            (self._folder / _EVALUATION).unlink(missing_ok=True)
        checkpoint.save(self._folder)
        if self._curves is not None:
            self._curves.flush()
        self._learner.weights().save(self._folder / weights.FILE_NAME)

    def _begin_files(self) -> None:
        versions = {"format": 1, "python": platform.python_version(), "system": platform.platform()}
        versions |= {package: importlib.metadata.version(package) for package in _PACKAGES}
        files.write(self._folder / "config.toml", self._config.to_toml())
        files.write(self._folder / "versions.json", json.dumps(versions, indent=2) + "\n")
        self._curves = MetricsWriter(self._folder, self.step)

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
        self._ranks.lead(lambda: files.write(self._folder / _EVALUATION, text))
        return results


@contextlib.contextmanager
def opened(
    config: Config, folder: Path, checkpoint: Checkpoint | None, ranks: Ranks, stop: threading.Event
) -> Iterator[Run]:
    """A run that is ready to train. Whatever is wrong is found before anything is written."""
    torch.set_num_threads(1)  # The products are small: threads do better with a task each.
    torch.manual_seed(config.seed)
    with contextlib.ExitStack() as stack:

        def seat(spec: str) -> Policy:
            options = BotOptions(config.rules, discards=config.task != "pegging")
            return stack.enter_context(contextlib.closing(load_policy(spec, options)))

        specs = {name: name for name in config.evaluation.opponents}
        frozen, known = config.opponent.lower() != "self", None
        if frozen:
            spec = same_bot(config.opponent, checkpoint.opponent) if checkpoint else config.opponent
            specs[config.opponent], known = spec, fingerprint(spec)
        opponents = {name: seat(spec) for name, spec in specs.items()}
        context = LearnerContext(
            config,
            _device(config.device),
            ranks,
            opponent=opponents[config.opponent] if frozen else None,
            start_from=None if checkpoint else _starting_weights(config),
            pool=stack.enter_context(ThreadPoolExecutor(config.threads or cores())),
        )
        learner = plugins.find(learners, "learner", config.learner_name).Learner(context)
        run = Run(config, folder, learner, opponents, ranks, stop, known)
        stack.callback(run.close)
        if checkpoint is not None:
            run.restore(checkpoint)
        yield run
