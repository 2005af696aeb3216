"""The lab's results, for a person at a terminal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cribbage_agents.cli.output.terminal import print_table, say
from cribbage_agents.util.text import printable

if TYPE_CHECKING:  # Each command loads only its own part of the lab.
    from cribbage_agents.lab.advise import Advice, Interval, MoveAdvice
    from cribbage_agents.lab.exploit import Exploit
    from cribbage_agents.lab.solve import Solution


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


def print_exploit(found: Exploit) -> None:
    say(f"{found.bot}, with hands: {found.hands}. Points a deal, the dealer's less the pone's:")
    print()
    print_table(
        ["", "Points"],
        [
            ["Best response as pone", f"{found.best_response_as_pone:.5f}"],
            ["The bot against itself", f"{found.self_play:.5f}"],
            ["Best response as dealer", f"{found.best_response_as_dealer:.5f}"],
            ["Exploitability, half the gap", f"{found.exploitability:.5f}"],
        ],
    )
    print()
    say(found.meaning)
    print("\nWhere it leaks most, and the hand that leaks most there:\n")
    print_table(
        ["After", "As", "Points a deal", "Hand", "Plays", "Better", "Gains"],
        [
            [
                leak.plays or "the cut",
                leak.role,
                f"{leak.points:.4f}",
                leak.hand,
                leak.played,
                leak.better,
                f"{leak.gain:.2f}",
            ]
            for leak in found.leaks
        ],
    )


def print_solution(found: Solution) -> None:
    print_table(
        ["", "Points a deal"],
        [
            ["Value, the dealer's less the pone's", f"{found.value:.5f}"],
            ["Exploitability", f"{found.exploitability:.5f}"],
        ],
    )
    print(f"\n{found.iterations:,} iterations. The strategy is in {printable(found.path)}")
