"""`cribbage/Cribbage-v0`, as `gymnasium.make` returns it."""

import operator
from typing import Any

import gymnasium
import numpy as np

from cribbage_agents.gym.batch import SingleAgentBatch
from cribbage_agents.gym.seeding import checked_seed
from cribbage_env import spaces
from cribbage_env.errors import IllegalMove
from cribbage_env.game import Game
from cribbage_env.kernel.state import Array
from cribbage_env.render import screen
from cribbage_env.rules import as_rules

Observation = dict[str, Any]


class CribbageGymEnv(gymnasium.Env[Observation, Any]):
    """One learner, in seat 0, against bots. docs/gymnasium.md has the arguments."""

    metadata = {"render_modes": list(screen.MODES), "render_fps": 2}  # noqa: RUF012

    def __init__(
        self, *, render_mode: str | None = None, render_seat: int | None = None, **arguments: Any
    ) -> None:
        players = as_rules(arguments.get("rules"), arguments.get("players")).players
        shown = screen.read_options(render_mode, render_seat, players)
        self.render_mode, self.render_seat = shown
        self._batch = SingleAgentBatch(1, True, **arguments)
        self.rules = self._batch.rules
        self.observation_space = spaces.observation_space(self.rules)
        self.action_space = spaces.action_space(self.rules)
        self._over = False
        self._screen = screen.Screen()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start the seed's first game, or with no seed the next game of the last one."""
        super().reset(seed=checked_seed(seed))
        self._batch.begin(self, options)
        self._over = False
        return self._seen()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise IllegalMove("the game is over: call reset()")
        try:
            actions = np.array([operator.index(action)], np.int64)
        except (TypeError, OverflowError):
            raise IllegalMove(self._batch.refusal(0, action)) from None
        rewards, over, illegal = self._batch.answer(actions)
        self._over = bool(over[0])
        observation, info = self._seen(illegal)
        return observation, float(rewards[0]), self._over, False, info

    def _seen(self, illegal: Array | None = None) -> tuple[Observation, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        observations, infos = self._batch.seen(illegal)
        return (
            {name: rows[0] for name, rows in observations.items()},
            {name: rows.item() for name, rows in infos.items()},
        )

    def action_masks(self) -> Array:
        """True for each legal action."""
        return self._batch.masks()[0]

    @property
    def game(self) -> Game:
        """A copy of the game as it stands, hidden cards included."""
        return self._batch.game(0)

    def render(self) -> Any:
        fps = self.metadata["render_fps"]
        return self._screen.draw(lambda: self.game, self.render_mode, self.render_seat, fps)

    def close(self) -> None:
        self._batch.close()
        self._screen.close()
