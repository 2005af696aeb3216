"""The champions' figures: python benchmarks/champion.py [games] [board] [speed]"""

import sys
from functools import partial

from speed import compare, seconds_to_evaluate

from cribbage_agents import evaluate
from cribbage_agents.search.boards import usual_board
from cribbage_env import Rules

SEED = 2026
MATCHES = (  # Players, the other bot, games.
    (2, "champion-v1", 400_000),
    (2, "expert", 100_000),
    (2, "greedy", 100_000),
    (3, "expert", 120_000),
    (4, "expert", 100_000),
)
DEALER_SCORES, PONE_SCORES = (95, 103, 110, 115, 118), (97, 108, 115, 119)
BOARD_GAMES, TIMED_GAMES = 30_000, 20_000


def games() -> None:
    for players, other, count in MATCHES:
        rules = Rules(players)
        others = [other] * (rules.sides - 1)
        bot = evaluate("champion", *others, rules=rules, games=count, seed=SEED)["bots"][0]
        rates = (
            "{:.2%} [{:.2%}, {:.2%}]".format(bot[rate], *bot[f"{rate}_ci95"])
            for rate in ("win_rate", "luck_adjusted_win_rate")
        )
        print(f"| {players} | `{other}` | {count:,} | {' | '.join(rates)} |", flush=True)


def board() -> None:
    """The shipped table, less how often the dealer wins in the champion's own games from there."""
    table = usual_board(Rules()).value
    self_play = partial(
        evaluate, "champion", "champion", dealer=0, games=BOARD_GAMES, seed=SEED, luck=False
    )
    print(f"| Dealer, by pone | {' | '.join(map(str, PONE_SCORES))} |")
    for dealer in DEALER_SCORES:
        cells = []
        for pone in PONE_SCORES:
            found = self_play(scores=(dealer, pone))["bots"][0]
            said = table[120 - dealer, 120 - pone, 0, 0]
            cells.append(f"{said:.1%} ({100 * (said - found['first_dealer_win_rate']):+.1f})")
        print(f"| {dealer} | {' | '.join(cells)} |", flush=True)


def games_a_second(bot: str) -> float:
    """Without the command's start-up."""
    run = partial(seconds_to_evaluate, bot, "greedy", "--threads", 1, "--games")
    start_up = run(2)
    return TIMED_GAMES / (run(TIMED_GAMES) - start_up)


def speed() -> None:
    first, latest = (partial(games_a_second, bot) for bot in ("champion-v1", "champion"))
    compare("`champion` against `greedy`, with `champion-v1` as the peer", "games", first, latest)


if __name__ == "__main__":
    for part in (games, board, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
