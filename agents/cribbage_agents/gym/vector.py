"""`cribbage/Cribbage-v0`, as `gymnasium.make_vec` returns it."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from cribbage_agents.gym.env import Observation
from cribbage_agents.gym.tables import Tables
from cribbage_env.batch import MAX_GAMES
from cribbage_env.errors import CribbageError, IllegalMove, unknown, whole_number
from cribbage_env.kernel.state import Array

_MODES = (AutoresetMode.SAME_STEP, AutoresetMode.NEXT_STEP)


def _mode(given: AutoresetMode | str) -> AutoresetMode:
    for mode in _MODES:
        if given in (mode, mode.value):
            return mode
    name = given.value if isinstance(given, AutoresetMode) else given
    raise CribbageError(unknown("autoreset_mode", name, [mode.value for mode in _MODES]))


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
        **arguments: Any,
    ) -> None:
        if render_mode is not None:
            raise CribbageError("to render a vector environment, add vectorization_mode='sync'")
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self.autoreset_mode = _mode(autoreset_mode)  # TorchRL looks here, not in the metadata.
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._tables = Tables(self.num_envs, False, **arguments)
        self.rules = self._tables.rules
        self.single_observation_space = self._tables.observation_space
        self.single_action_space = self._tables.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._all = np.ones(self.num_envs, np.bool_)
        self._ended = ~self._all  # The games whose next step is a reset.

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a game in every slot. `options` set the first deal of each."""
        self._tables.begin(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self._ended = ~self._all
        observations, infos = self._tables.seen()
        return observations, _marked(infos, self._all)

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, dict[str, Any]]:
        given = np.asarray(actions)
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            raise IllegalMove(
                f"actions must be {self.num_envs} whole numbers, one for each game, "
                f"not {given.dtype} of shape {given.shape}"
            )
        rewards, over, illegal = self._tables.answer(given.astype(np.int64))
        finals: dict[str, Any] = {}
        if self.autoreset_mode == AutoresetMode.NEXT_STEP:
            restarting, over = self._ended, over & ~self._ended
            rewards[restarting] = 0
            self._ended = over.copy()
        elif (restarting := over).any():
            finals = self._finals(over, illegal)
        if restarting.any():
            self._tables.restart(np.flatnonzero(restarting))
        observations, infos = self._tables.seen(illegal & ~restarting)
        return observations, rewards, over, ~self._all, _marked(infos, self._all) | finals

    def _finals(self, over: Array, illegal: Array) -> dict[str, Any]:
        """The infos that hold the last observation and info of each game that has just ended."""
        observations, infos = self._tables.seen(illegal)
        last = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(over):
            last[row] = {name: rows[row].copy() for name, rows in observations.items()}
        last_infos = {name: np.where(over, rows, 0) for name, rows in infos.items()}
        return _marked({"final_obs": last, "final_info": _marked(last_infos, over)}, over)

    def action_masks(self) -> Array:
        """True for each legal action, with a row for each game."""
        return self._tables.masks()

    def close_extras(self, **_: Any) -> None:
        self._tables.close()
