"""A review, for a person at a terminal."""

from collections.abc import Sequence
from statistics import fmean

from cribbage_agents.cli.output.advice import within
from cribbage_agents.cli.output.terminal import print_table, say
from cribbage_agents.lab.review.api import Review
from cribbage_agents.lab.review.luck import SideResult
from cribbage_agents.lab.review.patterns import Pattern, PlayerReview
from cribbage_agents.lab.review.verdicts import Verdict
from cribbage_agents.util.text import printable
from cribbage_env.replay import remarks


def _print_costs(review: Review) -> None:
    games = f"{review.games:,} game{'s' * (review.games > 1)}"
    say(f"The mean cost of a decision in {games} (seed {review.seed}), in win chance and points")
    print()
    print_table(
        ["", "Discards", "Win chance", "Points", "Plays", "Win chance", "Points"],
        [
            [
                player.name,
                f"{player.discards:,}",
                f"{player.discard_win_chance_cost:z.2%}",
                f"{player.discard_points_cost:z.2f}",
                f"{player.plays:,}",
                f"{player.play_win_chance_cost:z.2%}",
                f"{player.play_points_cost:z.2f}",
            ]
            for player in review.players
        ],
    )


def _luck_row(name: str, sides: Sequence[SideResult]) -> list[str]:
    parts = zip(*((side.start, side.skill, side.result) for side in sides), strict=True)
    start, skill, result = (round(fmean(part), 3) for part in parts)
    luck = result - start - skill  # So that the rounded figures add up too.
    return [name, f"{start:.1%}", f"{luck:+z.1%}", f"{skill:+z.1%}", f"{result:.1%}"]


def _print_luck(review: Review) -> None:
    by_name: dict[str, list[SideResult]] = {}
    for game in review.results:
        for number, side in enumerate(game.sides):
            name = " and ".join(dict.fromkeys(side.players))
            if sum(other.players == side.players for other in game.sides) > 1:
                name += f" ({number})"
            if review.player in (None, *side.players):
                by_name.setdefault(name, []).append(side)
    if by_name:
        print(f"\nThe {'mean ' * (review.games > 1)}win chance, from the start to the result\n")
        rows = [_luck_row(name, sides) for name, sides in by_name.items()]
        print_table(["", "Start", "Luck", "Skill", "Result"], rows)


def _pattern_row(pattern: Pattern) -> list[str]:
    bounds = pattern.win_chance_cost_ci95
    return [
        pattern.name.capitalize(),
        f"{pattern.decisions:,}",
        f"{pattern.mistakes:,}",
        within(bounds, 100) if bounds else f"{100 * pattern.win_chance_cost:z.2f}",
        f"{pattern.points_cost:z.2f}",
    ]


def _print_verdict(verdict: Verdict) -> None:
    after = f" after {' '.join(verdict.plays)}" if verdict.plays else ""
    print(
        f"  game {verdict.game} (line {verdict.line}), deal {verdict.deal + 1}, "
        f"{'-'.join(map(str, verdict.scores))}{', dealing' * verdict.dealer}: "
        f"{' '.join(verdict.hand)}{after}"
    )
    made = f"    {'threw' if verdict.phase == 'discard' else 'played'} {' '.join(verdict.cards)}"
    if verdict.moves[0].made:
        print(f"{made}: the best")
    elif verdict.win_chance_cost_ci95[0] <= 0:
        print(f"{made}: no clear cost")
    else:
        print(
            f"{made}, not {' '.join(verdict.best)}: "
            f"{within(verdict.win_chance_cost_ci95, 100)}% of a win, "
            f"{within(verdict.points_cost_ci95)} points"
        )
        print(f"    {printable(verdict.advise)}")


def _print_player(player: PlayerReview, review: Review, every: bool) -> None:
    name = printable(player.name)
    if review.games > 1:
        print(f"\n{name}: the mean cost of each kind of decision\n")
        header = ["", "Decisions", "Mistakes", "Win chance, %", "Points"]
        print_table(header, [_pattern_row(pattern) for pattern in player.patterns])
    own = [verdict for verdict in review.decisions if verdict.player == player.name]
    title = "every decision" if every else "the worst" if player.worst else "no clear mistake"
    print(f"\n{name}: {title}")
    for verdict in own if every else player.worst:
        _print_verdict(verdict)


def print_review(review: Review, every: bool) -> None:
    _print_costs(review)
    _print_luck(review)
    for player in review.players:
        _print_player(player, review, every)
    if said := remarks(review.miscounts, review.notes, review.left_out):
        print()
        for remark in said:
            say(f"{remark[0].upper()}{remark[1:]}.")
