"""How far `advise` and `review` can be trusted, and how long they take. Run it on an idle machine.

It prints the tables of docs/advise.md and docs/review.md.
"""

import argparse
import contextlib
import json
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.lab.advise.result import Interval

SEED = 2026
POSITIONS = 50
GAMES = 5
TIMED = {  # The hand, and the cards played.
    "A lead": ("3C 7D 8H QS", ""),
    "A reply": ("4C 5D 6H KS", "KD"),
    "A third card, after 4 and Q": ("AC 7D 8H", "4D QH"),
    "A third card, after A and 2": ("AC 2D 3H", "AD 2H"),  # A low count makes the largest tree.
}


@contextlib.contextmanager
def recorded_games(games: int, seed: int) -> Iterator[Path]:
    """`expert` against `champion`. A pair of games has the same cards, so one of each is kept."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.jsonl")
        options = ("--games", str(2 * games), "--seed", str(seed), "--records", str(path))
        command("evaluate", "expert", "champion", *options)
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(lines[2 * pair + pair % 2] for pair in range(games)))
        yield path


def real_plays(count: int, seed: int) -> list[ce.View]:
    with recorded_games(count, seed) as path:
        views = [move.view for record in ce.read_records(path) for move in record.decisions()]
    plays = [view for view in views if view.phase == "play"]
    choices = [view for view in plays if len({card[0] for (card,) in view.legal}) > 1]
    return random.Random(seed).sample(choices, count)


def advice_on(view: ce.View, seed: int) -> ca.Advice:
    return ca.advise(
        view.hand,
        [card for _, card in view.plays],
        dealer=view.seat == view.dealer,
        starter=view.starter,
        discards=view.discards,
        scores=(view.scores[view.side], view.scores[1 - view.side]),
        seed=seed,
    )


def apart(one: Interval, other: Interval) -> bool:
    return one[0] > other[1] + 1e-9 or other[0] > one[1] + 1e-9


def disagree(one: ca.Advice, other: ca.Advice) -> bool:
    """On the win chance of any move, or on how far any is behind."""
    others = {move.cards: move for move in other.moves}
    return any(
        apart(move.win_chance_ci95, others[move.cards].win_chance_ci95)
        or apart(move.win_chance_loss_ci95, others[move.cards].win_chance_loss_ci95)
        for move in one.moves
    )


def half_width(advice: ca.Advice) -> float:
    """The widest of any move's, in points of win chance."""
    return max(50 * (move.win_chance_ci95[1] - move.win_chance_ci95[0]) for move in advice.moves)


def intervals(seed: int) -> None:
    disagreements = 0
    half_widths = []
    for view in real_plays(POSITIONS, seed):
        one = advice_on(view, seed)
        # Before the lead, nothing is drawn at random.
        other = advice_on(view, seed + 1) if view.plays else one
        disagreements += disagree(one, other)
        half_widths.append(half_width(one))
        print(
            f"{len(view.plays)} played: {half_widths[-1]:.3f}",
            disagree(one, other),
            file=sys.stderr,
        )
    print(f"Two seeds disagree in {disagreements} of {POSITIONS} positions.")
    print(f"Half-widths: median {statistics.median(half_widths):.3f}, most {max(half_widths):.3f}.")


def times(seed: int) -> None:
    ca.advise("2 5 9", "3 8 4", starter="K")  # Loads all that is loaded once.
    print("| Position | Seconds | Iterations | Exploitability |\n|---|---|---|---|")
    for card, (hand, plays) in TIMED.items():
        began = time.perf_counter()
        advice = ca.advise(hand, plays, starter="9S", scores=(60, 70), seed=seed)
        seconds = time.perf_counter() - began
        print(f"| {card} | {seconds:.1f} | {advice.iterations} | {advice.exploitability:.3%} |")


def reviews(seed: int) -> None:
    with recorded_games(GAMES, seed) as path:
        for flags in (["--quick"], []):
            seconds = []
            for game in range(1, GAMES + 1):
                began = time.perf_counter()
                command("review", str(path), "--game", str(game), *flags)
                seconds.append(time.perf_counter() - began)
            listed = ", ".join(f"{each:.0f}" for each in seconds)
            print(
                f"review {' '.join(flags)}: median {statistics.median(seconds):.1f} s of {listed}"
            )


def command(*words: str) -> str:
    program = [sys.executable, "-c", "from cribbage_agents.cli.main import main; main()"]
    return subprocess.run([*program, *words], capture_output=True, text=True, check=True).stdout


def same_answers(seed: int) -> None:
    with recorded_games(1, seed) as path:
        verdicts = ca.review(path).decisions
    same = 0
    for verdict in verdicts:
        advice = json.loads(command(*shlex.split(verdict.advise)[1:], "--json"))
        best = advice["moves"][0]["cards"]
        if verdict.phase == "play":  # Either card of a pair will do.
            same_move = best[0][0] == verdict.best[0][0]
        else:
            same_move = best == list(verdict.best)
        same += same_move and advice["method"] == verdict.method
    print(
        f"advise names the review's method and best move for {same} of {len(verdicts)} decisions."
    )


def main() -> None:
    parts = {part.__name__: part for part in (intervals, times, reviews, same_answers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seed", type=int, default=SEED)
    options = parser.parse_args()
    parts[options.part](options.seed)


if __name__ == "__main__":
    main()
