"""Masked PPO in self-play, with a critic that sees `state()` and a pool of past opponents."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence

import torch
from pydantic import Field
from torch import nn

from cribbage_agents import tensor_files
from cribbage_agents.agent import plain
from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.learn.experience import Choices, Collector, Experience
from cribbage_agents.learn.learner import Setting
from cribbage_agents.learn.optimised import (
    Networks,
    NetworkSettings,
    Optimised,
    Widths,
    fast_precision,
    minibatches,
)
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import Array

_PLAY, _RIVAL, _STUDY, _CRITIC = range(4)  # Streams of random numbers.
_NEVER = -1e9  # The logit of an illegal move. Infinity would make the entropy NaN.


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
    def __init__(self, setting: Setting) -> None:
        config = setting.config
        assert isinstance(config.learner, Settings)
        if setting.opponent is not None:
            raise CribbageError('ppo learns by self-play only; to exploit a bot, use "rollout"')
        self._setting, self._settings = setting, config.learner
        self._networks = Networks(setting, config.learner, "plain")
        inputs = plain.folding(config.rules.players, True, "state").width
        self._critic = Optimised(
            _critic(inputs, config.learner.critic_hidden, config.rules.players), setting
        )
        self._pool: list[dict[str, Array]] = []

    def improve(self, step: int, progress: float) -> dict[str, float]:
        pool, settings = self._setting.pool, self._settings
        self._networks.anneal(progress)
        self._critic.anneal(settings.learning_rate, progress)
        played = self._collect(step)
        updates = [pool.submit(self._fit_critic, played, step)]
        updates += [
            pool.submit(self._fit_policy, phase, [e.choices[phase] for e in played], step, progress)
            for phase in self._networks.taught
        ]
        metrics: dict[str, float] = {"deals": sum(experience.deals for experience in played)}
        for update in updates:
            metrics |= update.result()
        return metrics

    def _collect(self, step: int) -> list[Experience]:
        setting, settings, now = self._setting, self._settings, self.weights()
        if step % settings.pool_every == 0:
            self._pool = [*self._pool, now.tensors][-settings.pool_size :]
        past = self._pool[setting.random(_RIVAL, step).integers(len(self._pool))]
        rival = dataclasses.replace(now, tensors=past).agent()
        collector = Collector(
            setting.config,
            settings.games_per_shard,
            settings.moves,
            settings.gamma,
            settings.gae_lambda,
            now.agent(),
            self._values,
        )
        rivals = [rival if i < settings.pool_shards else None for i in range(settings.shards)]
        randoms = [setting.random(_PLAY, step, i) for i in range(settings.shards)]
        return list(setting.pool.map(collector.collect, rivals, randoms))

    def _values(self, states: Array) -> Array:
        with torch.no_grad(), fast_precision(self._setting.device):
            values = self._critic.network(torch.from_numpy(states).to(self._setting.device))
        return values.float().cpu().numpy()

    def _fit_critic(self, played: Sequence[Experience], step: int) -> dict[str, float]:
        settings, device, losses = self._settings, self._setting.device, []
        shards, random = (
            [(e.states, e.returns) for e in played],
            self._setting.random(_CRITIC, step),
        )
        for _ in range(settings.epochs):
            for states, returns in minibatches(shards, settings.batches, random, device):
                with fast_precision(device):
                    values = self._critic.network(states)
                losses.append(nn.functional.mse_loss(values.float(), returns))
                self._critic.descend(losses[-1])
        return {"loss/critic": torch.stack(losses).mean().item()}

    def _fit_policy(
        self, phase: int, shards: Sequence[Choices], step: int, progress: float
    ) -> dict[str, float]:
        settings, device, policy = (
            self._settings,
            self._setting.device,
            self._networks.by_phase[phase],
        )
        random, watched = self._setting.random(_STUDY, step, phase), []
        for _ in range(settings.epochs):
            for context, moves, legal, chosen, old, advantage in minibatches(
                shards, settings.batches, random, device
            ):
                with fast_precision(device):
                    logits = policy.network(context, moves)
                log_chances = logits.float().masked_fill(~legal, _NEVER).log_softmax(1)
                shift = log_chances.gather(1, chosen[:, None])[:, 0] - old
                advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-6)
                ratio = shift.exp()
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                loss = -torch.minimum(ratio * advantage, clipped * advantage).mean()
                entropy = -(log_chances.exp() * log_chances).sum(1).mean()
                policy.descend(loss - settings.entropy * (1 - progress) * entropy)
                divergence = (ratio - 1 - shift).mean()
                watched.append(torch.stack([loss, entropy, divergence]).detach())
        means = torch.stack(watched).mean(0).tolist()
        return {
            f"{name}/{PHASES[phase]}": m
            for name, m in zip(("loss", "entropy", "kl"), means, strict=True)
        }

    def weights(self) -> Weights:
        return self._networks.weights()

    def state(self) -> dict[str, Array]:
        state = self._networks.state() | tensor_files.prefixed("critic", self._critic.state())
        for place, tensors in enumerate(self._pool):
            state |= tensor_files.prefixed(f"pool.{place}", tensors)
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        self._networks.restore(state)
        self._critic.restore(tensor_files.under("critic", state))
        places = (tensor_files.under(f"pool.{place}", state) for place in itertools.count())
        self._pool = list(itertools.takewhile(bool, places))
