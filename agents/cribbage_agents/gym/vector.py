"""`cribbage/Cribbage-v0`, as `gymnasium.make_vec` returns it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cribbage_agents.gym.batch import SingleAgentBatch
from cribbage_agents.gym.env import Observation
from cribbage_agents.gym.seeding import checked_seed
from cribbage_env import spaces
from cribbage_env.errors import CribbageError, IllegalMove, unknown, whole_number
from cribbage_env.kernel.state import Array
from cribbage_env.slots import MAX_GAMES

_NO_LIMIT = 2**62


def _mode(given: AutoresetMode | str) -> AutoresetMode:
    try:
        return AutoresetMode(given)
    except ValueError:
        names = [mode.value for mode in AutoresetMode]
        raise CribbageError(unknown("autoreset_mode", given, names)) from None


def _marked(infos: dict[str, Any], present: Array) -> dict[str, Any]:
    """Infos as Gymnasium batches them: `_name` says which games have `name`."""
    return infos | {f"_{name}": present.copy() for name in infos}


class CribbageVectorEnv(VectorEnv[Observation, Array, Array]):
    """Many games against bots in one call. docs/gymnasium.md has the arguments."""

    metadata = {"render_modes": [], "autoreset_mode": AutoresetMode.SAME_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        render_mode: None = None,
        max_episode_steps: int | None = None,
        **arguments: Any,
    ) -> None:
        if render_mode is not None:
            raise CribbageError("to render a vector environment, add vectorization_mode='sync'")
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self.autoreset_mode = _mode(autoreset_mode)  # TorchRL looks here, not in the metadata.
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._max_steps = _NO_LIMIT
        if max_episode_steps not in (None, -1):  # As in `gymnasium.make`, -1 means no limit.
            self._max_steps = whole_number("max_episode_steps", max_episode_steps, 1, _NO_LIMIT)
        self._steps = np.zeros(self.num_envs, np.int64)
        self._batch = SingleAgentBatch(self.num_envs, False, **arguments)
        self.rules = self._batch.rules
        self.single_observation_space = spaces.observation_space(self.rules)
        self.single_action_space = spaces.action_space(self.rules)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._all = np.ones(self.num_envs, np.bool_)
        self._ended = ~self._all  # The games that are over, and have not been reset.

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a game in every slot, or in those of `options["reset_mask"]`."""
        chosen = self._all
        if isinstance(options, Mapping) and "reset_mask" in options:
            options = dict(options)
            chosen = np.array(options.pop("reset_mask"))
            if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
                raise CribbageError(f"reset_mask must be {self.num_envs} bools, one for each game")
        super().reset(seed=checked_seed(seed))
        self._batch.begin(self, options, np.flatnonzero(chosen))
        self._steps[chosen] = 0
        self._ended &= ~chosen
        observations, infos = self._batch.seen()
        return observations, _marked(infos, chosen)

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        given = self._batch.whole_numbers(actions)
        if self.autoreset_mode == AutoresetMode.DISABLED and self._ended.any():
            raise IllegalMove(f"game {self._ended.argmax()} is over: call reset()")
        self._batch.abandon(self._ended)  # A truncated game would take the action.
        rewards, over, illegal = self._batch.answer(given.astype(np.int64))
        self._steps += 1
        terminated = over & ~self._ended
        truncated = (self._steps >= self._max_steps) & ~self._ended
        done = terminated | truncated
        finals: dict[str, Any] = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            restarting = done
            finals = self._finals(done, illegal) if done.any() else {}
        else:
            restarting, self._ended = self._ended, done
            rewards[restarting] = 0
        if restarting.any():
            self._batch.restart(np.flatnonzero(restarting))
            self._steps[restarting] = 0
        observations, infos = self._batch.seen(illegal & ~restarting)
        return observations, rewards, terminated, truncated, _marked(infos, self._all) | finals

    def _finals(self, over: Array, illegal: Array) -> dict[str, Any]:
        """The infos that hold the last observation and info of each game that has just ended."""
        observations, infos = self._batch.seen(illegal)
        last = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(over):
            last[row] = {name: rows[row].copy() for name, rows in observations.items()}
        last_infos = {name: np.where(over, rows, 0) for name, rows in infos.items()}
        return _marked({"final_obs": last, "final_info": _marked(last_infos, over)}, over)

    def action_masks(self) -> Array:
        """True for each legal action, with a row for each game."""
        return self._batch.masks()

    def close_extras(self, **_: Any) -> None:
        self._batch.close()
