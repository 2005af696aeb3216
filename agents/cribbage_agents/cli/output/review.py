"""A review, for a person at a terminal."""

from collections.abc import Sequence
from statistics import fmean

from cribbage_agents.cli.output.advice import within
from cribbage_agents.cli.output.terminal import print_table, say
from cribbage_agents.lab.advise.result import Interval
from cribbage_agents.lab.review.api import Review
from cribbage_agents.lab.review.luck import SideResult
from cribbage_agents.lab.review.patterns import Pattern, PlayerReview
from cribbage_agents.lab.review.verdicts import Verdict
from cribbage_agents.util.text import printable
from cribbage_env.replay import remarks


def _rate(mean: float, interval: Interval | None) -> str:
    return within(interval, 100) if interval else f"{100 * mean:z.2f}"


def _print_error_rates(review: Review) -> None:
    games = "1 game" if review.games == 1 else f"{review.games:,} games"
    say(f"The win chance lost in {games}, in %, with 95% intervals (seed {review.seed})")
    print()
    print_table(
        ["", "In a game", "In a decision", "Doubtful", "Mistakes", "Blunders"],
        [
            [
                player.name,
                _rate(player.error_rate, player.error_rate_ci95),
                _rate(player.decision_error_rate, player.decision_error_rate_ci95),
                f"{player.doubtful:,}",
                f"{player.mistakes:,}",
                f"{player.blunders:,}",
            ]
            for player in review.players
        ],
    )


def _print_costs(review: Review) -> None:
    print("\nThe mean cost of a discard and of a play\n")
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
    return [
        pattern.name.capitalize(),
        f"{pattern.decisions:,}",
        f"{pattern.mistakes:,}",
        _rate(pattern.win_chance_cost, pattern.win_chance_cost_ci95),
        f"{pattern.points_cost:z.2f}",
    ]


def _print_verdict(verdict: Verdict, with_file: bool) -> None:
    line = f"{printable(verdict.file)}, line" if with_file else "line"
    scores = "-".join(map(str, verdict.scores))
    dealing = ", dealing" if verdict.dealer else ""
    after = f" after {' '.join(verdict.plays)}" if verdict.plays else ""
    print(
        f"  game {verdict.game} ({line} {verdict.line}), deal {verdict.deal + 1}, "
        f"{scores}{dealing}: {' '.join(verdict.hand)}{after}"
    )
    made = f"    {'threw' if verdict.phase == 'discard' else 'played'} {' '.join(verdict.cards)}"
    if verdict.moves[0].made:
        print(f"{made}: the best")
    elif verdict.turns_on_suits:
        print(f"{made}: right with some suits")
    elif verdict.win_chance_cost_ci95[0] <= 0:
        print(f"{made}: no clear cost")
    else:
        mark = f" ({verdict.mark})" if verdict.mark else ""
        print(
            f"{made}, not {' '.join(verdict.best)}{mark}: "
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
        _print_verdict(verdict, with_file=len({game.file for game in review.results}) > 1)


def print_review(review: Review, every: bool) -> None:
    _print_error_rates(review)
    _print_costs(review)
    _print_luck(review)
    for player in review.players:
        _print_player(player, review, every)
    said = remarks(review.miscounts, review.notes, review.left_out)
    excused = sum(verdict.turns_on_suits for verdict in review.decisions)
    if excused:
        said.append(f"decisions that turn on unwritten suits, and so cost nothing: {excused:,}")
    if said:
        print()
        for remark in said:
            say(f"{remark[0].upper()}{remark[1:]}.")
