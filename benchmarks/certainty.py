"""What pairing and luck adjustment save, and how often real matches' intervals cover the truth."""

from typing import Any

from cribbage_agents import evaluate
from cribbage_agents.arena.statistics import Z

GAMES = 1_000_000
SEED = 2026
SHORT_MATCHES = 1000
SHORT_GAMES = 400
FIGURES = ("win_rate", "luck_adjusted_win_rate")
MATCHES = (
    ("expert", "greedy"),
    ("discard=expert,pegging=greedy", "greedy"),
    ("greedy", "random"),
)


def saving(bot: dict[str, Any], figure: str) -> float:
    """How many times as many unpaired games an interval this narrow would take."""
    low, high = bot[f"{figure}_ci95"]
    return Z**2 * bot["win_rate"] * (1 - bot["win_rate"]) / GAMES / ((high - low) / 2) ** 2


def coverage(short: list[dict[str, Any]], figure: str, truth: float) -> float:
    return sum(
        bot[f"{figure}_ci95"][0] <= truth <= bot[f"{figure}_ci95"][1] for bot in short
    ) / len(short)


def main() -> None:
    print("| Match | Figure | Win rate | Saving | Coverage |\n|---|---|---|---|---|")
    for bots in MATCHES:
        long = evaluate(*bots, games=GAMES, seed=SEED, luck=True)["bots"][0]
        seeds = range(SEED + 1, SEED + 1 + SHORT_MATCHES)
        short = [
            evaluate(*bots, games=SHORT_GAMES, seed=seed, luck=True)["bots"][0] for seed in seeds
        ]
        for figure, label in zip(FIGURES, ("raw", "adjusted"), strict=True):
            low, high = long[f"{figure}_ci95"]
            print(
                f"| `{bots[0]}` against `{bots[1]}` | {label} "
                f"| {long[figure]:.2%} [{low:.2%}, {high:.2%}] | {saving(long, figure):.1f}x "
                f"| {coverage(short, figure, long['win_rate']):.1%} |"
            )


if __name__ == "__main__":
    main()
