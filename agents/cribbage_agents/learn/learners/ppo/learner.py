"""Masked PPO in self-play, with a critic that sees `state()` and a pool of past opponents.

A step collects trajectories (experience.py), estimates advantages, and updates each network.
With a large entropy bonus and a penalty on the KL divergence from the old policy, this is magnetic
mirror descent with a uniform magnet (Sokota et al. 2023).

Visits with the same observation share one row of a batch, where each move's advantages are summed
before clipping; standard PPO clips each sample. A row weighs the square root of its visits, which
evens out the rows' noise and lets rare positions keep up with common ones.
"""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from pydantic import Field
from torch import nn

from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.ppo.experience import (
    Collector,
    Decisions,
    Trajectories,
    Visits,
    advantages,
    critic_input,
)
from cribbage_agents.learn.past_agents import PastAgents, PoolSettings
from cribbage_agents.learn.train_state import (
    Networks,
    NetworkSettings,
    TrainState,
    Widths,
    fast_precision,
    minibatches,
)
from cribbage_agents.util import tensor_files
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import Array

_PLAY, _OPPONENT, _SHUFFLE, _CRITIC = range(4)  # Streams of random numbers.
_ILLEGAL_LOGIT = -1e9  # The logit of an illegal move. Infinity would make the entropy NaN.


class Settings(PoolSettings, NetworkSettings):
    """configs/ppo.toml explains each key."""

    learning_rate: float = Field(0.002, gt=0, le=1)
    critic_hidden: Widths = Field([128, 64])
    shards: int = Field(4, ge=1, le=256)
    games_per_shard: int = Field(256, ge=8, le=16_384)
    moves: int = Field(48, ge=8, le=4096)
    epochs: int = Field(1, ge=1, le=64)
    batches: int = Field(24, ge=1, le=64)
    critic_batches: int = Field(0, ge=0, le=1024)
    clip: float = Field(0.2, gt=0)
    entropy: float = Field(0.02, ge=0)
    final_entropy: float = Field(0.0, ge=0)
    kl: float = Field(0.0, ge=0)
    temperature: float = Field(0.0, ge=0, le=10)
    gamma: float = Field(1.0, ge=0, le=1)
    gae_lambda: float = Field(0.95, ge=0, le=1)
    pool_shards: int = Field(1, ge=0, le=256)


def _critic(inputs: int, hidden: Sequence[int], seats: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, width in itertools.pairwise([inputs, *hidden]):
        layers += [nn.Linear(before, width), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(hidden[-1], seats))


def _weighted(values: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return (values * weight).sum() / weight.sum().clamp(min=1)


def _explained_variance(advantage: Sequence[Array], returns: Sequence[Array]) -> float:
    """Of the returns, by the critic's values. An advantage is the difference between the two."""
    unexplained = np.concatenate(advantage).var()
    return float(1 - unexplained / (np.concatenate(returns).var() + 1e-12))


def _critic_rows(shard: Trajectories, returns: Array) -> tuple[Array, ...]:
    """Each state, with its mean return for each seat, and its weight."""
    visited = shard.state_at[:-1].ravel()
    size = len(shard.states)
    visits = np.bincount(visited, minlength=size)
    returns_by_seat = returns.reshape(len(visited), -1).T
    totals = np.stack([np.bincount(visited, own, size) for own in returns_by_seat], axis=1)
    means = totals / np.maximum(visits, 1)[:, None]
    return shard.states, means.astype(np.float32), np.sqrt(visits, dtype=np.float32)


def _decision_rows(decisions: Decisions, visits: Visits, advantage: Array) -> tuple[Array, ...]:
    """Each decision, with each move's summed advantage divided by the visits, and its weight."""
    count, moves = decisions.log_probs.shape
    times_visited = np.bincount(visits.decision).astype(np.float32)
    totals = np.bincount(visits.decision * moves + visits.move, advantage, count * moves)
    shares = totals.reshape(count, moves).astype(np.float32) / times_visited[:, None]
    return (*decisions, shares, np.sqrt(times_visited))


def _policy_rows(
    phase: int, shards: Sequence[Trajectories], advantages_by_shard: Sequence[Array]
) -> Sequence[tuple[Array, ...]]:
    """Each shard's `_decision_rows`, with the advantages normalised over all the shards."""
    by_visit = [
        advantage.ravel()[shard.visits[phase].place]
        for shard, advantage in zip(shards, advantages_by_shard, strict=True)
    ]
    together = np.concatenate(by_visit)
    mean = together.mean()
    deviation = together.std() + 1e-6
    return [
        _decision_rows(shard.decisions[phase], shard.visits[phase], (own - mean) / deviation)
        for shard, own in zip(shards, by_visit, strict=True)
    ]


class Learner:
    def __init__(self, context: LearnerContext) -> None:
        config = context.config
        assert isinstance(config.learner, Settings)
        if config.rules.muggins and any(context.opponents):
            raise CribbageError("ppo makes no claims, so under muggins it learns by self-play only")
        self._context = context
        self._settings = config.learner
        self._networks = Networks(context, config.learner, "plain")
        inputs = critic_input(config).width
        self._critic = TrainState(
            _critic(inputs, config.learner.critic_hidden, config.rules.players), context
        )
        self._past_agents = PastAgents(context, config.learner)

    def prepare(self) -> None:
        """It starts with nothing but its first weights."""

    def improve(self, step: int, progress: float) -> dict[str, float]:
        start_torch = self._context.start_torch
        self._networks.anneal(progress)
        self._critic.anneal(self._settings.learning_rate, progress)
        shards = self._collect(step)
        estimating = [start_torch(self._estimate, shard) for shard in shards]
        advantage, returns = zip(*(estimate() for estimate in estimating), strict=True)
        updates = [start_torch(self._update_critic, shards, returns, step)]
        for phase in self._networks.trained_phases:
            updates.append(
                start_torch(self._update_policy, phase, shards, advantage, step, progress)
            )
        metrics = {"explained_variance/critic": _explained_variance(advantage, returns)}
        for update in updates:
            metrics |= update()
        return metrics | self._networks.diagnostics()

    def _collect(self, step: int) -> list[Trajectories]:
        context = self._context
        settings = self._settings
        now = self.weights()
        sampling = dataclasses.replace(now, temperatures=(1.0, 1.0))
        random = context.random(_OPPONENT, step)
        opponents = self._past_agents.opponents(step, settings.shards, sampling, random)
        collector = Collector(context, settings.games_per_shard, settings.moves, now.policy())
        randoms = [context.random(_PLAY, step, i) for i in range(settings.shards)]
        return list(context.pool.map(collector.collect, opponents, randoms))

    def _estimate(self, shard: Trajectories) -> tuple[Array, Array]:
        """The advantages and the returns, each as [time, game, seat]."""
        settings = self._settings
        device = self._context.device
        with torch.no_grad(), fast_precision(device):
            values = self._critic.network(torch.from_numpy(shard.states).to(device))
        values = values.float().cpu().numpy()[shard.state_at]
        found = advantages(shard.rewards, values, shard.ended, settings.gamma, settings.gae_lambda)
        return found, found + values[:-1]

    def _update_critic(
        self, shards: Sequence[Trajectories], returns: Sequence[Array], step: int
    ) -> dict[str, float]:
        settings = self._settings
        device = self._context.device
        random = self._context.random(_CRITIC, step)
        rows = list(map(_critic_rows, shards, returns))
        epochs = 1 if settings.critic_batches else settings.epochs
        batches = settings.critic_batches or settings.batches
        losses = []
        for _ in range(epochs):
            for states, targets, weight in minibatches(rows, batches, random, device):
                with fast_precision(device):
                    values = self._critic.network(states)
                squared_error = (values.float() - targets).square().mean(1)
                loss = _weighted(squared_error, weight)
                self._critic.step(loss)
                losses.append(loss.detach())
        return {
            "loss/critic": torch.stack(losses).mean().item(),
            "gradient_norm/critic": self._critic.gradient_norm(),
        }

    def _update_policy(
        self,
        phase: int,
        shards: Sequence[Trajectories],
        advantage: Sequence[Array],
        step: int,
        progress: float,
    ) -> dict[str, float]:
        settings = self._settings
        policy = self._networks.by_phase[phase]
        random = self._context.random(_SHUFFLE, step, phase)
        logged = []
        rows = _policy_rows(phase, shards, advantage)
        bonus = settings.entropy + progress * (settings.final_entropy - settings.entropy)
        for _ in range(settings.epochs):
            for batch in minibatches(rows, settings.batches, random, self._context.device):
                loss, entropy, kl, clip_fraction = self._loss_terms(policy.network, *batch)
                policy.step(loss - bonus * entropy + settings.kl * kl)
                logged.append(torch.stack([loss, entropy, kl, clip_fraction]).detach())
        names = ("loss", "entropy", "kl", "clip_fraction")
        means = zip(names, torch.stack(logged).mean(0).tolist(), strict=True)
        return {f"{name}/{PHASES[phase]}": mean for name, mean in means}

    def _loss_terms(self, network: nn.Module, *batch: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """PPO's loss, the policy's entropy, and its KL divergence from the one that played.

        Last comes the share of the moves that were made whose ratios are clipped.
        """
        context, moves, prior, old_log_probs, advantage, weight = batch
        padding = old_log_probs.isinf()
        with fast_precision(self._context.device):
            logits = network(context, moves)
        log_probs = (prior + logits.float()).masked_fill(padding, _ILLEGAL_LOGIT).log_softmax(1)
        log_ratio = (log_probs - old_log_probs).masked_fill(padding, 0)
        probabilities = log_probs.exp()
        # Moves that were not made have no advantage, and their ratios could overflow.
        ratio = log_ratio.masked_fill(advantage == 0, 0).exp()
        clipped = ratio.clamp(1 - self._settings.clip, 1 + self._settings.clip)
        loss = -torch.minimum(ratio * advantage, clipped * advantage)
        entropy = -probabilities * log_probs
        kl = probabilities * log_ratio
        terms = [_weighted(term.sum(1), weight) for term in (loss, entropy, kl)]
        clip_fraction = (ratio != clipped).sum() / advantage.count_nonzero().clamp(min=1)
        return (*terms, clip_fraction)

    def weights(self) -> Weights:
        temperature = self._settings.temperature
        return dataclasses.replace(self._networks.weights(), temperatures=(temperature,) * 2)

    def state(self) -> dict[str, Array]:
        state = self._networks.state() | tensor_files.prefixed("critic", self._critic.state())
        return state | self._past_agents.state()

    def restore(self, state: Mapping[str, Array]) -> None:
        self._networks.restore(state)
        self._critic.restore(tensor_files.under("critic", state))
        self._past_agents.restore(state)
