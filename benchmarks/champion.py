"""The champions' figures: python benchmarks/champion.py [PART...]

The parts are games, more_players, board, parts, endgame and speed. Champions' names may follow
`endgame`.
"""

import dataclasses
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from recipe import figure
from speed import compare, seconds_to_evaluate

from cribbage_agents import evaluate, exploit
from cribbage_agents.agent import champions
from cribbage_agents.agent.boards import usual_board
from cribbage_agents.agent.weights import Weights
from cribbage_env import Rules

SEED = 2026
BEFORE = champions.SECOND
ENDGAMES = (  # The pone's score and the dealer's, and the starter.
    ((118, 118), "8"),
    ((115, 118), "8"),
    ((119, 117), "K"),
    ((116, 114), "3"),
    ((113, 116), "5"),
)
MATCHES = (  # Players, the other bot, games.
    (2, BEFORE, 400_000),
    (2, "champion-v1", 100_000),
    (2, "expert", 100_000),
    (2, "greedy", 100_000),
)
LARGER_TABLES = ((3, "expert", 480_000), (4, "expert", 100_000))
DEALER_SCORES, PONE_SCORES = (95, 103, 110, 115, 118), (97, 108, 115, 119)
BOARD_GAMES, TIMED_GAMES = 30_000, 20_000
PART_DEALS, PART_GAMES = 200_000, 60_000
NAMED = [word for word in sys.argv[1:] if word in champions.NAMES]


def games(matches: Sequence[tuple[int, str, int]] = MATCHES) -> None:
    for players, other, count in matches:
        rules = Rules(players)
        others = [other] * (rules.sides - 1)
        results = evaluate("champion", *others, rules=rules, games=count, seed=SEED)
        rates = (figure(results, rate, ".2%") for rate in ("win_rate", "luck_adjusted_win_rate"))
        print(f"| {players} | `{other}` | {count:,} | {' | '.join(rates)} |", flush=True)


def more_players() -> None:
    games(LARGER_TABLES)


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


def parts() -> None:
    """`champion-v2`'s own weights with one part taken out, against `champion-v1`."""
    whole, v1 = Weights.load(champions.file_of(champions.SECOND)), champions.FIRST
    no_book = {name: tensor for name, tensor in whole.tensors.items() if name != "lookahead.book"}
    changed = {
        "Whole": whole,
        "Without its book": dataclasses.replace(whole, tensors=no_book),
        "Without mixing": dataclasses.replace(whole, temperatures=(0, 0)),
    }
    with tempfile.TemporaryDirectory() as scratch:
        for label, weights in changed.items():
            weights.save(bot := Path(scratch, f"{label}.safetensors"))
            pegging = evaluate(bot, v1, games=PART_DEALS, seed=SEED, task="pegging", discarder=v1)
            wins = evaluate(bot, v1, games=PART_GAMES, seed=SEED)
            cells = (
                figure(pegging, "points_spread", "+.3f"),
                figure(wins, "luck_adjusted_win_rate", ".2%"),
                f"{exploit(bot, bot, fill_ins=1).exploitability:.3f}",
            )
            print(f"| {label} | {' | '.join(cells)} |", flush=True)


def endgame() -> None:
    """In points of win chance, each bot with its own hands."""
    for bot in NAMED or (BEFORE, "champion"):
        for scores, starter in ENDGAMES:
            found = exploit(bot, bot, scores=scores, starter=starter, fill_ins=1, seed=SEED)
            print(
                f"| `{bot}` | {scores} | {starter} | {100 * found.exploitability:.1f} |", flush=True
            )


def games_a_second(bot: str) -> float:
    """Without the command's start-up."""
    run = partial(seconds_to_evaluate, bot, "greedy", "--threads", 1, "--games")
    start_up = run(2)
    return TIMED_GAMES / (run(TIMED_GAMES) - start_up)


def speed() -> None:
    before, latest = (partial(games_a_second, bot) for bot in (BEFORE, "champion"))
    compare(f"`champion` against `greedy`, with `{BEFORE}` as the peer", "games", before, latest)


if __name__ == "__main__":
    for part in (games, more_players, board, parts, endgame, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
