"""Approximate policy iteration with rollouts.

Self-play (self_play.py) estimates each move's advantage by rolling it out. Here the networks are
regressed on those estimates, and the next policy is greedy in the discard and a softmax
in the play.
"""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from pydantic import Field

from cribbage_agents.engine.board_fit import fit_board_values, fit_to_policy
from cribbage_agents.engine.board_knots import to_stored
from cribbage_agents.engine.board_values import DEAL, BoardValues, checked_board, deal_points
from cribbage_agents.engine.play import play_deals
from cribbage_agents.learn.config import NameOrClass
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.rollout.self_play import SelfPlay, TrainingBatch
from cribbage_agents.learn.learners.rollout.stored import (
    between_deals,
    checked_deals,
    resume_games,
)
from cribbage_agents.learn.train_state import Networks, NetworkSettings, fast_precision, minibatches
from cribbage_agents.neural.networks import reply_mlp
from cribbage_agents.neural.weights import PHASES, Weights
from cribbage_agents.util import tensor_files
from cribbage_agents.util.processes import cores
from cribbage_env import position
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import POINTS, REWARDS, WIN
from cribbage_env.kernel.state import Array

_MIN_EMA_WEIGHT = 0.3  # Of a new board table in their moving average, which smooths out noise.
_START, _PLAY, _SHUFFLE, _BOARD = range(4)  # Streams of random numbers.


class Settings(NetworkSettings):
    """configs/default.toml explains each key."""

    network: NameOrClass = "reply_mlp"
    temperature: float = Field(0.05, ge=0, le=10)
    shards: int = Field(8, ge=1, le=256)
    games_per_shard: int = Field(256, ge=8, le=16_384)
    rounds: int = Field(4, ge=1, le=1024)
    discard_batches: int = Field(4, ge=1, le=1024)
    play_batches: int = Field(16, ge=1, le=1024)
    discards_tried: int = Field(5, ge=2, le=15)
    discard_share: float = Field(0.15, gt=0, le=1)
    first_card_share: float = Field(1.0, gt=0, le=1)
    explore: float = Field(0.1, ge=0, le=1)
    board_deals: int = Field(8192, ge=64, le=2**18)
    region_deals: int = Field(0, ge=0, le=2**16)
    keep_board: bool = False
    endgame_share: float = Field(0.0, ge=0, le=1)
    refit_every: int = Field(20, ge=1)


def _losses(network: torch.nn.Module, *batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """For a `TrainingBatch`: the values' squared error, and the replies' cross-entropy."""
    context, moves, target, reply, tried, weight = batch
    if isinstance(network, reply_mlp.Network):
        # Fit Q(position, move, reply) at the reply that came. Acting averages over the predicted
        # replies, so that luck stays out of the error.
        heads = network.heads(context, moves)
        log_prob, values = (head.gather(2, reply[..., None])[..., 0] for head in heads)
    else:
        log_prob, values = torch.zeros_like(target), network(context, moves).float()
    # Only the differences between a decision's moves mean anything.
    error = (values - target) * tried
    error = (error - error.sum(1, keepdim=True) / tried.sum(1, keepdim=True)) * tried
    weight = weight[:, None] / max(len(weight), 1)
    return (error.square() * weight).sum(), -(log_prob * tried * weight).sum()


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
        self._deals = np.zeros(0, DEAL)  # The latest, which the board table is fitted to.
        unused = np.zeros((1, 1, 1, config.rules.sides), np.float32)
        self._board = BoardValues(unused, unused)

    def improve(self, step: int, progress: float) -> dict[str, float]:
        """Play a few rounds. While each is played, the networks train on the round before."""
        settings, context = self._settings, self._context
        if self._reward != POINTS and step % settings.refit_every == 0:
            self._refit_board(step)
        self_play = SelfPlay(
            policy=self.weights().policy(),
            opponent=None,
            blank=self._blank,
            reward=self._reward,
            board=self._board,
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
        losses: list[list[float]] = [[], []]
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

    def _refit_board(self, step: int) -> None:
        rules, settings, policy = self._config.rules, self._settings, self.weights().policy()
        seed = int(self._context.random(_BOARD, step).integers(2**63))
        if step and settings.region_deals and rules.sides == 2:
            sizes = settings.board_deals, settings.region_deals
            threads = self._config.threads or cores()
            new = fit_to_policy(rules, self._reward, policy, *sizes, seed, threads)
        else:
            # The run's own deals are free, but those that end a game are cut short.
            if settings.keep_board or not len(self._deals):
                games = play_deals(self._blank, policy, settings.board_deals, seed)
                self._deals = deal_points(games)
            new = fit_board_values(rules, self._reward, self._deals)
        if step and settings.keep_board:
            share = max(settings.refit_every / step, _MIN_EMA_WEIGHT)
            new = BoardValues(*(a + share * (b - a) for a, b in zip(self._board, new, strict=True)))
        self._board = new

    def _train_epoch(
        self, phase: int, shards: Sequence[TrainingBatch], address: Sequence[int]
    ) -> float:
        """One pass over a round's decisions. Returns the mean squared error."""
        device, train_state = self._context.device, self._networks.by_phase[phase]
        batches = (self._settings.discard_batches, self._settings.play_batches)[phase]
        total = torch.zeros((), device=device)
        for batch in minibatches(shards, batches, self._context.random(_SHUFFLE, *address), device):
            with fast_precision(device):
                squared_error, cross_entropy = _losses(train_state.network, *batch)
            train_state.step(squared_error + cross_entropy)
            total += squared_error.detach()
        return total.item() / batches

    def weights(self) -> Weights:
        weights, temperatures = self._networks.weights(), (0.0, self._settings.temperature)
        board = to_stored(self._board) if self._settings.keep_board and self._reward == WIN else {}
        tensors = weights.tensors | tensor_files.prefixed("board", board)
        return dataclasses.replace(weights, tensors=tensors, temperatures=temperatures)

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
