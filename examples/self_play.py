"""Train a network of your own by self-play, then evaluate it and find its exact exploitability.

The game is pegging on a deck of four ranks. The method is REINFORCE with an entropy bonus.
Run it as: python examples/self_play.py [updates]
"""

import sys

import numpy as np
import torch
from torch import nn

import cribbage_agents as ca
import cribbage_env as ce

RANKS = "A 5 6 K"
GAMES = 512
ENTROPY_BONUS = 0.2


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(528, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 67)
        )

    def forward(self, observation: np.ndarray, action_mask: np.ndarray) -> torch.Tensor:
        logits = self.layers(torch.from_numpy(observation).float())
        return logits.masked_fill(torch.from_numpy(action_mask) == 0, -1e9).log_softmax(dim=1)

    @torch.no_grad()
    def probabilities(self, observation: np.ndarray, action_mask: np.ndarray) -> torch.Tensor:
        """This one method makes it a bot."""
        return self(observation, action_mask).exp()


def self_play_loss(network: Network, env: ce.BatchEnv) -> torch.Tensor:
    """Play one deal in every slot, with the network in both seats."""
    step, playing, turns = env.reset(), torch.ones(GAMES), []
    while playing.any():
        policy = torch.distributions.Categorical(logits=network(step.observation, step.action_mask))
        actions, seats = policy.sample(), torch.from_numpy(step.seat)
        step = env.step(actions.numpy())
        rewards = torch.from_numpy(step.rewards) * playing[:, None]
        turns.append((policy.log_prob(actions), policy.entropy(), seats, rewards, playing))
        playing = playing * torch.from_numpy(~step.terminated)  # The slot starts a new deal.

    loss, returns = torch.zeros(()), torch.zeros(GAMES, 2)
    for log_prob, entropy, seats, rewards, playing in reversed(turns):
        returns = returns + rewards
        own = returns[torch.arange(GAMES), seats]
        objective = log_prob * (own - own.mean()) + ENTROPY_BONUS * entropy
        loss = loss - (objective * playing).mean()
    return loss


def train(updates: int) -> Network:
    torch.manual_seed(0)
    network = Network()
    optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)
    env = ce.BatchEnv(GAMES, seed=0, task="ranks", ranks=RANKS, reward="points", skip_forced=True)
    for _ in range(updates):
        optimizer.zero_grad()
        self_play_loss(network, env).backward()
        optimizer.step()
    return network


def main(updates: int = 300) -> None:
    network = train(updates)
    match = ca.evaluate(network, "random", task="ranks", games=2000, seed=2026)["bots"][0]
    low, high = match["points_spread_ci95"]
    print(f"Points a deal against random, on the whole deck: {low:+.2f} to {high:+.2f}")
    for bot in ("random", "greedy", network):
        found = ca.exploit(bot, task="ranks", ranks=RANKS)
        print(f"Exploitability of {found.bot}: {found.exploitability:.3f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
