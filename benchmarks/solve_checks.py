"""Check `solve` on the whole deck, against known values and the real engine, and time it.

Give scores, such as 112,110, to solve only those.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import cribbage_agents
from cribbage_agents.agent.boards import board_for
from cribbage_agents.engine import rollouts
from cribbage_agents.engine.play import play_deals
from cribbage_agents.rank_game.tabular import TabularPolicy
from cribbage_env.kernel.outcome import WIN

DEALS, SEED = 400_000, 2026
KNOWN = {"random": 0.56106, "greedy": 0.67581}  # Each against itself at 120,120.
EQUILIBRIUM = 0.6274


def in_the_engine(strategy: TabularPolicy) -> tuple[float, float]:
    """The dealer's chance in real deals with random discards, and its 95% margin."""
    blank = strategy.start.blank()
    blank["blind_discards"] = True
    games, board = play_deals(blank, strategy, DEALS, SEED), board_for(strategy.start.rules, WIN)
    wins = rollouts.evaluate(games, np.ones(DEALS, int), WIN, board, False)[:, rollouts.VALUE]
    return wins.mean(), 1.96 * wins.std() / DEALS**0.5


def solve(scores: list[int]) -> float:
    began, memory = time.process_time(), [0]

    def watch(done: float, remark: str) -> None:
        memory.append(psutil.Process().memory_info().rss)

    with tempfile.TemporaryDirectory() as folder:
        found = cribbage_agents.solve(out=folder, scores=scores, progress=watch)
        seconds = time.process_time() - began
        wins, margin = in_the_engine(TabularPolicy.load(Path(folder)))
    print(
        f"{scores}: value {found.value:.4f}, exploitability {found.exploitability:.5f}, "
        f"{found.iterations} iterations, {seconds:.0f} CPU-seconds, {max(memory) / 1e9:.2f} GB; "
        f"in the engine {wins:.4f} +/-{margin:.4f}",
        flush=True,
    )
    return found.value


def main() -> None:
    for scores in sys.argv[1:]:
        solve([int(score) for score in scores.split(",")])
    if not sys.argv[1:]:
        for bot, known in KNOWN.items():
            value = cribbage_agents.exploit(bot, scores=(120, 120)).self_play
            print(f"{bot} against itself at 120,120: {value:.5f}", flush=True)
            assert abs(value - known) < 5e-5
        assert abs(solve([120, 120]) - EQUILIBRIUM) < 0.001


if __name__ == "__main__":
    main()
