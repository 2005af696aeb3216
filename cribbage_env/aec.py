"""The PettingZoo environment. It makes its own checks: the stock wrappers would halve its speed."""

import math
import operator
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from cribbage_env import position, spaces
from cribbage_env.errors import (
    CribbageError,
    IllegalMove,
    choose,
    number_between,
    unknown,
    whole_number,
)
from cribbage_env.game import Game, game_from
from cribbage_env.kernel import actions, deal, observation, outcome, single
from cribbage_env.kernel.batch import NEXT_GAME
from cribbage_env.kernel.state import NOBODY, OVER, Array
from cribbage_env.moves import action_refusal, read_move
from cribbage_env.notation import Cards
from cribbage_env.render import screen
from cribbage_env.rules import Rules, as_rules
from cribbage_env.view import Move, as_move, view_of

_NEEDS_RESET = ("agents", "agent_selection", "rewards", "terminations", "truncations", "infos")


class CribbageEnv(AECEnv):  # type: ignore[misc]
    """Cribbage for 2, 3 or 4 agents. docs/environment.md describes it."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "cribbage_v0",
        "render_modes": list(screen.MODES),
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        players: int | None = None,
        *,
        rules: Rules | str | None = None,
        reward: str = "win",
        task: str = "game",
        ranks: Cards | None = None,
        start_scores: position.StartScores | None = None,
        illegal_reward: float | None = None,
        render_mode: str | None = None,
        render_seat: int | None = None,
        max_cycles: int | None = None,
    ) -> None:
        super().__init__()
        if illegal_reward is not None:
            illegal_reward = number_between("illegal_reward", illegal_reward, -math.inf, math.inf)
        self.rules = as_rules(rules, players)
        shown = screen.read_options(render_mode, render_seat, self.rules.players)
        self.render_mode, self.render_seat = shown
        self._screen = screen.Screen()
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self.observation_spaces = {
            a: spaces.observation_space(self.rules) for a in self.possible_agents
        }
        self.action_spaces = {a: spaces.action_space(self.rules) for a in self.possible_agents}
        self.state_space = spaces.state_space(self.rules)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._reward = choose("reward", reward, outcome.REWARDS)
        self._task, self._ranks = task, ranks
        self._illegal_reward = illegal_reward
        self._max_moves = math.inf
        if max_cycles is not None:
            self._max_moves = whole_number("max_cycles", max_cycles, 1, 2**62) * self.rules.players
        self._blank = position.blank(self.rules, task, ranks=ranks)
        self._start_scores = position.read_start_scores(self.rules, task, start_scores)
        self._finished_deal = self._blank.copy()
        self._paid = np.zeros(self.rules.players)
        self._observation_size, self._action_count = spaces.sizes(self.rules)
        self._seed: int | None = None  # Drawn at the first reset, so that copies deal differently.
        self._number = 0

    def __getattr__(self, name: str) -> Any:
        # Reached only for a missing attribute, so the check costs a running game nothing.
        if name in _NEEDS_RESET or name in ("_games", "_moves"):
            raise AttributeError("call reset() before using the environment")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def observation_space(self, agent: str) -> gymnasium.spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "gymnasium.spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start the seed's first game, or with no seed the next game of the last one."""
        blank = self._blank
        if options:
            blank = position.blank_from_options(self.rules, self._task, self._ranks, options)
        if seed is not None or self._seed is None:
            self._seed, self._number = position.kernel_seed(seed), 0
        self._games = blank.copy()
        deal.start_all(self._games, self._seed, self._number)
        start_scores = position.start_scores_with(self._start_scores, options)
        if len(start_scores):  # numba is slow to take in a record.
            deal.draw_start_scores(self._games[0], start_scores)
        self._number = (self._number + NEXT_GAME) % 2**63
        self._past: list[bytes] = []
        self._moves = 0
        self.agents = self.possible_agents.copy()
        self.agent_selection = self.agents[self._games[0]["turn"]]
        self._skip_agent_selection = None
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._write_infos()
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        seat = self._seat_of(agent)
        seen = np.empty(self._observation_size, np.uint8)
        mask = np.empty(self._action_count, np.int8)
        single.observe(self._games, seat, seen, mask)
        return {"observation": seen, "action_mask": mask}

    def observe_text(self, agent: str) -> str:
        """What the agent can see, in plain English, as `View.text` gives it."""
        return view_of(self._games[0], self._seat_of(agent), self.rules).text()

    def _seat_of(self, agent: str) -> int:
        seat = self._seats.get(agent)
        if seat is None:
            raise CribbageError(unknown("agent", agent, self.possible_agents))
        return seat

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if not self.agents or self.terminations[agent] or self.truncations[agent]:
            self._retire(action)
            return
        try:
            action = operator.index(action)
            number = action if 0 <= action < self._action_count else NOBODY
        except TypeError:
            number = NOBODY
        result, seat = single.try_action(
            self._games, number, self._finished_deal, self._reward, self._paid
        )
        if result == single.REFUSED:
            self._refuse(action)
        else:
            self._cumulative_rewards[agent] = 0.0
            self.agent_selection = self.possible_agents[seat]
            if result == single.QUIET:
                self.rewards = dict.fromkeys(self.agents, 0.0)
            else:
                self._settle(result)
            self._moves += 1
            if self._moves >= self._max_moves:
                self._truncate()
        if self.render_mode == "human":
            self.render()

    def _settle(self, result: int) -> None:
        self.rewards = dict(zip(self.agents, self._paid.tolist(), strict=True))
        self._accumulate_rewards()
        self._write_infos()
        if result == single.DEALT:
            self._past.append(self._finished_deal.tobytes())
        elif result == single.ENDED:
            self._end()

    def _refuse(self, action: object) -> None:
        if self._illegal_reward is None:
            raise IllegalMove(action_refusal(self._games[0], action))
        self._games[0]["phase"] = OVER
        self._cumulative_rewards[self.agent_selection] = 0.0
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self.rewards[self.agent_selection] = self._illegal_reward
        self._accumulate_rewards()
        self._end()

    def _end(self) -> None:
        self.terminations = dict.fromkeys(self.agents, True)

    def _truncate(self) -> None:
        for agent in self.agents:
            self.truncations[agent] |= not self.terminations[agent]

    def _retire(self, action: object) -> None:
        if not self.agents:
            raise IllegalMove("the game is over: call reset()")
        if action is not None:
            raise IllegalMove(f"the game is over: {self.agent_selection} must step with None")
        self._truncate()  # A wrapper may stop only one agent, and the rest cannot play on.
        self._was_dead_step(None)

    def _write_infos(self) -> None:
        g, sides = self._games[0], self.rules.sides
        scores, dealer = g["scores"].tolist(), int(g["dealer"])
        self.infos = {
            agent: {
                "score": scores[seat % sides],
                "opponent_score": max(scores[(seat + 1) % sides], scores[(seat - 1) % sides]),
                "is_dealer": int(seat == dealer),
            }
            for agent, seat in self._seats.items()
        }

    def state(self) -> Array:
        """Every card, for a critic: seat 0's observation followed by what is hidden."""
        state = np.empty(self.state_space.shape, np.uint8)
        observation.write_state(self._games[0], state)
        return state

    @property
    def game(self) -> Game:
        """A copy of the game as it stands, for its views and events or to search from."""
        return game_from(self.rules, self._games, self._past)

    def action_of(self, cards: Cards | int) -> int:
        """The action that makes this legal move or claim."""
        g = self._games[0]
        return int(actions.action_of(g, read_move(g, cards)))

    def cards_of(self, action: int) -> Move:
        """The cards that this legal action moves, or its claim as `Game.legal_moves` gives it."""
        g, action = self._games[0], operator.index(action)
        choice = actions.action_choice(g, action if 0 <= action < self._action_count else NOBODY)
        if choice == actions.ILLEGAL:
            raise IllegalMove(action_refusal(g, action))
        return as_move(g, choice)

    def render(self) -> str | Array | None:
        fps = self.metadata["render_fps"]
        return self._screen.draw(lambda: self.game, self.render_mode, self.render_seat, fps)

    def close(self) -> None:
        self._screen.close()
