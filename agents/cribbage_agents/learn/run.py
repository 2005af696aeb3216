"""The training loop that every learner shares: budget, logging, evaluation and checkpoints."""

import contextlib
import dataclasses
import importlib.metadata
import json
import os
import platform
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

from cribbage_agents.agent import snapshots, weights
from cribbage_agents.agent.migrations import upgrade_tables
from cribbage_agents.arena.summary import Results
from cribbage_agents.bots.process.subprocess_policy import BotFault, BotOptions
from cribbage_agents.bots.specs import Spec
from cribbage_agents.bots.trained import trained_policy
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn import inputs, learners, stored_code
from cribbage_agents.learn.checkpoint import FILE_NAME, Checkpoint, History, Origin
from cribbage_agents.learn.counting import PlayCounter
from cribbage_agents.learn.evaluation import Watcher, match_metrics
from cribbage_agents.learn.events import EventWriter
from cribbage_agents.learn.launch import Launch
from cribbage_agents.learn.learner import Learner, LearnerContext
from cribbage_agents.learn.metrics import COSTS, COUNTS
from cribbage_agents.learn.metrics import FILE_NAME as METRICS_FILE
from cribbage_agents.learn.opponents import Opponents, seat_opponents
from cribbage_agents.learn.outside_learner import OutsideLearner
from cribbage_agents.util import plugins, tensor_files
from cribbage_agents.util.processes import cores
from cribbage_agents.util.progress import Progress
from cribbage_agents.util.stopwatch import Stopwatch
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted

_EVALUATION = "evaluation.json"
_MATCHES = "matches"
_EXPLOITABILITY = "exploitability"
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
        played: PlayCounter,
        opponents: Opponents,
        origin: Origin,
        stop: threading.Event,
    ) -> None:
        self._config = launch.config
        self._folder = launch.folder
        self._ranks = launch.ranks
        self._learner = learner
        self._played = played
        self._origin = origin
        self._history = History()
        self._stop = stop
        self._watcher = Watcher(launch.config, opponents.watched, launch.ranks, stop)
        self.step = 0
        self.seconds = 0.0
        self._saved_step = 0
        self._events: EventWriter | None = None  # Only the leader has one.

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        if self.step == 0:  # However long it has taken to start, a run takes a step.
            return 0.0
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
        self._history = checkpoint.history
        self._saved_step = self.step

    def train(self, show: Progress) -> bool:
        """Learn until the budget is spent, or save and return False when asked to stop."""
        with contextlib.closing(Stopwatch(self.seconds)) as stopwatch:
            self._save()
            self._ranks.lead(self._begin_files)
            saved_at = self.seconds
            if not self._history.table.lines:
                self._start(stopwatch)
            remark = self._watch()  # At step 0, or where a stop cut it short.
            while self.progress < 1 and not any(self._ranks.gather(self._stop.is_set())):
                before = self.progress
                self._improve(stopwatch)
                self._snapshot_if_due()
                self._history.due = self._fallen_due(before)
                remark = self._watch() or remark
                show(self.progress, remark)
                if self.seconds - saved_at >= self._config.checkpoint_seconds:
                    self._save()
                    saved_at = self.seconds
        self._save()
        return self.progress >= 1 and not self._history.due

    def _start(self, stopwatch: Stopwatch) -> None:
        """Keep the agent as it is before any training, and begin each curve with it."""
        began = time.process_time()
        self._learner.prepare()
        self._add_costs(began, {})
        self.seconds = min(self._ranks.gather(stopwatch.read()))
        self._log(self._history.costs | {"seconds": self.seconds})
        self._origin = dataclasses.replace(self._origin, weights=self._learner.weights().tensors)
        self._snapshot_if_due()
        self._history.due = [name for name, times in self._times_watched().items() if times]

    def _improve(self, stopwatch: Stopwatch) -> None:
        began = time.process_time()
        metrics = self._learner.improve(self.step, self.progress)
        self._check_finite(metrics)
        counts = {name: metrics.pop(name) for name in COUNTS if name in metrics}
        deals = self._add_costs(began, counts)["deals"]
        # The least, since the other ranks only wait while one is suspended.
        seconds = min(self._ranks.gather(stopwatch.read()))
        metrics["speed/deals_per_second"] = deals / max(seconds - self.seconds, 1e-9)
        self.step += 1
        self.seconds = seconds
        self._log(self._history.costs | {"seconds": seconds} | metrics)

    def _add_costs(self, began: float, counts: dict[str, float]) -> dict[str, float]:
        """Add and return what all ranks have spent since the processor's clock read `began`.

        `counts` are the learner's own, where it gives any.
        """
        own = self._played.take() | counts | {"cpu_seconds": time.process_time() - began}
        by_rank = self._ranks.gather(own)
        spent = {name: sum(costs[name] for costs in by_rank) for name in COSTS}
        for name in COSTS:
            self._history.costs[name] += spent[name]
        return spent

    def close(self) -> None:
        if self._events is not None:
            self._events.close()

    def _log(self, metrics: dict[str, float]) -> None:
        self._history.table.record(self.step, metrics)
        if self._events is not None:
            self._events.log(self.step, metrics)

    def _agent(self, agent_weights: weights.Weights) -> Policy:
        """The leader's, which is the one that is saved. Each rank fits tables of its own."""
        tensors = self._ranks.lead(lambda: agent_weights.tensors)
        leaders = dataclasses.replace(agent_weights, tensors=tensors)
        return trained_policy(str(self._folder), leaders, BotOptions(self._config.rules))

    def _matches(self, agent_weights: weights.Weights, games: int) -> dict[str, Results]:
        if not games:
            return {}
        return self._watcher.matches(str(self._folder), self._agent(agent_weights), games)

    def _times_watched(self) -> dict[str, int]:
        evaluation = self._config.evaluation
        return {_MATCHES: evaluation.times, _EXPLOITABILITY: evaluation.exploit_times}

    def _fallen_due(self, before: float) -> list[str]:
        """The evaluations that have, since the progress was `before`."""
        watched = self._times_watched()
        if self.progress >= 1:  # `finish` finds the last one, when the weights have been saved.
            del watched[_EXPLOITABILITY]
        return [name for name, n in watched.items() if int(self.progress * n) > int(before * n)]

    def _watch(self) -> str:
        """Log the results that are due. Returns them as a remark for the progress bar.

        What a stop or a kill cuts short is still due when the run is resumed.
        """
        due = self._history.due
        due[:] = [name for name in due if self._times_watched().get(name)]
        remarks = []
        try:
            if _MATCHES in due:
                against = self._matches(self._learner.weights(), self._config.evaluation.games)
                if all(results["complete"] for results in against.values()):
                    self._log(match_metrics(against))
                    due.remove(_MATCHES)
                    for name, results in against.items():
                        remarks.append(f"vs {name} {results['bots'][0]['win_rate']:.1%}")
            if _EXPLOITABILITY in due:
                if self.step:
                    self._save()  # It may take minutes, or more memory than there is.
                found = self._watch_exploitability()
                if found is not None:
                    due.remove(_EXPLOITABILITY)
                    remarks.append(f"exploitability {found:.3f}")
        except BotFault:
            self._save()
            raise
        return ", ".join(remarks)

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
        file = snapshots.file_of(self._folder, self.step)
        with files.explained("write", file.parent):
            file.parent.mkdir(exist_ok=True)
        self._learner.weights().save(file)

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
        checkpoint = Checkpoint(
            self._config, self.step, self.seconds, states, self._origin, self._history
        )
        self._ranks.lead(lambda: self._write(checkpoint))
        self._saved_step = self.step

    def _write(self, checkpoint: Checkpoint) -> None:
        if self.step != self._saved_step:  # The evaluation is of weights that are about to go.
            (self._folder / _EVALUATION).unlink(missing_ok=True)
        checkpoint.save(self._folder)
        files.write(self._folder / METRICS_FILE, self._history.table.to_csv())
        if self._events is not None:
            self._events.flush()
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
        self._events = EventWriter(self._folder, self.step)

    def _record_final_matches(self, step: int, against: dict[str, Results]) -> None:
        """They take the place of the step's watched games, unless those were more."""
        evaluation = self._config.evaluation
        watched_more = evaluation.times and evaluation.games > evaluation.final_games
        if step >= self._history.table.first_step and not watched_more:
            self._history.table.record(step, match_metrics(against))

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
        self._record_final_matches(0, before["against"])
        self._record_final_matches(self.step, against)
        self._save()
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
            played=PlayCounter(),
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
        run = Run(launch, learner, context.played, opponents, origin, stop)
        stack.callback(run.close)
        if checkpoint is not None:
            run.restore(checkpoint)
        yield run
