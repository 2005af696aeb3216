"""Tianshou's DQN: python examples/trainers/train_tianshou.py

On the PettingZoo environment, Tianshou's DQN credits a seat only with what its own moves pay, and
so misses each show and go that falls on another seat's move. In the Gymnasium environment a step
lasts until the learner's next turn and pays all that came in between, so nothing is lost.
"""

import gymnasium
import numpy as np
import torch
from model import ENV, INPUTS, REWARD_SCALE, TASK, arguments, network, save
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams

GAMES = 32


def make_env() -> gymnasium.Env:
    def rename(seen):  # Tianshou looks for these two names.
        return {"obs": seen["observation"][:INPUTS], "mask": seen["action_mask"] == 1}

    env = gymnasium.wrappers.TransformObservation(gymnasium.make(ENV, **TASK), rename, None)
    return gymnasium.wrappers.TransformReward(env, lambda points: points * REWARD_SCALE)


class Values(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network = network()

    def forward(self, obs, state=None, info=None):
        return self.network(torch.as_tensor(obs).float()), state


def build(seed: int) -> tuple[DQN, Collector]:
    np.random.seed(seed)
    envs = DummyVectorEnv([make_env] * GAMES)
    envs.seed(seed * GAMES)
    policy = DiscreteQLearningPolicy(
        model=Values(), action_space=envs.action_space[0], eps_training=0.2
    )
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=5e-4), gamma=1.0, target_update_freq=100)
    return dqn, Collector(dqn, envs, VectorReplayBuffer(20_000, GAMES), exploration_noise=True)


def main() -> None:
    given = arguments("tianshou", steps=300_000)
    dqn, collector = build(given.seed)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=given.steps,
            collection_step_num_env_steps=8 * GAMES,
            update_step_num_gradient_steps_per_sample=1 / 64,
            batch_size=256,
        )
    )
    save(dqn.policy.model.network, given.out)


if __name__ == "__main__":
    main()
