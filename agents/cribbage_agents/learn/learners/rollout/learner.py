"""Approximate policy iteration with rollouts.

Self-play (self_play.py) estimates each move's advantage by rolling it out. Here the networks are
regressed on those estimates, and the next policy is greedy in the discard and a softmax
in the play.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from cribbage_agents.agent import champions
from cribbage_agents.agent.policy import Agent
from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.rollout.losses import losses
from cribbage_agents.learn.learners.rollout.self_play import SelfPlay, TrainingBatch
from cribbage_agents.learn.learners.rollout.settings import Settings
from cribbage_agents.learn.learners.rollout.stored import (
    between_deals,
    resume_games,
)
from cribbage_agents.learn.learners.rollout.tables import FittedTables
from cribbage_agents.learn.start_from import game_differences
from cribbage_agents.learn.train_state import Networks, fast_precision, minibatches
from cribbage_agents.util import tensor_files
from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import POINTS, REWARDS
from cribbage_env.kernel.state import Array

_START, _PLAY, _SHUFFLE, _BOARD = range(4)  # Streams of random numbers.


def _load_teacher(name: str, context: LearnerContext) -> Agent | None:
    if not name:
        return None
    config = context.config
    teacher = Weights.load(champions.find(name, config.rules.players) or Path(name))
    if teacher.encoding not in ("features", "replies"):  # Other agents' values are not in points.
        raise CribbageError(
            f"learner.teacher must be a champion or a rollout run, and {name} is not"
        )
    if context.resumed:  # Release 0.1.0 let a run begin with a teacher of another game.
        teacher.check_fit(name, config.rules, config.has_discards)
    elif differences := game_differences(teacher, config):
        raise CribbageError(
            f"learner.teacher must have learned this run's game, and {name} was trained with "
            f"{', '.join(differences)}. To adapt it to this game, give it as start_from"
        )
    return teacher.policy()


class Learner:
    def __init__(self, context: LearnerContext) -> None:
        config = context.config
        assert isinstance(config.learner, Settings)
        self._context, self._config, self._settings = context, config, config.learner
        self._networks = Networks(context, config.learner, "features")
        self._reward = REWARDS.index(config.reward)
        self._blank = position.blank(config.rules, config.task, ranks=config.ranks or None)
        self._games = self._blank.repeat(self._settings.shards * self._settings.games_per_shard)
        start_all(self._games, int(context.random(_START).integers(2**63)), 0)
        self._tables = FittedTables(context, config.learner, self._blank)
        self._teacher = _load_teacher(config.learner.teacher, context)

    def improve(self, step: int, progress: float) -> dict[str, float]:
        """Play a few rounds. While each is played, the networks train on the round before."""
        settings, context = self._settings, self._context
        if self._tables.are_due(step):
            seed = int(context.random(_BOARD, step).integers(2**63))
            self._tables.refit(step, self.weights().policy(), seed)
        self_play = SelfPlay(
            policy=self.weights().policy(),
            opponent=None,
            teacher=self._teacher,
            blank=self._blank,
            reward=self._reward,
            board=self._tables.board,
            discards_tried=settings.discards_tried,
            discard_share=settings.discard_share,
            first_card_share=settings.first_card_share,
            explore=settings.explore,
            endgame_share=settings.endgame_share,
        )
        self._networks.anneal(progress)
        shards = np.split(self._games, settings.shards)
        self_plays = [
            dataclasses.replace(self_play, opponent=context.opponent(step * len(shards) + i))
            for i in range(len(shards))
        ]
        batches: dict[int, list[TrainingBatch]] = {}  # By phase, one from each shard.
        errors: list[list[float]] = [[], []]
        for round_ in range(settings.rounds + 1):
            training = {
                phase: context.start_torch(self._train_epoch, phase, own, (step, round_, phase))
                for phase, own in batches.items()
            }
            playing = [
                context.pool.submit(
                    self_plays[i].play_deal, games, context.random(_PLAY, step, round_, i)
                )
                for i, games in enumerate(shards if round_ < settings.rounds else ())
            ]
            for phase, loss in training.items():
                errors[phase].append(loss())
            played = [future.result() for future in playing]
            batches = {
                phase: [by_phase[phase] for by_phase, _ in played if phase in by_phase]
                for phase in self._networks.trained_phases
            }
            for _, deals in played:
                self._tables.add_deals(deals)
        return self._metrics(errors)

    def _metrics(self, errors: Sequence[Sequence[float]]) -> dict[str, float]:
        metrics = {
            f"loss/{PHASES[phase]}": float(np.mean(errors[phase]))
            for phase in self._networks.trained_phases
        }
        metrics["deals"] = self._settings.rounds * len(self._games)
        if self._reward != POINTS:
            totals = self._tables.deals["total"].mean(axis=0)
            metrics["self_play/dealer_points"], metrics["self_play/pone_points"] = totals[:2]
            metrics["self_play/first_dealer_value"] = self._tables.board.value[-1, -1, -1, 0]
        return metrics

    def _train_epoch(
        self, phase: int, shards: Sequence[TrainingBatch], address: Sequence[int]
    ) -> float:
        """One pass over a round's decisions. Returns the mean squared error."""
        device, train_state = self._context.device, self._networks.by_phase[phase]
        batches = (self._settings.discard_batches, self._settings.play_batches)[phase]
        teacher_weight = self._settings.teacher_weight if self._teacher else 0.0
        total = torch.zeros((), device=device)
        for batch in minibatches(shards, batches, self._context.random(_SHUFFLE, *address), device):
            with fast_precision(device):
                loss, squared_error = losses(train_state.network, teacher_weight, *batch)
            train_state.step(loss)
            total += squared_error.detach()
        return total.item() / batches

    def weights(self) -> Weights:
        weights, temperatures = self._networks.weights(), (0.0, self._settings.temperature)
        tensors = weights.tensors | self._tables.for_weights()
        return dataclasses.replace(weights, tensors=tensors, temperatures=temperatures)

    def state(self) -> dict[str, Array]:
        games = tensor_files.prefixed("games", between_deals(self._games))
        return games | self._tables.state() | self._networks.state()

    def restore(self, state: Mapping[str, Array]) -> None:
        self._games = resume_games(
            self._blank, len(self._games), tensor_files.under("games", state)
        )
        self._tables.restore(state)
        self._networks.restore(state)
