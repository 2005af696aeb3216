"""Games a second of each kind of bot against `greedy`, on one thread, as a ratio to the champion.

Each figure is the median of rounds that take turns, and includes starting the bot.
With `--exploit`, it times `exploit` on the torch network over the whole deck instead.
"""

import argparse
import shlex
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import cribbage_agents as ca
import cribbage_env as ce

ROUNDS = 3
PEER = "champion"
HERE = Path(__file__).resolve()


class Network:
    """An untrained 528-128-128 torch network, as a batched policy."""

    def __init__(self) -> None:
        import torch
        from torch import nn

        torch.set_num_threads(1)
        torch.manual_seed(0)
        self.layers = nn.Sequential(
            nn.Linear(528, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 67)
        ).requires_grad_(False)

    def probabilities(self, observation: Any, action_mask: Any) -> Any:
        import torch

        logits = self.layers(torch.from_numpy(observation).float())
        return logits.masked_fill(torch.from_numpy(action_mask) == 0, -torch.inf).softmax(dim=1)


class Uniform:
    def probabilities(self, observation: Any, action_mask: Any) -> Any:
        return action_mask


class FirstMove:
    def play(self, view: ce.View) -> tuple[str, ...]:
        return view.legal[0]

    discard = play


FIRST_MOVE_PROGRAM = """
import json, sys
for line in sys.stdin:
    print(json.dumps({"cards": json.loads(line)["legal"][0]}), flush=True)
"""


def games_a_second(bot: Any, games: int) -> float:
    began = time.perf_counter()
    ca.evaluate(bot, "greedy", games=games, seed=2026, luck=False, threads=1)
    return games / (time.perf_counter() - began)


def compare() -> None:
    network = Network()
    program = "cmd:" + shlex.join([sys.executable, "-c", FIRST_MOVE_PROGRAM])
    cases = {
        f"`{PEER}`": (PEER, 20_000),
        "`expert`": ("expert", 20_000),
        "A batched policy that only returns the mask": (Uniform(), 40_000),
        "A batched 528-128-128 torch network": (network, 20_000),
        "A `View` bot that takes its first legal move": (f"{HERE}:FirstMove", 2000),
        "The same as a `cmd:` bot in Python": (program, 2000),
        f"`search:{PEER}`": (f"search:{PEER}", 4),
        "Search over the torch network": ({"search": network}, 4),
    }
    for bot, _ in cases.values():
        games_a_second(bot, 2)  # Loads the compiled code.
    rounds = [[games_a_second(*case) for case in cases.values()] for _ in range(ROUNDS)]
    speeds = list(map(statistics.median, zip(*rounds, strict=True)))
    print(f"| Bot | Games a second | Ratio to `{PEER}` |\n|---|---|---|")
    for label, speed in zip(cases, speeds, strict=True):
        print(f"| {label} | {speed:,.{int(speed < 100)}f} | {speed / speeds[0]:.3g} |")


def time_exploit() -> None:
    network = Network()
    ca.exploit(network, ranks="A 5 6 K", threads=1)  # Loads the compiled code.
    began, cpu = time.perf_counter(), time.process_time()
    found = ca.exploit(network, threads=1)
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    print(f"Exploitability {found.exploitability:.4f} in {seconds:.0f} s ({cpu:.0f} s of CPU).")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exploit", action="store_true")
    time_exploit() if parser.parse_args().exploit else compare()
