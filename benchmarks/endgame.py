"""Solve the play for the last few holes, and write the figures into docs/endgame.md."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from study import FIVE, SEED, Decisions, verdict, write_tables

from cribbage_agents.agent.boards import board_for
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.solve.setup import Setup
from cribbage_agents.rank_game.cfr import Solver, StoppingRule
from cribbage_agents.rank_game.hand_odds import sampled_odds
from cribbage_agents.rank_game.hands import rank_counts
from cribbage_agents.rank_game.payoff import final_values
from cribbage_agents.rank_game.start import Start
from cribbage_agents.util.processes import cores
from cribbage_env.kernel.cards import RANKS
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import Array
from cribbage_env.notation import RANK_LETTERS
from cribbage_env.rules import Rules

PAGE = Path(__file__).parent.parent / "docs" / "endgame.md"
SCORES = ((120, 120), (119, 120), (118, 120), (120, 119), (119, 119), (120, 118), (119, 118))
ITERATIONS, DEALS = 10, 100_000

# By hand and rank: whether leading the rank follows the advice.
HELD, RANK = rank_counts(), np.arange(RANKS)
ADVICE = {
    "Lead under 5": np.broadcast_to(RANK < FIVE, HELD.shape),
    "Lead your lowest": (HELD > 0).argmax(axis=1, keepdims=True) == RANK,
    "Lead from a pair": HELD > 1,
    "Never lead a 5": np.broadcast_to(RANK != FIVE, HELD.shape),
}


class Solved(NamedTuple):
    scores: tuple[int, int]
    value: float
    exploitability: float
    share: Array  # By the pone's hand.
    led: Array  # By hand and rank: the chance of that lead,
    wins: Array  # and the pone's chance of winning after it.

    @property
    def name(self) -> str:
        return f"{self.scores[0]}, {self.scores[1]}"

    def led_when_held(self) -> Array:
        return self.share @ self.led / (self.share @ (HELD > 0))

    def cost_of(self, follows: Array) -> float:
        share, figures = verdict([Decisions(self.share, self.led, self.wins, follows)])
        return float(np.average(figures[2], weights=share))


def solve(scores: tuple[int, int]) -> Solved:
    start = Start(Rules(), scores=scores)
    with seated("champion-v2", start.rules) as bot:
        odds = sampled_odds(bot, start, DEALS, SEED, cores())
    finals = final_values(start, WIN, board_for(start.rules, WIN))
    game = Setup(start=start, reward="win", odds=odds, finals=finals).game(cores())
    solver = Solver(game)
    solver.run(StoppingRule(most=ITERATIONS))
    share, led, dealer_wins = game.choices(solver.average, 0)
    value = float(share @ np.nansum(led * dealer_wins, axis=1))
    solved = Solved(scores, value, solver.exploitability(), share, led, 1 - dealer_wins)
    print(f"{solved.name}: {value:.4f}, after {time.process_time():.0f} CPU-seconds", flush=True)
    return solved


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return [lines[0], "|---" * len(header) + "|", *lines[1:]]


def values_table(games: Sequence[Solved]) -> list[str]:
    rows = []
    for game in games:
        best = " ".join(RANK_LETTERS[rank] for rank in np.argsort(-game.led_when_held())[:3])
        rows.append([game.name, f"{game.value:.1%}", f"{game.exploitability:.2%}", best])
    return table(["Pone, dealer", "The dealer wins", "Exploitability", "Favourite leads"], rows)


def advice_table(games: Sequence[Solved]) -> list[str]:
    rows = [[g.name, *(f"{100 * g.cost_of(f):.1f}" for f in ADVICE.values())] for g in games]
    return table(["Pone, dealer", *ADVICE], rows)


def plot_leads(games: Sequence[Solved]) -> None:
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes, led = figure.subplots(), 100 * np.array([game.led_when_held() for game in games])
    axes.imshow(led, cmap="Blues", vmin=0, vmax=100, aspect="auto")
    for (row, rank), share in np.ndenumerate(led):
        colour = "white" if share > 55 else "black"
        axes.text(rank, row, f"{share:.0f}", ha="center", va="center", color=colour, size=9)
    axes.set_xticks(RANK, RANK_LETTERS)
    axes.set_yticks(range(len(games)), [game.name for game in games])
    axes.set(xlabel="Rank", ylabel="The pone's score, and the dealer's")
    axes.set_title("How often the pone leads a rank that it holds, in %")
    figure.savefig(PAGE.with_suffix(".png"), dpi=100)


def main() -> None:
    games = [solve(scores) for scores in SCORES]
    plot_leads(games)
    write_tables(PAGE, {"values": values_table(games), "advice": advice_table(games)})


if __name__ == "__main__":
    main()
