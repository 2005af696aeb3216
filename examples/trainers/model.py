"""What the trainers share: the task, the network, and the bot that seats it.

MODEL=runs/sb3.safetensors python evaluate.py examples/trainers/model.py:Model random
"""

import argparse
import os
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

import cribbage_env as ce

# The points of one deal against random play are far less noisy than the result of a whole game.
ENV = "cribbage/Cribbage-v0"
TASK = {"opponents": "random", "task": "deal", "reward": "points", "skip_forced": True}
REWARD_SCALE = 0.1
# Every deal starts from 0-0, so the network goes without the scores, which come last.
INPUTS = ce.observation_layout()["scores"].start
ACTIONS = 67
WIDTH = 128

torch.set_num_threads(1)


def network(outputs: int = ACTIONS) -> nn.Sequential:
    return nn.Sequential(nn.Linear(INPUTS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, outputs))


class Model:
    """A bot that takes the legal action that the saved network rates highest."""

    def __init__(self) -> None:
        self.network = network()
        self.network.load_state_dict(safetensors.torch.load_file(os.environ["MODEL"]))

    @torch.no_grad()
    def play(self, view: ce.View) -> tuple[str, ...]:
        seen = ce.observe(view)
        ratings = self.network(torch.tensor(seen["observation"][:INPUTS]).float())
        return view.legal[ratings[seen["action_mask"].nonzero()].argmax()]

    discard = play


def arguments(name: str, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=f"Train against random with {name}.")
    parser.add_argument("--steps", type=int, default=steps, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("runs", f"{name}.safetensors"))
    given = parser.parse_args()
    if given.out.exists():
        parser.error(f"{given.out} already exists; choose another --out")
    given.out.parent.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(given.seed)
    return given


def save(trained: nn.Sequential, path: Path) -> None:
    safetensors.torch.save_file(trained.state_dict(), path)
    print(f"saved {path}")
