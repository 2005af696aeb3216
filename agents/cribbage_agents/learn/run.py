"""The training loop that every learner shares: budget, logging, evaluation and checkpoints."""

import contextlib
import dataclasses
import importlib.metadata
import json
import os
import platform
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from cribbage_agents.agent import weights
from cribbage_agents.agent.migrations import upgrade_tables
from cribbage_agents.arena.summary import Results
from cribbage_agents.bots.process.subprocess_policy import BotFault, BotOptions
from cribbage_agents.bots.specs import Spec
from cribbage_agents.bots.trained import trained_policy
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn import inputs, learners, stored_code
from cribbage_agents.learn.checkpoint import FILE_NAME, Checkpoint, Origin
from cribbage_agents.learn.evaluation import Watcher
from cribbage_agents.learn.launch import Launch
from cribbage_agents.learn.learner import Learner, LearnerContext
from cribbage_agents.learn.metrics import MetricsWriter
from cribbage_agents.learn.opponents import Opponents, seat_opponents
from cribbage_agents.learn.outside_learner import OutsideLearner
from cribbage_agents.util import plugins, tensor_files
from cribbage_agents.util.processes import cores
from cribbage_agents.util.progress import Progress
from cribbage_agents.util.stopwatch import Stopwatch
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted

_EVALUATION = "evaluation.json"
_SNAPSHOTS = "snapshots"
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


class Run:
    def __init__(
        self,
        launch: Launch,
        learner: Learner,
        opponents: Opponents,
        origin: Origin,
        stop: threading.Event,
    ) -> None:
        self._config = launch.config
        self._folder = launch.folder
        self._ranks = launch.ranks
        self._learner = learner
        self._origin = origin
        self._stop = stop
        self._watcher = Watcher(launch.config, opponents.watched, launch.ranks, stop)
        self.step = 0
        self.seconds = 0.0
        self._saved_step = 0
        self._curves: MetricsWriter | None = None  # Only the leader has one.

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        if self._config.steps:
            return min(self.step / self._config.steps, 1.0)
        return min(self.seconds / 60 / self._config.minutes, 1.0)

    def restore(self, checkpoint: Checkpoint) -> None:
        try:
            self._learner.restore(checkpoint.states[self._ranks.rank])
        except (KeyError, TypeError, ValueError) as error:
            raise CribbageError(
                f"{self._folder / FILE_NAME} does not fit its run: {error}"
            ) from None
        self.step = checkpoint.step
        self.seconds = checkpoint.seconds
        self._saved_step = self.step

    def train(self, show: Progress) -> bool:
        """Learn until the budget is spent, or save and return False when asked to stop."""
        with contextlib.closing(Stopwatch(self.seconds)) as stopwatch:
            self._save()
            self._ranks.lead(self._begin_files)
            remark = ""
            saved_at = self.seconds
            while self.progress < 1 and not any(self._ranks.gather(self._stop.is_set())):
                if self.step == 0:
                    remark = self._start()
                before = self.progress
                self._improve(stopwatch)
                self._snapshot_if_due()
                remark = self._watch_progress(before) or remark
                show(self.progress, remark)
                if self.seconds - saved_at >= self._config.checkpoint_seconds:
                    self._save()
                    saved_at = self.seconds
        self._save()
        return self.progress >= 1

    def _improve(self, stopwatch: Stopwatch) -> None:
        metrics = self._learner.improve(self.step, self.progress)
        self._check_finite(metrics)
        # The least, since the other ranks only wait while one is suspended.
        seconds = min(self._ranks.gather(stopwatch.read()))
        if "deals" in metrics:
            deals = metrics.pop("deals") * self._ranks.size
            metrics["speed/deals_per_second"] = deals / (seconds - self.seconds)
        self.step += 1
        self.seconds = seconds
        self._log(metrics)

    def close(self) -> None:
        if self._curves is not None:
            self._curves.close()

    def _flush_curves(self) -> None:
        if self._curves is not None:
            self._curves.flush()

    def _log(self, metrics: dict[str, float]) -> None:
        if self._curves is not None:
            self._curves.log(self.step, metrics)

    def _agent(self, agent_weights: weights.Weights) -> Policy:
        """The leader's, which is the one that is saved. Each rank fits tables of its own."""
        tensors = self._ranks.lead(lambda: agent_weights.tensors)
        leaders = dataclasses.replace(agent_weights, tensors=tensors)
        return trained_policy(str(self._folder), leaders, BotOptions(self._config.rules))

    def _matches(self, agent_weights: weights.Weights, games: int) -> dict[str, Results]:
        if not games:
            return {}
        return self._watcher.matches(str(self._folder), self._agent(agent_weights), games)

    def _start(self) -> str:
        """Keep the agent as it is before any training, and begin each curve with it."""
        self._learner.prepare()
        self._origin = dataclasses.replace(self._origin, weights=self._learner.weights().tensors)
        evaluation = self._config.evaluation
        self._snapshot_if_due()
        return self._watch(evaluation.times > 0, evaluation.exploit_times > 0)

    def _watch_progress(self, before: float) -> str:
        """Log the results that have fallen due since the progress was `before`."""

        def due(times: int) -> bool:
            return int(self.progress * times) > int(before * times)

        evaluation = self._config.evaluation
        # `finish` finds the last exploitability, when the weights have been saved.
        return self._watch(
            due(evaluation.times), due(evaluation.exploit_times) and self.progress < 1
        )

    def _watch(self, matches: bool, exploitability: bool) -> str:
        """Log these results. Returns them as a remark for the progress bar."""
        remarks = []
        try:
            if matches:
                remarks += self._watch_matches()
            if exploitability:
                if self.step:
                    self._save()  # It may take minutes, or more memory than there is.
                found = self._watch_exploitability()
                if found is not None:
                    remarks.append(f"exploitability {found:.3f}")
        except BotFault:
            self._save()
            raise
        return ", ".join(remarks)

    def _watch_matches(self) -> list[str]:
        remarks = []
        against = self._matches(self._learner.weights(), self._config.evaluation.games)
        for name, results in against.items():
            if results["complete"]:
                agent = results["bots"][0]
                self._log({f"{key}/{name}": agent[key] for key in ("win_rate", "points_spread")})
                remarks.append(f"vs {name} {agent['win_rate']:.1%}")
        return remarks

    def _watch_exploitability(self) -> float | None:
        found = self._watcher.exploitability(self._agent(self._learner.weights()))
        if found is not None:
            self._log({"exploitability": found})
        if self.step == 0:
            self._origin = dataclasses.replace(self._origin, exploitability=found)
        return found

    def _snapshot_if_due(self) -> None:
        every = self._config.snapshot_every
        if every and self.step % every == 0:
            self._ranks.lead(self._snapshot)

    def _snapshot(self) -> None:
        folder = self._folder / _SNAPSHOTS
        with files.explained("write", folder):
            folder.mkdir(exist_ok=True)
        self._learner.weights().save(folder / f"step-{self.step:06d}.safetensors")

    def _check_finite(self, metrics: dict[str, float]) -> None:
        numbers: list[Any] = [*metrics.values(), *self._learner.weights().tensors.values()]
        sound = all(np.isfinite(number).all() for number in numbers)
        if not all(self._ranks.gather(sound)):
            raise CribbageError(
                f"the loss is not a number at step {self.step + 1}; the last good checkpoint is "
                f"kept in {self._folder}. Try a lower learner.learning_rate"
            )

    def _save(self) -> None:
        states = self._ranks.gather(self._learner.state())
        checkpoint = Checkpoint(self._config, self.step, self.seconds, states, self._origin)
        self._ranks.lead(lambda: self._write(checkpoint))
        self._saved_step = self.step

    def _write(self, checkpoint: Checkpoint) -> None:
        if self.step != self._saved_step:  # The evaluation is of weights that are about to go.
            (self._folder / _EVALUATION).unlink(missing_ok=True)
        checkpoint.save(self._folder)
        self._flush_curves()
        if self.step != self._saved_step or not self._weights_are_saved():
            self._learner.weights().save(self._folder / weights.FILE_NAME)

    def _weights_are_saved(self) -> bool:
        """A resume that learns nothing leaves the file alone, unless a kill left it behind."""
        try:
            header, saved = tensor_files.load(self._folder / weights.FILE_NAME, "weights")
        except CribbageError:
            return False
        upgrade_tables(header, saved)
        tensors = self._learner.weights().tensors
        return all(np.array_equal(tensor, tensors.get(name, ())) for name, tensor in saved.items())

    def _begin_files(self) -> None:
        versions = {"format": 1, "python": platform.python_version(), "system": platform.platform()}
        versions |= {package: importlib.metadata.version(package) for package in _PACKAGES}
        files.write(self._folder / "config.toml", self._config.to_toml())
        files.write(self._folder / "versions.json", json.dumps(versions, indent=2) + "\n")
        inputs.keep_code(self._config, self._folder)
        stored_code.sign(self._folder, self._config)
        self._curves = MetricsWriter(self._folder, self.step)

    def finish(self) -> dict[str, Any] | None:
        """What evaluation.json holds, unless finding it is interrupted."""
        evaluation = self._config.evaluation
        trained = self._learner.weights()
        against = self._matches(trained, evaluation.final_games)
        before: dict[str, Any] = {"against": {}}
        if self._origin.weights:
            untrained = dataclasses.replace(trained, tensors=self._origin.weights)
            before["against"] = self._matches(untrained, evaluation.final_games)
        if self._origin.exploitability is not None:
            before["exploitability"] = self._origin.exploitability
        played = [*against.values(), *before["against"].values()]
        if not all(results["complete"] for results in played):
            return None
        final: dict[str, Any] = {"format": 1, "against": against, "before": before}
        if evaluation.exploit_times:
            final["exploitability"] = self._watch_exploitability()
            if final["exploitability"] is None:
                return None
            self._ranks.lead(self._flush_curves)
        text = json.dumps(final, indent=2) + "\n"
        self._ranks.lead(lambda: files.write(self._folder / _EVALUATION, text))
        return final


def _new_learner(context: LearnerContext) -> Learner:
    if context.config.outside_learner:
        return OutsideLearner(context)
    return plugins.find(learners, "learner", context.config.learner_name).Learner(context)


@contextlib.contextmanager
def opened(launch: Launch, objects: Mapping[str, Spec], stop: threading.Event) -> Iterator[Run]:
    """A run that is ready to train. Whatever is wrong is found before anything is written.

    `objects` are the opponents that the config has only a stand-in for.
    """
    config = launch.config
    checkpoint = launch.checkpoint
    with contextlib.ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)  # The products are small: threads do better with a task each.
        known = None
        if checkpoint is not None:
            known = checkpoint.origin.opponents
            inputs.check_unchanged(config, checkpoint.origin.digests, launch.folder)
        digests = inputs.digests(config)
        opponents = seat_opponents(config, objects, known, launch.champions, stack)
        context = LearnerContext(
            config=config,
            device=_device(config.device),
            ranks=launch.ranks,
            pool=stack.enter_context(ThreadPoolExecutor(config.threads or cores())),
            opponents=opponents.trained_against,
            start_from=launch.start_from,
            resumed=checkpoint is not None,
        )
        stack.enter_context(torch.random.fork_rng(devices=[]))  # The caller's is left as it was.
        torch.manual_seed(config.seed)
        learner = _new_learner(context)
        if checkpoint is None:
            origin = Origin(opponents.fingerprints, launch.champions, digests, {})
        else:
            origin = dataclasses.replace(
                checkpoint.origin,
                opponents=opponents.fingerprints,
                champions=launch.champions,
                digests=digests,
            )
        run = Run(launch, learner, opponents, origin, stop)
        stack.callback(run.close)
        if checkpoint is not None:
            run.restore(checkpoint)
        yield run
