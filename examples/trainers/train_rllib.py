"""RLlib's PPO, by self-play on the PettingZoo environment: python examples/trainers/train_rllib.py

RLlib's `Algorithm` starts a Ray cluster, even with no remote workers. This drives its two parts,
the EnvRunner and the Learner, in one process, so that Ray starts nothing and opens no port.
"""

import torch
from model import INPUTS, REWARD_SCALE, arguments, network, save
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME
from ray.rllib.utils.torch_utils import FLOAT_MIN

import cribbage_env as ce

GAMES = 64
FRAMES = 64 * GAMES
POLICY = "shared"  # Both seats play with it and teach it, which makes this self-play.


class Deals(PettingZooEnv):
    """One deal, for points. RLlib pays each seat all that came since its last turn."""

    def __init__(self, config=None) -> None:
        super().__init__(ce.env(task="deal", reward="points"))

    def step(self, action):
        seen, points, *rest = super().step(action)
        return seen, {agent: paid * REWARD_SCALE for agent, paid in points.items()}, *rest


def inputs(batch) -> torch.Tensor:
    return batch[Columns.OBS]["observation"][:, :INPUTS].float()


class Masked(TorchRLModule, ValueFunctionAPI):
    """An actor that gives illegal actions no probability, and a critic."""

    def setup(self) -> None:
        self.actor = network()
        self.critic = network(outputs=1)

    def _forward(self, batch, **kwargs):
        illegal = batch[Columns.OBS]["action_mask"] == 0
        logits = self.actor(inputs(batch)).masked_fill(illegal, FLOAT_MIN)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch, embeddings=None):
        return self.critic(inputs(batch)).squeeze(-1)


def configure(seed: int) -> PPOConfig:
    config = PPOConfig()
    config.environment(Deals, disable_env_checking=True)  # That check ignores the mask.
    config.env_runners(num_env_runners=0, num_envs_per_env_runner=GAMES)
    config.multi_agent(policies={POLICY}, policy_mapping_fn=lambda *_, **__: POLICY)
    config.rl_module(rl_module_spec=RLModuleSpec(Masked))
    config.training(lr=3e-3, gamma=1.0, lambda_=0.8, entropy_coeff=0.02, use_kl_loss=False)
    config.training(num_epochs=2, minibatch_size=512)
    config.debugging(seed=seed)
    return config


def main() -> None:
    given = arguments("rllib", steps=100_000)
    config = configure(given.seed)
    runner = MultiAgentEnvRunner(config)
    learner = config.build_learner(spaces=runner.get_spaces())
    for steps in range(FRAMES, given.steps + FRAMES, FRAMES):
        runner.module.set_state(learner.module.get_state())
        results = learner.update(
            episodes=runner.sample(num_timesteps=FRAMES),
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: steps},
            num_epochs=config.num_epochs,
            minibatch_size=config.minibatch_size,
            shuffle_batch_per_epoch=True,
        )
        runner.get_metrics()  # Until it is asked, it keeps every finished episode.
        print(f"{steps:>9} steps: entropy {results[POLICY]['entropy'].peek():.3f}")
    runner.stop()
    save(learner.module[POLICY].actor, given.out)


if __name__ == "__main__":
    main()
