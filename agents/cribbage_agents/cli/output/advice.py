"""Advice on a position, for a person at a terminal."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from cribbage_agents.cli.output.terminal import print_table, say

if TYPE_CHECKING:  # Each command loads only its own part of the lab.
    from cribbage_agents.lab.advise.result import Advice, Interval, MoveAdvice, OtherHand

    Cell = Callable[[MoveAdvice], str]

_REPLIES_SHOWN = 6
_PERCENTILES = (0.1, 0.5, 0.9)


def within(interval: Interval, scale: int = 1, digits: int = 2) -> str:
    low, high = (scale * end for end in interval)
    return f"{(low + high) / 2:z.{digits}f} +/-{(high - low) / 2:.{digits}f}"


def _percent(chance: float) -> str:
    """Only what cannot happen shows as 0."""
    return "<1" if 0 < chance < 0.01 else f"{100 * chance:.0f}"


def _position(advice: Advice, names: Sequence[str]) -> str:
    seat = (advice.after_dealer - 1) % advice.players
    hand = " ".join(advice.hand)
    if advice.phase == "discard":
        where = f"discards from {hand}"
    elif advice.plays:
        where = f"holds {hand} after {' '.join(advice.plays)}, count {advice.count}"
    else:
        where = f"holds {hand}, count 0"
    scores = [
        f"{names[(seat + steps) % advice.players]} {score}"
        for steps, score in enumerate(advice.scores)
    ]
    return f"{names[seat].capitalize()} {where}. Scores: {', '.join(scores)}."


def _method(advice: Advice) -> str:
    if advice.exploitability is not None:
        exploitability = f"{advice.exploitability:.3%}"
        if advice.reward == "match":
            exploitability = f"{advice.exploitability:.5f} match points"
        return (
            f"Solved for the rest of the deal, from the hands that {advice.bot} would hold. After "
            f"{advice.iterations:,} iterations the exploitability is {exploitability}."
        )
    if advice.method != "rollouts":
        return f"The best response to {advice.bot}, over every hand that it could hold."
    model = advice.bot if advice.against_bot else f"{advice.bot} as the model"
    return f"Rollouts on {advice.samples:,} deals, with {model} (seed {advice.seed})."


def _print_moves(advice: Advice, moves: Sequence[MoveAdvice], columns: Mapping[str, Cell]) -> None:
    print()
    rows = [[" ".join(move.cards), *(cell(move) for cell in columns.values())] for move in moves]
    print_table([advice.phase.capitalize(), *columns], rows)


def _print_chances(advice: Advice) -> None:
    from cribbage_agents.lab.advise.result import WHY_BEST

    def win_chance(move: MoveAdvice) -> str:
        low, high = move.win_chance_ci95
        margin = max(high - move.win_chance, move.win_chance - low)
        return f"{100 * move.win_chance:.2f} +/-{100 * margin:.2f}"

    def behind(move: MoveAdvice) -> str:
        if move is advice.moves[0]:
            return ""
        if move.level:
            return "level"
        if advice.reward == "match":
            return within(move.match_points_loss_ci95, digits=3)
        return within(move.win_chance_loss_ci95, 100)

    columns: dict[str, Cell] = {}
    if advice.exploitability is not None:
        columns["Mix"] = lambda move: f"{move.mix:.0%}"
    columns["Win chance, %"] = win_chance
    if advice.reward == "win":
        columns["Behind"] = behind
    columns["Skunk, %"] = lambda move: f"{100 * move.skunk_chance:.2f}"
    columns["Skunked, %"] = lambda move: f"{100 * move.skunked_chance:.2f}"
    if len(set(advice.match_points)) > 1 or advice.reward == "match":
        columns["Match"] = lambda move: f"{move.match_points:+z.3f}"
    if advice.reward == "match":
        columns["Behind"] = behind
    _print_moves(advice, advice.moves, columns)
    if advice.reward == "win" and advice.best_by in WHY_BEST:
        print()
        say(WHY_BEST[advice.best_by])


def _print_points(advice: Advice) -> None:
    def behind(move: MoveAdvice) -> str:
        if move.rank_by_points == 1:
            return ""
        return within(move.points_loss_ci95) if move.points_loss_ci95[0] > 0 else "level"

    discarding = advice.phase == "discard"
    columns: dict[str, Cell] = {}
    if discarding:
        columns["Hand"] = lambda move: f"{move.hand:.2f}"
        columns["Crib"] = lambda move: f"{move.crib:.2f}"
    columns["Pegged"] = lambda move: f"{move.pegged:z.2f}"
    columns["Conceded"] = lambda move: f"{move.conceded:z.2f}"
    columns["Points" if discarding else "Net pegging"] = lambda move: within(move.points_ci95)
    columns["Behind"] = behind
    _print_moves(advice, sorted(advice.moves, key=lambda move: -move.points), columns)


def _spread(chances: Sequence[float]) -> list[str]:
    so_far = list(itertools.accumulate(chances))
    return [str(sum(chance < share for chance in so_far)) for share in _PERCENTILES]


def _print_spreads(advice: Advice) -> None:
    rows = [
        [" ".join(move.cards), *_spread(move.hand_spread), *_spread(move.crib_spread)]
        for move in advice.moves
        if move.hand_spread and move.crib_spread
    ]
    if rows:
        print("\nThe spread of each show, as its 10th, 50th and 90th percentile:\n")
        print_table(["Discard", "Hand: low", "middle", "high", "Crib: low", "middle", "high"], rows)


def _print_replies(advice: Advice) -> None:
    rows = []
    for move in advice.moves:
        for place, reply in enumerate(move.replies[:_REPLIES_SHOWN]):
            play = "" if place else move.cards[0]
            win_chance = f"{100 * reply.win_chance:.2f}"
            rows.append(
                [play, reply.card, f"{reply.chance:.1%}", win_chance, f"{reply.points:z.2f}"]
            )
    if rows:
        print("\nThe likeliest replies, and what each leads to:\n")
        print_table(["Play", "Reply", "Chance", "Win chance, %", "Net pegging"], rows)


def _print_other_hand(other: OtherHand, whose: str) -> None:
    print(f"\nThe chance that {whose} holds each rank, in %:")
    print("".join(f"{rank:>4}" for rank in other.chances))
    print("".join(f"{_percent(chance):>4}" for chance in other.chances.values()))
    print()
    rows = [[hand, f"{chance:.1%}"] for hand, chance in other.likeliest.items()]
    print_table(["Likeliest", "Chance"], rows)


def print_advice(advice: Advice) -> None:
    from cribbage_agents.lab.parse_position import SEAT_NAMES

    names = SEAT_NAMES[advice.players]
    say(f"{_position(advice, names)} {_method(advice)} Intervals are 95%. {advice.note}")
    _print_chances(advice)
    _print_points(advice)
    _print_spreads(advice)
    _print_replies(advice)
    for other in advice.others:
        _print_other_hand(other, "the other hand" if advice.players == 2 else names[other.seat])


def print_mix(mix: Mapping[str, float]) -> None:
    ranks = sorted(mix, key=lambda rank: -mix[rank])
    print_table(["Play", "How often"], [[rank, f"{mix[rank]:.1%}"] for rank in ranks])
