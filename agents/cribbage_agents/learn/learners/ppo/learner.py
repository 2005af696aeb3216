"""Masked PPO in self-play, with a critic that sees `state()` and a pool of past opponents.

A step collects trajectories (experience.py), estimates advantages, and updates each network.
"""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence

import torch
from pydantic import Field
from torch import nn

from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.ppo.experience import Collector, Trajectories, advantages
from cribbage_agents.learn.train_state import (
    Networks,
    NetworkSettings,
    TrainState,
    Widths,
    fast_precision,
    minibatches,
)
from cribbage_agents.neural.encodings import observation as encoding
from cribbage_agents.neural.weights import PHASES, Weights
from cribbage_agents.util import tensor_files
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import Array

_PLAY, _OPPONENT, _SHUFFLE, _CRITIC = range(4)  # Streams of random numbers.
_ILLEGAL_LOGIT = -1e9  # The logit of an illegal move. Infinity would make the entropy NaN.


class Settings(NetworkSettings):
    """configs/ppo.toml explains each key."""

    learning_rate: float = Field(0.002, gt=0, le=1)
    critic_hidden: Widths = Field([128, 64])
    shards: int = Field(4, ge=1, le=256)
    games_per_shard: int = Field(256, ge=8, le=16_384)
    moves: int = Field(48, ge=8, le=4096)
    epochs: int = Field(1, ge=1, le=64)
    batches: int = Field(24, ge=1, le=64)
    clip: float = Field(0.2, gt=0)
    entropy: float = Field(0.02, ge=0)
    gamma: float = Field(1.0, ge=0, le=1)
    gae_lambda: float = Field(0.95, ge=0, le=1)
    pool_size: int = Field(8, ge=1, le=256)
    pool_every: int = Field(50, ge=1)
    pool_shards: int = Field(1, ge=0, le=256)


def _critic(inputs: int, hidden: Sequence[int], seats: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, width in itertools.pairwise([inputs, *hidden]):
        layers += [nn.Linear(before, width), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(hidden[-1], seats))


class Learner:
    def __init__(self, context: LearnerContext) -> None:
        config = context.config
        assert isinstance(config.learner, Settings)
        if context.opponent is not None:
            raise CribbageError('ppo learns by self-play only; to exploit a bot, use "rollout"')
        self._context, self._settings = context, config.learner
        self._networks = Networks(context, config.learner, "plain")
        inputs = encoding.projection(config.rules.players, True, "state").width
        self._critic = TrainState(
            _critic(inputs, config.learner.critic_hidden, config.rules.players), context
        )
        self._past_agents: list[dict[str, Array]] = []

    def improve(self, step: int, progress: float) -> dict[str, float]:
        start_torch = self._context.start_torch
        self._networks.anneal(progress)
        self._critic.anneal(self._settings.learning_rate, progress)
        shards = self._collect(step)
        estimating = [start_torch(self._estimate, shard) for shard in shards]
        advantage, returns = zip(*(estimate() for estimate in estimating), strict=True)
        updates = [start_torch(self._update_critic, shards, returns, step)] + [
            start_torch(self._update_policy, phase, shards, advantage, step, progress)
            for phase in self._networks.trained_phases
        ]
        metrics: dict[str, float] = {"deals": sum(shard.deals for shard in shards)}
        for update in updates:
            metrics |= update()
        return metrics

    def _collect(self, step: int) -> list[Trajectories]:
        context, settings, now = self._context, self._settings, self.weights()
        if step % settings.pool_every == 0:
            self._past_agents = [*self._past_agents, now.tensors][-settings.pool_size :]
        past = self._past_agents[context.random(_OPPONENT, step).integers(len(self._past_agents))]
        opponent = dataclasses.replace(now, tensors=past).policy()
        collector = Collector(
            context.config, settings.games_per_shard, settings.moves, now.policy()
        )
        opponents = [opponent if i < settings.pool_shards else None for i in range(settings.shards)]
        randoms = [context.random(_PLAY, step, i) for i in range(settings.shards)]
        return list(context.pool.map(collector.collect, opponents, randoms))

    def _estimate(self, shard: Trajectories) -> tuple[Array, Array]:
        """The advantages and the returns, each as [time, game, seat]."""
        settings, device = self._settings, self._context.device
        with torch.no_grad(), fast_precision(device):
            values = self._critic.network(torch.from_numpy(shard.states).to(device))
        values = values.float().cpu().numpy()
        found = advantages(shard.rewards, values, shard.ended, settings.gamma, settings.gae_lambda)
        return found, found + values[:-1]

    def _update_critic(
        self, shards: Sequence[Trajectories], returns: Sequence[Array], step: int
    ) -> dict[str, float]:
        settings, device, losses = self._settings, self._context.device, []
        random = self._context.random(_CRITIC, step)
        rows = [
            (shard.states[:-1].reshape(shard.ended.size, -1), own.reshape(shard.ended.size, -1))
            for shard, own in zip(shards, returns, strict=True)
        ]
        for _ in range(settings.epochs):
            for states, targets in minibatches(rows, settings.batches, random, device):
                with fast_precision(device):
                    values = self._critic.network(states)
                losses.append(nn.functional.mse_loss(values.float(), targets))
                self._critic.step(losses[-1])
        return {"loss/critic": torch.stack(losses).mean().item()}

    def _update_policy(
        self,
        phase: int,
        shards: Sequence[Trajectories],
        advantage: Sequence[Array],
        step: int,
        progress: float,
    ) -> dict[str, float]:
        settings, policy = self._settings, self._networks.by_phase[phase]
        random, logged = self._context.random(_SHUFFLE, step, phase), []
        rows = [
            (*shard.samples[phase][:-1], own.ravel()[shard.samples[phase].place])
            for shard, own in zip(shards, advantage, strict=True)
        ]
        for _ in range(settings.epochs):
            for batch in minibatches(rows, settings.batches, random, self._context.device):
                loss, entropy, approx_kl = self._clipped_loss(policy.network, *batch)
                policy.step(loss - settings.entropy * (1 - progress) * entropy)
                logged.append(torch.stack([loss, entropy, approx_kl]).detach())
        means = zip(("loss", "entropy", "kl"), torch.stack(logged).mean(0).tolist(), strict=True)
        return {f"{name}/{PHASES[phase]}": mean for name, mean in means}

    def _clipped_loss(self, network: nn.Module, *batch: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """PPO's loss, the policy's entropy, and how far it has moved from the one that played."""
        context, moves, legal, move, old_log_prob, advantage = batch
        with fast_precision(self._context.device):
            logits = network(context, moves)
        log_probs = logits.float().masked_fill(~legal, _ILLEGAL_LOGIT).log_softmax(1)
        log_ratio = log_probs.gather(1, move[:, None])[:, 0] - old_log_prob
        advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-6)
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - self._settings.clip, 1 + self._settings.clip)
        loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
        entropy = -(log_probs.exp() * log_probs).sum(1).mean()
        return loss, entropy, (ratio - 1 - log_ratio).mean()

    def weights(self) -> Weights:
        return self._networks.weights()

    def state(self) -> dict[str, Array]:
        state = self._networks.state() | tensor_files.prefixed("critic", self._critic.state())
        for place, tensors in enumerate(self._past_agents):
            state |= tensor_files.prefixed(f"pool.{place}", tensors)
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        self._networks.restore(state)
        self._critic.restore(tensor_files.under("critic", state))
        places = (tensor_files.under(f"pool.{place}", state) for place in itertools.count())
        self._past_agents = list(itertools.takewhile(bool, places))
