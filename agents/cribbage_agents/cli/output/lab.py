"""The lab's results, for a person at a terminal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cribbage_agents.cli.output.terminal import print_table, say

if TYPE_CHECKING:  # Each command loads only its own part of the lab.
    from cribbage_agents.lab.advise import Advice, Interval, MoveAdvice


def within(interval: Interval, scale: int = 1) -> str:
    low, high = (scale * end for end in interval)
    return f"{(low + high) / 2:z.2f} +/-{(high - low) / 2:.2f}"


def _points_row(move: MoveAdvice) -> list[str]:
    parts = [] if move.hand is None else [move.hand, move.crib, move.pegging]
    loss = within(move.points_loss_ci95) if move.rank_by_points > 1 else ""
    return [" ".join(move.cards), *(f"{p:.2f}" for p in parts), within(move.points_ci95), loss]


def print_advice(advice: Advice) -> None:
    from cribbage_agents.lab.parse_position import SEAT_NAMES

    discarding, names = advice.phase == "discard", SEAT_NAMES[advice.players]
    hand, after = " ".join(advice.hand), f" after {' '.join(advice.plays)}" * bool(advice.plays)
    where = f"discards from {hand}" if discarding else f"holds {hand}{after}, count {advice.count}"
    say(
        f"{names[advice.after_dealer - 1].capitalize()} {where}, at "
        f"{'-'.join(map(str, advice.scores))}. {advice.samples:,} deals, played out by "
        f"{advice.bot} (seed {advice.seed}); 95% intervals. {advice.note}"
    )
    print()
    print_table(
        [advice.phase.capitalize(), "Win chance, %", "Behind the best"],
        [
            [
                " ".join(move.cards),
                within(move.win_chance_ci95, 100),
                within(move.win_chance_loss_ci95, 100) if place else "",
            ]
            for place, move in enumerate(advice.moves)
        ],
    )
    print()
    parts = ["Hand", "Crib", "Pegging", "Points"] if discarding else ["Net pegging"]
    print_table(
        [advice.phase.capitalize(), *parts, "Behind the best"],
        [_points_row(move) for move in sorted(advice.moves, key=lambda move: -move.points)],
    )
    for other in advice.others:
        whose = "the other hand" if advice.players == 2 else names[other.seat]
        print(f"\nThe chance that {whose} holds each rank, in %:")
        print("".join(f"{rank:>4}" for rank in other.chances))
        print("".join(f"{100 * chance:4.0f}" for chance in other.chances.values()))
        print()
        print_table(["Likeliest", "Chance"], [[h, f"{p:.1%}"] for h, p in other.likeliest.items()])


def print_mix(mix: Mapping[str, float]) -> None:
    ranks = sorted(mix, key=lambda rank: -mix[rank])
    print_table(["Play", "How often"], [[rank, f"{mix[rank]:.1%}"] for rank in ranks])
