"""sb3-contrib's MaskablePPO: python examples/trainers/train_sb3.py"""

import gymnasium
import numpy as np
from model import ENV, INPUTS, REWARD_SCALE, TASK, WIDTH, arguments, save
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from torch import nn

GAMES = 512


class Games(VecEnv):
    """The native vector environment, behind Stable-Baselines3's own vector interface."""

    def __init__(self, envs: gymnasium.vector.VectorEnv) -> None:
        self.envs = envs
        inputs = gymnasium.spaces.Box(0, 6, (INPUTS,), np.float32)
        super().__init__(envs.num_envs, inputs, envs.single_action_space)

    def reset(self):
        seen, _ = self.envs.reset(seed=self._seeds[0])
        self._reset_seeds()
        return seen["observation"][:, :INPUTS]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        seen, rewards, over, _, _ = self.envs.step(self.actions)
        return seen["observation"][:, :INPUTS], rewards * REWARD_SCALE, over, [{} for _ in over]

    def env_method(self, method_name, *args, indices=None, **kwargs):
        return getattr(self.envs, method_name)(*args, **kwargs)  # MaskablePPO calls action_masks.

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.envs, attr_name)] * self.num_envs

    def set_attr(self, attr_name, value, indices=None):
        setattr(self.envs, attr_name, value)

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def close(self):
        self.envs.close()


def main() -> None:
    given = arguments("sb3", steps=3_000_000)
    ppo = MaskablePPO(
        "MlpPolicy",
        VecMonitor(Games(gymnasium.make_vec(ENV, GAMES, **TASK))),
        policy_kwargs={"net_arch": [WIDTH], "activation_fn": nn.ReLU},
        learning_rate=lambda left: 3e-3 * left,
        n_steps=16,
        batch_size=1024,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.8,
        ent_coef=0.02,
        seed=given.seed,
        verbose=1,
    )
    ppo.learn(given.steps, log_interval=50)
    save(nn.Sequential(*ppo.policy.mlp_extractor.policy_net, ppo.policy.action_net), given.out)


if __name__ == "__main__":
    main()
