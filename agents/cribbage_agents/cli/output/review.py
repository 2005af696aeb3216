"""A review, for a person at a terminal."""

from collections.abc import Sequence

from cribbage_agents.cli.output.lab import within
from cribbage_agents.cli.output.terminal import print_table, say
from cribbage_agents.lab.review import Review, Verdict
from cribbage_agents.util.text import printable
from cribbage_env.replay import remarks


def _print_verdicts(verdicts: Sequence[Verdict]) -> None:
    for verdict in verdicts:
        after = f" after {' '.join(verdict.plays)}" if verdict.plays else ""
        print(
            f"  line {verdict.line}, deal {verdict.deal + 1}, {'-'.join(map(str, verdict.scores))}"
            f"{', dealing' * verdict.dealer}: {' '.join(verdict.hand)}{after}"
        )
        made = (
            f"    {'threw' if verdict.phase == 'discard' else 'played'} {' '.join(verdict.cards)}"
        )
        if verdict.best == verdict.cards:
            print(f"{made}: the best")
        elif verdict.win_chance_cost_ci95[0] <= 0:
            print(f"{made}: no clear cost")
        else:
            print(
                f"{made}, not {' '.join(verdict.best)}: "
                f"{within(verdict.win_chance_cost_ci95, 100)}% of a win, "
                f"{within(verdict.points_cost_ci95)} points"
            )


def print_review(review: Review, every: bool) -> None:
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
    for player in review.players:
        own = [verdict for verdict in review.decisions if verdict.player == player.name]
        title = "every decision" if every else "the worst" if player.worst else "no clear mistake"
        print(f"\n{printable(player.name)}: {title}")
        _print_verdicts(own if every else player.worst)
    if said := remarks(review.miscounts, review.notes, review.left_out):
        print()
        for remark in said:
            say(f"{remark[0].upper()}{remark[1:]}.")
