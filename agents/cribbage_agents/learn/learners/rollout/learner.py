"""Approximate policy iteration with rollouts.

Self-play (self_play.py) estimates each move's advantage by rolling it out. Here the networks are
regressed on those estimates, and the next policy is greedy in the discard and a softmax
in the play.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import torch

from cribbage_agents.agent import champions
from cribbage_agents.agent.policy import Agent
from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.rollout.losses import error_of_the_prior, losses
from cribbage_agents.learn.learners.rollout.self_play import PlayedDeal, SelfPlay, TrainingBatch
from cribbage_agents.learn.learners.rollout.settings import Settings
from cribbage_agents.learn.learners.rollout.stored import (
    between_deals,
    resume_games,
)
from cribbage_agents.learn.learners.rollout.tables import FittedTables
from cribbage_agents.learn.past_agents import PastAgents
from cribbage_agents.learn.same_game import game_differences
from cribbage_agents.learn.train_state import Networks, fast_precision, minibatches
from cribbage_agents.util import tensor_files
from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import POINTS, REWARDS
from cribbage_env.kernel.state import DISCARD, Array

_START, _PLAY, _SHUFFLE, _BOARD, _OPPONENT = range(5)  # Streams of random numbers.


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
        self._context = context
        self._settings = config.learner
        self._networks = Networks(context, config.learner, "features")
        self._reward = REWARDS.index(config.reward)
        self._blank = position.blank(config.rules, config.task, ranks=config.ranks or None)
        self._games = self._blank.repeat(self._settings.shards * self._settings.games_per_shard)
        start_all(self._games, context.seed(_START), 0)
        self._tables = FittedTables(context, config.learner, self._blank)
        self._teacher = _load_teacher(config.learner.teacher, context)
        self._past_agents = PastAgents(context, config.learner)

    def prepare(self) -> None:
        self._refit(0)

    def _refit(self, step: int) -> None:
        self._tables.refit(step, self.weights().policy(), self._context.seed(_BOARD, step))

    def improve(self, step: int, progress: float) -> dict[str, float]:
        """Play a few rounds. While each is played, the networks train on the round before."""
        context = self._context
        if step > 0 and self._tables.are_due(step):
            self._refit(step)
        self._networks.anneal(progress)
        self_plays = self._self_plays(step)

        errors: dict[int, list[Array]] = {phase: [] for phase in self._networks.trained_phases}
        batches = self._collect(self._start_round(self_plays, step, 0))
        for round_ in range(1, self._settings.rounds + 1):
            training = {
                phase: context.start_torch(self._train_epoch, phase, own, (step, round_, phase))
                for phase, own in batches.items()
            }
            is_last = round_ == self._settings.rounds
            playing = [] if is_last else self._start_round(self_plays, step, round_)
            for phase, wait_for_error in training.items():
                errors[phase].append(wait_for_error())
            batches = self._collect(playing)
        return self._metrics(errors)

    def _self_plays(self, step: int) -> list[SelfPlay]:
        """One for each shard, with that shard's opponent."""
        settings = self._settings
        now = self.weights()
        self_play = SelfPlay(
            policy=now.policy(),
            opponent=None,
            teacher=self._teacher,
            blank=self._blank,
            reward=self._reward,
            board=self._tables.board,
            played=self._context.played,
            discards_tried=settings.discards_tried,
            discard_share=settings.discard_share,
            first_card_share=settings.first_card_share,
            explore=settings.explore,
            endgame_share=settings.endgame_share,
        )
        random = self._context.random(_OPPONENT, step)
        opponents = self._past_agents.opponents(step, settings.shards, now, random)
        return [dataclasses.replace(self_play, opponent=opponent) for opponent in opponents]

    def _start_round(
        self, self_plays: Sequence[SelfPlay], step: int, round_: int
    ) -> list[Future[PlayedDeal]]:
        """Set each shard's games playing one deal, on the threads."""
        playing = []
        for shard, games in enumerate(np.split(self._games, len(self_plays))):
            random = self._context.random(_PLAY, step, round_, shard)
            playing.append(self._context.pool.submit(self_plays[shard].play_deal, games, random))
        return playing

    def _collect(self, playing: Sequence[Future[PlayedDeal]]) -> dict[int, list[TrainingBatch]]:
        """Wait for a round. Returns a batch from each shard, by phase."""
        played = [future.result() for future in playing]
        for shard in played:
            self._tables.add_deals(shard.points)
        return {
            phase: [shard.batches[phase] for shard in played if phase in shard.batches]
            for phase in self._networks.trained_phases
        }

    def _metrics(self, errors: Mapping[int, Sequence[Array]]) -> dict[str, float]:
        metrics = self._networks.diagnostics()
        for phase, by_round in errors.items():
            error, prior_error = np.mean(by_round, axis=0).tolist()
            metrics[f"loss/{PHASES[phase]}"] = error
            metrics[f"explained_variance/{PHASES[phase]}"] = 1 - error / (prior_error + 1e-12)
        if self._reward != POINTS:
            totals = self._tables.deals["total"].mean(axis=0)
            metrics["self_play/dealer_points"] = totals[0]
            metrics["self_play/pone_points"] = totals[1]
            metrics["self_play/first_dealer_value"] = self._tables.board.value[-1, -1, -1, 0]
        return metrics

    def _train_epoch(
        self, phase: int, shards: Sequence[TrainingBatch], address: Sequence[int]
    ) -> Array:
        """One pass over a round's decisions. Returns the mean squared error, and the prior's."""
        settings = self._settings
        device = self._context.device
        train_state = self._networks.by_phase[phase]
        batches = settings.discard_batches if phase == DISCARD else settings.play_batches
        teacher_weight = settings.teacher_weight if self._teacher else 0.0
        total = torch.zeros(2, device=device)
        for batch in minibatches(shards, batches, self._context.random(_SHUFFLE, *address), device):
            with fast_precision(device):
                loss, squared_error = losses(train_state.network, teacher_weight, *batch)
            train_state.step(loss)
            total += torch.stack([squared_error.detach(), error_of_the_prior(*batch)])
        return total.cpu().numpy() / batches

    def weights(self) -> Weights:
        weights = self._networks.weights()
        temperatures = (0.0, self._settings.temperature)  # It always makes its best discard.
        tensors = weights.tensors | self._tables.for_weights()
        return dataclasses.replace(weights, tensors=tensors, temperatures=temperatures)

    def state(self) -> dict[str, Array]:
        games = tensor_files.prefixed("games", between_deals(self._games))
        return games | self._tables.state() | self._networks.state() | self._past_agents.state()

    def restore(self, state: Mapping[str, Array]) -> None:
        self._games = resume_games(
            self._blank, len(self._games), tensor_files.under("games", state)
        )
        self._tables.restore(state)
        self._networks.restore(state)
        self._past_agents.restore(state)
