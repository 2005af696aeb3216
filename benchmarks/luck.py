"""The mean of `review`'s luck and skill over many games, by seat and by role."""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import cribbage_env as ce
from cribbage_agents import Bot, review
from cribbage_agents.arena.statistics import Z
from cribbage_agents.lab.review.luck import SideResult
from cribbage_env.records import game_line

SEED = 2026
PARTS = ("luck", "deal_luck", "cut_luck", "hidden_card_luck", "skill")


def played(bots: Sequence[Bot], seed: int) -> ce.Game:
    """Unlike the arena's, these games are not in pairs, whose luck would cancel."""
    game = ce.Game(seed=seed)
    while (seat := game.turn) is not None:
        game.move(bots[seat].move(game))
    return game


def row(label: str, sides: Sequence[SideResult]) -> str:
    values = 100 * np.array([[getattr(side, part) for part in PARTS] for side in sides])
    margins = Z * values.std(axis=0, ddof=1) / np.sqrt(len(sides))
    cells = (f"{m:+.1f} ±{e:.1f}" for m, e in zip(values.mean(axis=0), margins, strict=True))
    return f"| {label} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs=2)
    parser.add_argument("--games", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.jsonl")
        with Bot(options.bots[0]) as first, Bot(options.bots[1]) as second:
            games = (played([first, second], SEED + number) for number in range(options.games))
            path.write_text("".join(game_line(game, options.bots) for game in games))
        dealers = [record.events[0].seat for record in ce.read_records(path)]
        results = review(path, bot="expert", quick=True, samples=20, seed=SEED, threads=1).results
    print(f"| In % | {' | '.join(PARTS)} |\n|{'---|' * (len(PARTS) + 1)}")
    for label, chosen in (
        (f"Seat 0, {options.bots[0]}", [0] * len(dealers)),
        ("The first dealer", dealers),
    ):
        print(row(label, [game.sides[n] for game, n in zip(results, chosen, strict=True)]))


if __name__ == "__main__":
    main()
