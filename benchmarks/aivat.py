"""Check `--aivat` against long matches: its bias, its coverage, what it saves and what it costs.

Each bot plays `champion-v2` in one long match, and in short matches with `--aivat` on other seeds.
The short ones are pooled for a long estimate and the saving. The bias that comes from the board
table is also measured by itself, since that can be done more precisely.

It takes about 25 CPU-minutes.
"""

import argparse
import dataclasses
import threading
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from cribbage_agents import evaluate
from cribbage_agents.arena.aivat import find_reference
from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.runner import play_all, seated
from cribbage_agents.arena.statistics import Z
from cribbage_agents.arena.summary import summarise
from cribbage_agents.arena.tally import Tally
from cribbage_agents.engine import rollouts
from cribbage_agents.engine.play import self_play
from cribbage_agents.engine.policy import Policy, phase_of
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import DISCARD, Array, Games
from cribbage_env.position import blank
from cribbage_env.rules import Rules

REFERENCE = "champion-v2"
BOTS = ("champion-v1", "expert", "greedy")
SEED = 2026
LONG_GAMES = 400_000
SHORT_SEEDS = range(SEED + 1, SEED + 61)
SHORT_GAMES = 20
MATCHES_A_GROUP = 30  # They make 600 games.
VISITING_GAMES = 30_000
TABLE_DEALS = 400_000
DEALS_AT_ONCE = 20_000

Figures = dict[str, Any]


class Visits(Policy):
    """Counts the scores at which a bot deals, less those at which it is pone."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.counts = np.zeros((Rules().target, Rules().target))  # [dealer's score, pone's]

    def probabilities(self, games: Games, rows: Array) -> Array:
        if phase_of(games, rows) == DISCARD:
            dealers = games["dealer"][rows]
            scores = games["scores"][rows, dealers], games["scores"][rows, 1 - dealers]
            np.add.at(self.counts, scores, np.where(games["turn"][rows] == dealers, 1, -1))
        return self._policy.probabilities(games, rows)


def table_bias(plan: Plan) -> str:
    """The table's value less its mean after a deal of self-play, summed over a game's deals."""
    with seated(plan, threading.Event()) as (bot, reference):
        visits = Visits(bot)
        visiting = dataclasses.replace(plan, games=VISITING_GAMES, aivat=False, luck=False)
        play_all(visiting, [visits, reference], 1)
        board = find_reference(plan, [bot, reference]).model.board(WIN)
    value = board.value[::-1, ::-1, 0, 0]  # The dealer's, by scores.
    slope = board.slope[::-1, ::-1, 0, 0]
    weights = visits.counts / VISITING_GAMES
    # Importance sampling: the most deals go to the scores that can matter most.
    chances = np.abs(weights) * (slope + 0.001)
    chances /= chances.sum()
    random = np.random.default_rng(SEED)
    terms = []
    for first in range(0, TABLE_DEALS, DEALS_AT_ONCE):
        cells = random.choice(chances.size, DEALS_AT_ONCE, p=chances.ravel())
        scores = np.unravel_index(cells, chances.shape)
        deals = blank(plan.rules, dealer=0).repeat(DEALS_AT_ONCE)
        deals["scores"][:, :2] = np.column_stack(scores)
        start_all(deals, SEED + 1, first)
        self_play(deals, reference)
        after = rollouts.evaluate(deals, np.zeros(DEALS_AT_ONCE, np.int64), WIN, board, False)
        errors = value[scores] - after[:, rollouts.VALUE]
        terms.append(100 * errors * weights[scores] / chances[scores])
    return f"{np.mean(terms):+.3f} ± {Z * np.std(terms) / TABLE_DEALS**0.5:.3f}"


def short_matches(plan: Plan) -> tuple[list[Tally], float]:
    """Each seed's tally, and the CPU-seconds that a game took."""
    tallies = []
    with seated(plan, threading.Event()) as policies:
        play_all(dataclasses.replace(plan, games=2), policies, 1)  # Loads the compiled code.
        began = time.process_time()
        for seed in SHORT_SEEDS:
            tallies += play_all(dataclasses.replace(plan, seed=seed), policies, 1)
    return tallies, (time.process_time() - began) / (len(tallies) * plan.sets * 2)


def pooled(plan: Plan, tallies: Sequence[Tally]) -> Figures:
    total = Tally.empty(2)
    for tally in tallies:
        total.add(tally)
    return summarise(plan, [total])["bots"][0]


def margin(figures: Figures, key: str = "aivat_win_rate") -> float:
    low, high = figures[f"{key}_ci95"]
    return (high - low) / 2


def shown(figures: Figures, key: str) -> str:
    return f"{100 * figures[key]:.2f} ± {100 * margin(figures, key):.2f}"


def raw_games(figures: Figures, rate: float) -> float:
    """How many unpaired games give an interval as narrow, by counting wins."""
    return Z**2 * rate * (1 - rate) / margin(figures) ** 2


def report(bot: str, rate: float | None) -> None:
    print(f"{bot} against {REFERENCE}, in percent:")
    if rate is None:
        long = evaluate(bot, REFERENCE, games=LONG_GAMES, seed=SEED)["bots"][0]
        rate = long["win_rate"]
        print(f"  {LONG_GAMES:,} games: {shown(long, 'win_rate')}")
    plan = Plan(bots=(bot, REFERENCE), games=SHORT_GAMES, seed=SEED, aivat=True)
    tallies, seconds = short_matches(plan)

    whole = pooled(plan, tallies)
    print(f"  {whole['games']:,} games by AIVAT: {shown(whole, 'aivat_win_rate')}")
    for part in ("discards", "plays"):
        print(f"    {part}: {shown(whole, f'aivat_{part}')}")
    print(f"  Saving: {raw_games(whole, rate) / whole['games']:.0f}x, at {seconds:.3f} s a game")

    intervals = [pooled(plan, [tally])["aivat_win_rate_ci95"] for tally in tallies]
    covering = sum(low <= rate <= high for low, high in intervals)
    print(f"  {covering} of {len(intervals)} intervals of {SHORT_GAMES} games hold {rate:.2%}")
    for first in range(0, len(tallies), MATCHES_A_GROUP):
        group = pooled(plan, tallies[first : first + MATCHES_A_GROUP])
        worth = f"as narrow as {raw_games(group, rate):,.0f} raw games"
        print(f"  {group['games']} games: {shown(group, 'aivat_win_rate')}, {worth}", flush=True)
    print(f"  Bias from the board table: {table_bias(plan)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs="*", default=BOTS, metavar="BOT")
    parser.add_argument("--rate", type=float, help="One bot's known win rate, for its long match.")
    given = parser.parse_args()
    if given.rate is not None and len(given.bots) != 1:
        parser.error("--rate is for one bot")
    for bot in given.bots:
        report(bot, given.rate)


if __name__ == "__main__":
    main()
