"""TorchRL's PPO: python examples/trainers/train_torchrl.py"""

import gymnasium
import torch
from model import ENV, INPUTS, REWARD_SCALE, TASK, arguments, network, save
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper, RewardScaling
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

GAMES = 512
FRAMES = 16 * GAMES


class Reading(torch.nn.Module):
    """A network that takes the observation's bytes."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, observation):
        return self.inner(observation[..., :INPUTS].float())


def main() -> None:
    given = arguments("torchrl", steps=2_000_000)
    # TorchRL resets the games itself. It cannot read a final observation that is a dict.
    envs = gymnasium.make_vec(ENV, GAMES, autoreset_mode="Disabled", **TASK)
    env = GymWrapper(envs, categorical_action_encoding=True)
    env = env.append_transform(RewardScaling(0.0, REWARD_SCALE))
    env.set_seed(given.seed)
    policy = network()
    actor = ProbabilisticActor(
        TensorDictModule(Reading(policy), ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=lambda logits, mask: MaskedCategorical(logits, mask=mask.bool()),
        return_log_prob=True,
    )
    critic = ValueOperator(Reading(network(outputs=1)), ["observation"])
    advantage = GAE(gamma=1.0, lmbda=0.8, value_network=critic, average_gae=True)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.02)
    optimiser = torch.optim.Adam(ppo.parameters(), 2e-3)

    collector = Collector(
        env, actor, frames_per_batch=FRAMES, auto_register_policy_transforms=False
    )
    for number, frames in zip(range(-(-given.steps // FRAMES)), collector, strict=False):
        with torch.no_grad():
            frames = advantage(frames).reshape(-1)
        for rows in torch.randperm(FRAMES).split(1024):
            losses = ppo(frames[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()
        if number % 25 == 0:
            lead = frames["next", "reward"].sum() / frames["next", "done"].sum() / REWARD_SCALE
            print(f"{(number + 1) * FRAMES:>9} steps: {lead:+.2f} points a deal")
    collector.shutdown()
    save(policy, given.out)


if __name__ == "__main__":
    main()
