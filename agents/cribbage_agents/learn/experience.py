"""Play on `BatchEnv` for a policy-gradient learner, with every reward credited to its own seat."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent import plain
from cribbage_agents.agent.player import Agent
from cribbage_agents.agent.sight import Sight
from cribbage_agents.learn.config import Config
from cribbage_env.batch import BatchEnv
from cribbage_env.kernel.batch import Step
from cribbage_env.kernel.cards import KEPT
from cribbage_env.kernel.state import DISCARD, PLAY, Array
from cribbage_env.spaces import observation_layout

_USUAL_POINTS = 5.0  # Keeps the critic's targets near 1.

# By phase: the fields of `Choices`, but for the last, which is where to find the advantage.
_Notes = dict[int, list[tuple[Array, ...]]]


class Choices(NamedTuple):
    context: Array
    moves: Array
    legal: Array
    chosen: Array
    log_chance: Array
    advantage: Array


class Experience(NamedTuple):
    choices: dict[int, Choices]  # By phase.
    states: Array
    returns: Array  # [state, seat]
    deals: int


def advantages(rewards: Array, values: Array, ended: Array, gamma: float, lam: float) -> Array:
    """Generalised advantage estimates, [time, game, seat].

    Each seat has a column over the shared timeline. So the show and the go reach a seat that is
    off turn, and nothing assumes that turns alternate. `values` has one more time than the rest.
    """
    found, later = np.empty_like(rewards), 0.0
    for t in reversed(range(len(rewards))):
        onward = gamma * ~ended[t][:, None]
        surprise = rewards[t] + onward * values[t + 1] - values[t]
        later = found[t] = surprise + onward * lam * later
    return found


def _sample(
    agent: Agent, sight: Sight, phase: int, random: np.random.Generator
) -> tuple[Array, Array]:
    logits = np.where(sight.cards != 0, agent.scorers[phase](sight), -np.inf)
    logits -= logits.max(axis=1, keepdims=True)
    chosen = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    return chosen, logits[np.arange(len(chosen)), chosen] - np.log(np.exp(logits).sum(axis=1))


@dataclasses.dataclass(frozen=True)
class Collector:
    config: Config
    games: int
    moves: int
    gamma: float
    lam: float
    agent: Agent
    critic: Callable[[Array], Array]

    @property
    def _aware(self) -> bool:
        return self.config.reward != "points"

    def collect(self, rival: Agent | None, random: np.random.Generator) -> Experience:
        """Start games afresh and play them on. A `rival` takes every side but the first."""
        # Agents claim correctly, which is the game without muggins.
        config, rules = self.config, dataclasses.replace(self.config.rules, muggins=False)
        env = BatchEnv(
            self.games, rules, task=config.task, reward=config.reward, skip_forced=True, threads=1
        )
        step = env.reset(int(random.integers(2**63)))
        how = plain.folding(rules.players, self._aware, "state")
        states = np.zeros((self.moves + 1, self.games, how.width), np.float32)
        rewards = np.empty((self.moves, self.games, rules.players), np.float32)
        ended = np.empty((self.moves, self.games), np.bool_)
        notes: _Notes = {}
        layout, leads = observation_layout(rules), 0
        for t in range(self.moves):
            plain.fold(env.state(), how, states[t])
            held = step.observation[:, layout["cards_held"]]
            leads += int((held == KEPT).all(axis=1).sum())
            phases = step.observation[:, layout["phase"]].argmax(axis=1)
            step = env.step(self._act(step, phases, rival, random, t, notes))
            rewards[t] = step.rewards / (1 if self._aware else _USUAL_POINTS)
            ended[t] = step.terminated
        plain.fold(env.state(), how, states[-1])
        values = self.critic(states)
        advantage = advantages(rewards, values, ended, self.gamma, self.lam)
        choices = {}
        for phase, noted in notes.items():
            *fields, when = map(np.concatenate, zip(*noted, strict=True))
            choices[phase] = Choices._make([*fields, advantage.ravel()[when]])
        returns = (advantage + values[:-1]).reshape(-1, rules.players)
        return Experience(choices, states[:-1].reshape(len(returns), -1), returns, leads)

    def _act(
        self,
        step: Step,
        phases: Array,
        rival: Agent | None,
        random: np.random.Generator,
        t: int,
        notes: _Notes,
    ) -> Array:
        players, actions = self.config.rules.players, np.empty(self.games, np.int64)
        own = (step.seat % self.config.rules.sides == 0) | (rival is None)
        for phase, (agent, seated) in itertools.product(
            (DISCARD, PLAY), ((self.agent, own), (rival, ~own))
        ):
            rows = np.flatnonzero(seated & (phases == phase))
            if agent is None or not len(rows):
                continue
            sight = plain.arrange(
                step.observation[rows], step.action_mask[rows], players, phase, self._aware
            )
            chosen, log_chance = _sample(agent, sight, phase, random)
            actions[rows] = plain.actions_of(sight, chosen)
            if agent is self.agent:
                when = (t * self.games + rows) * players + step.seat[rows]
                noted = (sight.context, sight.moves, sight.cards != 0, chosen, log_chance, when)
                notes.setdefault(phase, []).append(noted)
        return actions
