"""Advice on a position, for a person at a terminal."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from cribbage_agents.cli.output.terminal import print_table, say

if TYPE_CHECKING:  # Each command loads only its own part of the lab.
    from cribbage_agents.lab.advise.api import Advice, Interval, MoveAdvice

    Cell = Callable[[MoveAdvice], str]


def within(interval: Interval, scale: int = 1) -> str:
    low, high = (scale * end for end in interval)
    return f"{(low + high) / 2:z.2f} +/-{(high - low) / 2:.2f}"


def _percent(chance: float) -> str:
    """Only what cannot happen shows as 0."""
    return "<1" if 0 < chance < 0.01 else f"{100 * chance:.0f}"


def _method(advice: Advice) -> str:
    if advice.exploitability is not None:
        return (
            f"Solved for the rest of the deal, from the hands that {advice.bot} would hold. After "
            f"{advice.iterations:,} iterations the exploitability is {advice.exploitability:.3%}."
        )
    if advice.method != "rollouts":
        return f"The best response to {advice.bot}, over every hand that it could hold."
    model = advice.bot if advice.against_bot else f"{advice.bot} as the model"
    return (
        f"Rollouts on {advice.samples:,} deals, with {model} (seed {advice.seed}); 95% intervals."
    )


def _figure(advice: Advice, interval: Interval, scale: int = 1) -> str:
    """Only rollouts have a sampling error to show."""
    return (
        within(interval, scale)
        if advice.method == "rollouts"
        else f"{scale * fmean(interval):z.2f}"
    )


def _print_moves(advice: Advice, moves: Sequence[MoveAdvice], columns: Mapping[str, Cell]) -> None:
    print()
    rows = [[" ".join(move.cards), *(cell(move) for cell in columns.values())] for move in moves]
    print_table([advice.phase.capitalize(), *columns], rows)


def _print_chances(advice: Advice) -> None:
    def win_chance(move: MoveAdvice) -> str:
        sampled = advice.method == "rollouts"
        return within(move.win_chance_ci95, 100) if sampled else f"{100 * move.win_chance:.2f}"

    def behind(move: MoveAdvice) -> str:
        return "" if move is advice.moves[0] else _figure(advice, move.win_chance_loss_ci95, 100)

    columns: dict[str, Cell] = {}
    if advice.exploitability is not None:
        columns["Mix"] = lambda move: f"{move.mix:.0%}"
    columns["Win chance, %"] = win_chance
    columns["Behind"] = behind
    columns["Skunk, %"] = lambda move: f"{100 * move.skunk_chance:.2f}"
    columns["Skunked, %"] = lambda move: f"{100 * move.skunked_chance:.2f}"
    if len(set(advice.match_points)) > 1:
        columns["Match points"] = lambda move: f"{move.match_points:+z.3f}"
    _print_moves(advice, advice.moves, columns)


def _print_points(advice: Advice) -> None:
    def behind(move: MoveAdvice) -> str:
        return _figure(advice, move.points_loss_ci95) if move.rank_by_points > 1 else ""

    columns: dict[str, Cell] = {}
    if discarding := advice.phase == "discard":
        columns["Hand"] = lambda move: f"{move.hand:.2f}"
        columns["Crib"] = lambda move: f"{move.crib:.2f}"
    columns["Pegged"] = lambda move: f"{move.pegged:z.2f}"
    columns["Conceded"] = lambda move: f"{move.conceded:z.2f}"
    columns["Points" if discarding else "Net pegging"] = lambda m: _figure(advice, m.points_ci95)
    columns["Behind"] = behind
    _print_moves(advice, sorted(advice.moves, key=lambda move: -move.points), columns)


def print_advice(advice: Advice) -> None:
    from cribbage_agents.lab.parse_position import SEAT_NAMES

    discarding, names = advice.phase == "discard", SEAT_NAMES[advice.players]
    hand, after = " ".join(advice.hand), f" after {' '.join(advice.plays)}" * bool(advice.plays)
    where = f"discards from {hand}" if discarding else f"holds {hand}{after}, count {advice.count}"
    say(
        f"{names[advice.after_dealer - 1].capitalize()} {where}, at "
        f"{'-'.join(map(str, advice.scores))}. {_method(advice)} {advice.note}"
    )
    _print_chances(advice)
    _print_points(advice)
    for other in advice.others:
        whose = "the other hand" if advice.players == 2 else names[other.seat]
        print(f"\nThe chance that {whose} holds each rank, in %:")
        print("".join(f"{rank:>4}" for rank in other.chances))
        print("".join(f"{_percent(chance):>4}" for chance in other.chances.values()))
        print()
        print_table(["Likeliest", "Chance"], [[h, f"{p:.1%}"] for h, p in other.likeliest.items()])


def print_mix(mix: Mapping[str, float]) -> None:
    ranks = sorted(mix, key=lambda rank: -mix[rank])
    print_table(["Play", "How often"], [[rank, f"{mix[rank]:.1%}"] for rank in ranks])
