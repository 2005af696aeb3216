"""Approximate policy iteration with rollouts.

Self-play (self_play.py) estimates each move's advantage by rolling it out. Here the networks are
regressed on those estimates, and the agent that takes their best move is the next policy.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from pydantic import Field

from cribbage_agents.engine.board_values import DEAL, BoardValues, deal_points, fit_board_values
from cribbage_agents.engine.play import play_deals
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.rollout.self_play import SelfPlay, TrainingBatch
from cribbage_agents.learn.learners.rollout.stored import (
    between_deals,
    checked_board,
    checked_deals,
    resume_games,
)
from cribbage_agents.learn.train_state import Networks, NetworkSettings, fast_precision, minibatches
from cribbage_agents.neural.weights import PHASES, Weights
from cribbage_agents.util import tensor_files
from cribbage_env import position
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import POINTS, REWARDS
from cribbage_env.kernel.state import Array

_START, _PLAY, _SHUFFLE = range(3)  # Streams of random numbers.


class Settings(NetworkSettings):
    """configs/default.toml explains each key."""

    shards: int = Field(8, ge=1, le=256)
    games_per_shard: int = Field(256, ge=8, le=16_384)
    rounds: int = Field(4, ge=1, le=1024)
    discard_batches: int = Field(4, ge=1, le=1024)
    play_batches: int = Field(16, ge=1, le=1024)
    discards_tried: int = Field(5, ge=2, le=15)
    discard_share: float = Field(0.15, gt=0, le=1)
    explore: float = Field(0.1, ge=0, le=1)
    board_deals: int = Field(8192, ge=64, le=2**18)
    refit_every: int = Field(20, ge=1)


class Learner:
    def __init__(self, context: LearnerContext) -> None:
        config = context.config
        assert isinstance(config.learner, Settings)
        self._context, self._config, self._settings = context, config, config.learner
        self._networks = Networks(context, config.learner, "features")
        self._reward = REWARDS.index(config.reward)
        self._blank = position.blank(config.rules, config.task)
        self._games = self._blank.repeat(self._settings.shards * self._settings.games_per_shard)
        start_all(self._games, int(context.random(_START).integers(2**63)), 0)
        self._deals = np.zeros(0, DEAL)  # The latest, which the board table is fitted to.
        unused = np.zeros((1, 1, 1, config.rules.sides), np.float32)
        self._board = BoardValues(unused, unused)

    def improve(self, step: int, progress: float) -> dict[str, float]:
        """Play a few rounds. While each is played, the networks train on the round before."""
        settings, context = self._settings, self._context
        if self._reward != POINTS and step % settings.refit_every == 0:
            self._refit_board()
        self_play = SelfPlay(
            policy=self.weights().policy(),
            opponent=context.opponent,
            blank=self._blank,
            reward=self._reward,
            board=self._board,
            discards_tried=settings.discards_tried,
            discard_share=settings.discard_share,
            explore=settings.explore,
        )
        self._networks.anneal(progress)
        shards = np.split(self._games, settings.shards)
        batches: dict[int, list[TrainingBatch]] = {}  # By phase, one from each shard.
        losses: list[list[float]] = [[], []]
        for round_ in range(settings.rounds + 1):
            training = {
                phase: context.start_torch(self._train_epoch, phase, own, (step, round_, phase))
                for phase, own in batches.items()
            }
            playing = [
                context.pool.submit(
                    self_play.play_deal, games, context.random(_PLAY, step, round_, i)
                )
                for i, games in enumerate(shards if round_ < settings.rounds else ())
            ]
            for phase, loss in training.items():
                losses[phase].append(loss())
            played = [future.result() for future in playing]
            batches = {
                phase: [by_phase[phase] for by_phase, _ in played if phase in by_phase]
                for phase in self._networks.trained_phases
            }
            recent = np.concatenate([self._deals, *(deals for _, deals in played)])
            self._deals = recent[-settings.board_deals :]
        return self._metrics(losses)

    def _metrics(self, losses: Sequence[Sequence[float]]) -> dict[str, float]:
        metrics = {
            f"loss/{PHASES[phase]}": float(np.mean(losses[phase]))
            for phase in self._networks.trained_phases
        }
        metrics["deals"] = self._settings.rounds * len(self._games)
        if self._reward != POINTS:
            totals = self._deals["total"].mean(axis=0)
            metrics["self_play/dealer_points"], metrics["self_play/pone_points"] = totals[:2]
            metrics["self_play/first_dealer_value"] = self._board.value[-1, -1, -1, 0]
        return metrics

    def _refit_board(self) -> None:
        if not len(self._deals):
            seed = int(self._context.random(_START, 1).integers(2**63))
            games = play_deals(
                self._blank, self.weights().policy(), self._settings.board_deals, seed
            )
            self._deals = deal_points(games)
        self._board = fit_board_values(self._config.rules, self._reward, self._deals)

    def _train_epoch(
        self, phase: int, shards: Sequence[TrainingBatch], address: Sequence[int]
    ) -> float:
        """One pass over a round's decisions. Returns the mean loss."""
        device, train_state = self._context.device, self._networks.by_phase[phase]
        batches = (self._settings.discard_batches, self._settings.play_batches)[phase]
        total = torch.zeros((), device=device)
        random = self._context.random(_SHUFFLE, *address)
        for context, moves, target, tried, weight in minibatches(shards, batches, random, device):
            with fast_precision(device):
                values = train_state.network(context, moves)
            # Only the differences between a decision's moves mean anything.
            error = (values.float() - target) * tried
            error = (error - error.sum(1, keepdim=True) / tried.sum(1, keepdim=True)) * tried
            loss = error.square().sum(1).dot(weight) / max(len(weight), 1)
            train_state.step(loss)
            total += loss.detach()
        return total.item() / batches

    def weights(self) -> Weights:
        return self._networks.weights()

    def state(self) -> dict[str, Array]:
        state = tensor_files.prefixed("board", self._board._asdict())
        state |= tensor_files.prefixed("games", between_deals(self._games))
        state |= tensor_files.prefixed(
            "deals", {name: self._deals[name] for name in DEAL.names or ()}
        )
        return state | self._networks.state()

    def restore(self, state: Mapping[str, Array]) -> None:
        self._games = resume_games(
            self._blank, len(self._games), tensor_files.under("games", state)
        )
        self._board = checked_board(self._config.rules, **tensor_files.under("board", state))
        self._deals = checked_deals(tensor_files.under("deals", state))
        self._networks.restore(state)
