"""Speeds as ratios to a peer in the same run. Run it when nothing else is running.

Each figure is the median of rounds that take turns with the peer's, so drift hits both alike.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pettingzoo
import pyspiel

import cribbage_env as ce

ROUNDS = 3
SECONDS = 1.5
WARM_UP_STEPS = 1000
EVALUATE = Path(__file__).parent.parent / "evaluate.py"


def per_second(work: Callable[[], float]) -> float:
    work()
    began, done = time.perf_counter(), 0.0
    while (spent := time.perf_counter() - began) < SECONDS:
        done += work()
    return done / spent


def open_spiel() -> float:
    game = pyspiel.load_game("cribbage")
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(2)]

    def play() -> int:
        for seed in range(100):
            pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)
        return 100

    return per_second(play)


def seconds_to_evaluate(*args: object) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, EVALUATE, *map(str, args)], check=True, capture_output=True)
    return time.perf_counter() - began


def evaluate(bot: str, games: int, *flags: str, threads: int) -> float:
    """The whole command, with its start-up."""
    return games / seconds_to_evaluate(bot, bot, "--games", games, "--threads", threads, *flags)


def batch_env(copy: bool, threads: int) -> float:
    """The steps alone, once the games have drifted apart: in step, they are easier to predict."""
    batch = ce.BatchEnv(8192, seed=0, threads=threads, copy=copy)
    batch.reset()
    for _ in range(WARM_UP_STEPS):
        batch.step(batch.random_actions())
    games, seconds = 0, 0.0
    while seconds < SECONDS:
        actions = batch.random_actions()
        began = time.perf_counter()
        step = batch.step(actions)
        seconds += time.perf_counter() - began
        games += step.terminated.sum()
    return games / seconds


def aec_steps(name: str) -> float:
    env: Any = pettingzoo.make("aec", name)

    def play() -> int:
        env.reset()
        steps = 0
        for _ in env.agent_iter():
            seen, _, ended, _, _ = env.last()
            env.step(None if ended else int(seen["action_mask"].argmax()))
            steps += 1
        return steps

    return per_second(play)


def compare(label: str, unit: str, peer: Callable[[], float], *ours: Callable[[], float]) -> None:
    rounds = [[measure() for measure in (peer, *ours)] for _ in range(ROUNDS)]
    base, *speeds = map(statistics.median, zip(*rounds, strict=True))
    cells = [f"{speed / base:.3g}x ({speed:,.0f})" for speed in speeds]
    print(f"| {label} | {unit} | {base:,.0f} | {' | '.join([*cells, ''][:2])} |", flush=True)


def main() -> None:
    seconds_to_evaluate("greedy", "random", "--games", 1000)  # Fills the cache of compiled code.
    print("| | Per second | Peer | One thread | Two threads |\n|---|---|---|---|---|")
    cases: dict[str, Callable[..., float]] = {
        "`evaluate.py random random`": partial(evaluate, "random", 3_000_000),
        "The same with `--luck`": partial(evaluate, "random", 1_500_000, "--luck"),
        "`evaluate.py greedy greedy`, with luck": partial(evaluate, "greedy", 3_000_000),
        "`BatchEnv(8192).step`": partial(batch_env, True),
        "`BatchEnv(8192, copy=False).step`": partial(batch_env, False),
    }
    for label, measure in cases.items():
        compare(label, "games", open_spiel, *(partial(measure, threads=n) for n in (1, 2)))
    tic_tac_toe = partial(aec_steps, "classic/tictactoe")
    compare("`env()`", "steps", tic_tac_toe, partial(aec_steps, "cribbage/cribbage-v0"))
    short = [seconds_to_evaluate("greedy", "random", "--games", 1000) for _ in range(ROUNDS)]
    print(f"\n`evaluate.py greedy random --games 1000` takes {statistics.median(short):.1f} s.")


if __name__ == "__main__":
    main()
