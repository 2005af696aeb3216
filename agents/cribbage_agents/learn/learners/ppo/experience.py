"""Play on `BatchEnv` for a policy-gradient learner, with every reward credited to its own seat."""

import dataclasses
import itertools
from typing import NamedTuple

import numpy as np

from cribbage_agents.learn.config import Config
from cribbage_agents.neural.encodings import observation as encoding
from cribbage_agents.neural.features import Features
from cribbage_agents.neural.policy import NeuralPolicy
from cribbage_env.batch import BatchEnv
from cribbage_env.kernel.batch import Step
from cribbage_env.kernel.cards import KEPT
from cribbage_env.kernel.state import DISCARD, PLAY, Array
from cribbage_env.spaces import observation_layout

_USUAL_POINTS = 5.0  # Keeps the critic's targets near 1.


class Samples(NamedTuple):
    """One phase's decisions."""

    context: Array
    moves: Array
    legal: Array  # [decision, move]
    move: Array  # The one that was sampled.
    log_prob: Array
    place: Array  # Of the decision's time, game and seat, in the flattened advantages.


class Trajectories(NamedTuple):
    samples: dict[int, Samples]  # By phase.
    states: Array  # [time, game, feature], with one more time than the rest.
    rewards: Array  # [time, game, seat]
    ended: Array  # [time, game]
    deals: int


def advantages(rewards: Array, values: Array, ended: Array, gamma: float, lam: float) -> Array:
    """Generalised advantage estimates, [time, game, seat].

    Each seat has a column over the shared timeline. So the show and the go reach a seat that is
    off turn, and nothing assumes that turns alternate. `values` has one more time than the rest.
    """
    estimates, estimate = np.empty_like(rewards), 0.0
    for t in reversed(range(len(rewards))):
        discount = gamma * ~ended[t][:, None]
        td_error = rewards[t] + discount * values[t + 1] - values[t]
        estimate = estimates[t] = td_error + discount * lam * estimate
    return estimates


def _sample(
    policy: NeuralPolicy, features: Features, phase: int, random: np.random.Generator
) -> tuple[Array, Array]:
    logits = np.where(features.cards != 0, policy.networks[phase](features), -np.inf)
    logits -= logits.max(axis=1, keepdims=True)
    move = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    return move, logits[np.arange(len(move)), move] - np.log(np.exp(logits).sum(axis=1))


@dataclasses.dataclass(frozen=True)
class Collector:
    config: Config
    games: int
    moves: int
    policy: NeuralPolicy

    @property
    def _use_scores(self) -> bool:
        return self.config.reward != "points"

    def collect(self, opponent: NeuralPolicy | None, random: np.random.Generator) -> Trajectories:
        """Start games afresh and play them on. An `opponent` takes every side but the first."""
        # Agents claim correctly, which is the game without muggins.
        config, rules = self.config, dataclasses.replace(self.config.rules, muggins=False)
        env = BatchEnv(
            self.games, rules, task=config.task, reward=config.reward, skip_forced=True, threads=1
        )
        step = env.reset(int(random.integers(2**63)))
        how = encoding.projection(rules.players, self._use_scores, "state")
        states = np.zeros((self.moves + 1, self.games, how.width), np.float32)
        rewards = np.empty((self.moves, self.games, rules.players), np.float32)
        ended = np.empty((self.moves, self.games), np.bool_)
        samples: dict[int, list[Samples]] = {}
        layout, deals = observation_layout(rules), 0
        for t in range(self.moves):
            encoding.project(env.state(), how, states[t])
            held = step.observation[:, layout["cards_held"]]
            deals += int((held == KEPT).all(axis=1).sum())  # Once a deal, at the lead.
            phases = step.observation[:, layout["phase"]].argmax(axis=1)
            step = env.step(self._act(step, phases, opponent, random, t, samples))
            rewards[t] = step.rewards / (1 if self._use_scores else _USUAL_POINTS)
            ended[t] = step.terminated
        encoding.project(env.state(), how, states[-1])
        joined = {
            phase: Samples(*map(np.concatenate, zip(*parts, strict=True)))
            for phase, parts in samples.items()
        }
        return Trajectories(joined, states, rewards, ended, deals)

    def _act(
        self,
        step: Step,
        phases: Array,
        opponent: NeuralPolicy | None,
        random: np.random.Generator,
        t: int,
        samples: dict[int, list[Samples]],
    ) -> Array:
        players, actions = self.config.rules.players, np.empty(self.games, np.int64)
        own = (step.seat % self.config.rules.sides == 0) | (opponent is None)
        for phase, (policy, seated) in itertools.product(
            (DISCARD, PLAY), ((self.policy, own), (opponent, ~own))
        ):
            rows = np.flatnonzero(seated & (phases == phase))
            if policy is None or not len(rows):
                continue
            features = encoding.encode_observations(
                step.observation[rows], step.action_mask[rows], players, phase, self._use_scores
            )
            move, log_prob = _sample(policy, features, phase, random)
            actions[rows] = encoding.actions_of(features, move)
            if policy is self.policy:
                place = (t * self.games + rows) * players + step.seat[rows]
                legal = features.cards != 0
                sample = Samples(features.context, features.moves, legal, move, log_prob, place)
                samples.setdefault(phase, []).append(sample)
        return actions
