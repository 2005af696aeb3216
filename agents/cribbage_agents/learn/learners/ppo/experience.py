"""Play on `BatchEnv` for a policy-gradient learner, with every reward credited to its own seat."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent.policy import Agent
from cribbage_agents.engine.moves import actions_of, most_moves
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn.config import Config
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.ppo.distinct import Distinct
from cribbage_agents.neural.encodings import observation as encoding
from cribbage_env.batch import BatchEnv, positions_of
from cribbage_env.kernel.batch import Step
from cribbage_env.kernel.state import DISCARD, PLAY, Array, Games
from cribbage_env.rules import Rules

_REWARD_SCALE = 5.0  # Keeps the critic's targets near 1.
_SCORE_SPREAD = 1.25  # A side's score strays by about so many square roots of it.


class Decisions(NamedTuple):
    """The distinct decisions of one phase."""

    context: Array
    moves: Array
    prior: Array
    log_probs: Array  # [decision, move], and minus infinity for padding.


class Visits(NamedTuple):
    """Each time that the agent made one of those decisions."""

    decision: Array
    move: Array  # The one that was sampled.
    place: Array  # Of its time, game and seat, in the flattened advantages.


class Trajectories(NamedTuple):
    decisions: dict[int, Decisions]  # By phase.
    visits: dict[int, Visits]
    states: Array  # [state, feature], for each distinct state.
    state_at: Array  # [time, game], with one more time than the rest.
    rewards: Array  # [time, game, seat]
    ended: Array  # [time, game]


def advantages(rewards: Array, values: Array, ended: Array, gamma: float, lam: float) -> Array:
    """Generalised advantage estimates, [time, game, seat].

    Each seat has a column over the shared timeline. So the show and the go reach a seat that is
    off turn, and nothing assumes that turns alternate. `values` has one more time than the rest.
    """
    estimates = np.empty_like(rewards)
    estimate = np.zeros_like(rewards[0])
    for t in reversed(range(len(rewards))):
        discount = np.where(ended[t], 0.0, gamma)[:, None]
        td_error = rewards[t] + discount * values[t + 1] - values[t]
        estimate = td_error + discount * lam * estimate
        estimates[t] = estimate
    return estimates


def critic_input(config: Config) -> encoding.Projection:
    part = "rank_state" if config.task == "ranks" else "state"
    return encoding.projection(config.rules.players, config.reward != "points", part)


def _starting_scores(rules: Rules, games: int, random: np.random.Generator) -> Array:
    """[game, side], from all over the board. From 0-0, no game would end within a step's moves."""
    middle = random.integers(rules.target, size=(games, 1))
    scores = random.normal(middle, _SCORE_SPREAD * np.sqrt(middle), (games, rules.sides))
    return scores.round().clip(0, rules.target - 1).astype(np.int64)


def _log_softmax(logits: Array) -> Array:
    logits = logits - logits.max(axis=1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))


class _Actor:
    """Samples the agent's actions in one phase, and records them."""

    def __init__(self, policy: Agent, most_decisions: int, most_moves: int) -> None:
        self._policy = policy
        self._distinct = Distinct(most_decisions)
        self._cumulative = np.empty((most_decisions, most_moves), np.float32)
        self._actions = np.empty((most_decisions, most_moves), np.int8)
        self.decisions: list[Decisions] = []
        self.visits: list[Visits] = []

    def act(self, games: Games, rows: Array, step: Step, places: Array, draws: Array) -> Array:
        """An action for each row, by its draw from 0 to 1."""
        decision, new = self._distinct.add(step.observation.take(rows, axis=0))
        if len(new):
            self._ask(games, rows[new], decision[new])
        cumulative = self._cumulative.take(decision, axis=0)
        move = (cumulative > draws[:, None]).argmax(axis=1)  # The first that passes the draw.
        self.visits.append(Visits(decision=decision, move=move, place=places))
        return self._actions[decision, move]

    def _ask(self, games: Games, rows: Array, numbers: Array) -> None:
        features, logits = self._policy.features_and_values(games, rows)
        log_probs = _log_softmax(logits)
        cumulative = np.exp(log_probs).cumsum(axis=1)
        self._cumulative[numbers] = cumulative / cumulative[:, -1:]
        self._actions[numbers] = actions_of(games, rows, features.cards)
        self.decisions.append(
            Decisions(features.context, features.moves, features.prior, log_probs)
        )


class _States:
    """Records what the critic will be shown, each distinct state once."""

    def __init__(self, config: Config, most_states: int) -> None:
        self._projection = critic_input(config)
        self._distinct = Distinct(most_states)
        self.distinct: list[Array] = []
        self.numbers: list[Array] = []  # By time, each game's place among those.

    def add(self, env: BatchEnv) -> None:
        states = np.zeros((len(env), self._projection.width), np.float32)
        encoding.project(env.state(), self._projection, states)
        numbers, new = self._distinct.add(states)
        self.distinct.append(states[new])
        self.numbers.append(numbers)


@dataclasses.dataclass(frozen=True)
class Collector:
    context: LearnerContext
    games: int
    moves: int
    policy: Agent

    def collect(self, opponent: Policy | None, random: np.random.Generator) -> Trajectories:
        """Start games afresh and play them on. An `opponent` takes every side but the first."""
        config = self.context.config
        rules = config.rules
        env, step = self._start(random)
        games = positions_of(env)
        most = (self.moves + 1) * self.games
        states = _States(config, most)
        actors = {
            phase: _Actor(self.policy, most, most_moves(rules.players, phase))
            for phase in (DISCARD, PLAY)
        }
        rewards = np.empty((self.moves, self.games, rules.players), np.float32)
        ended = np.empty((self.moves, self.games), np.bool_)

        states.add(env)
        for t in range(self.moves):
            step = env.step(self._act(games, step, t, actors, opponent, random))
            rewards[t] = step.rewards
            ended[t] = step.terminated
            states.add(env)

        if config.reward == "points":
            rewards /= _REWARD_SCALE
        acted = {phase: actor for phase, actor in actors.items() if actor.visits}
        return Trajectories(
            decisions={phase: Decisions(*_joined(a.decisions)) for phase, a in acted.items()},
            visits={phase: Visits(*_joined(a.visits)) for phase, a in acted.items()},
            states=np.concatenate(states.distinct),
            state_at=np.stack(states.numbers),
            rewards=rewards,
            ended=ended,
        )

    def _start(self, random: np.random.Generator) -> tuple[BatchEnv, Step]:
        config = self.context.config
        # Agents claim correctly, which is the game without muggins.
        rules = dataclasses.replace(config.rules, muggins=False, overclaim_penalty=False)
        env = self.context.batch_env(
            self.games, rules=rules, skip_forced=True, threads=1, copy=False
        )
        seed = int(random.integers(2**63))
        if config.reward == "points":
            return env, env.reset(seed)
        return env, env.reset(seed, {"scores": _starting_scores(rules, self.games, random)})

    def _act(
        self,
        games: Games,
        step: Step,
        t: int,
        actors: dict[int, _Actor],
        opponent: Policy | None,
        random: np.random.Generator,
    ) -> Array:
        rules = self.context.config.rules
        actions = np.empty(self.games, np.int64)
        own = (step.seat % rules.sides == 0) | (opponent is None)
        for phase, actor in actors.items():
            due = games["phase"] == phase
            rows = np.flatnonzero(due & own)
            if len(rows):
                places = (t * self.games + rows) * rules.players + step.seat[rows]
                actions[rows] = actor.act(games, rows, step, places, random.random(len(rows)))
            rows = np.flatnonzero(due & ~own)
            if opponent and len(rows):
                moves = opponent.act(games, rows)
                actions[rows] = actions_of(games, rows, moves[:, None])[:, 0]
        return actions


def _joined(parts: Sequence[Sequence[Array]]) -> list[Array]:
    return [np.concatenate(field) for field in zip(*parts, strict=True)]
