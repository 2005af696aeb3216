"""Choosing games near the end of the board, and solving them for an agent's own hands."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.agent.policy import Agent
from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.learn.learners.distillation.examples import Examples, draw_examples
from cribbage_agents.rank_game.cfr import Solver, StoppingRule
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hand_odds import HandOdds, sampled_odds, show_odds
from cribbage_agents.rank_game.hands import OF_RANK, PONE
from cribbage_agents.rank_game.payoff import board_payoff, final_values
from cribbage_agents.rank_game.start import Play, Start
from cribbage_agents.rank_game.tree import build_tree
from cribbage_agents.search.ranges.by_ranks import play_likelihoods
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import Array
from cribbage_env.rules import Rules

_HANDS_SAMPLED = 24_000
_GOLDEN = (math.sqrt(5) - 1) / 2  # Its multiples spread out more evenly than random draws do.
_CLOSENESS = 0.4  # A power of the result's variance: close games come up more often.
_LAST_HOLES = 10
_VISITS_TO_A_WHOLE_PLAY = 2400
_VISITS_AFTER_A_LEAD = 400
_LEADS = 3  # At one pair of scores, where they share the cost of sampling the hands.
# The replies must hold against other leaders too, so the pone's range is wider than the agent's.
_LEAD_TEMPERATURE = 0.15
_ANY_LEAD = 0.01
_DECIDED = 0.002  # Where a point is worth less, the solver has nothing to teach.


class Solved(NamedTuple):
    start: Start
    examples: Examples


def score_chances(board: BoardValues, most_to_go: int) -> Array:
    """By the pone's need and the dealer's, each less one: how much to solve games there."""
    wins = board.value[:, :, 0, 0].T.astype(np.float64)
    pone, dealer = np.indices(wins.shape) + 1
    chances = (wins * (1 - wins)) ** _CLOSENESS / ((pone + 2) * (dealer + 2))
    chances[np.minimum(pone, dealer) > most_to_go] = 0
    return chances


@dataclasses.dataclass(frozen=True)
class Teacher:
    rules: Rules
    agent: Agent
    board: BoardValues
    most_to_go: int
    iterations: int

    def scores(self, turn: int, in_last_holes: bool = False) -> tuple[int, int]:
        """The pone's and the dealer's. Turns that are one apart cover the endgame evenly."""
        chances = score_chances(self.board, self.most_to_go)
        if in_last_holes:
            chances = chances[:_LAST_HOLES, :_LAST_HOLES]
        cell = np.searchsorted(chances.cumsum() / chances.sum(), (turn + 0.5) * _GOLDEN % 1)
        pone, dealer = np.unravel_index(cell, chances.shape)
        return self.rules.target - 1 - int(pone), self.rules.target - 1 - int(dealer)

    def solve_whole(self, scores: tuple[int, int], random: np.random.Generator) -> list[Solved]:
        """The whole play at these scores, with a random starter."""
        odds = self._hands(scores, random)
        start = Start(self.rules, scores=scores, starter=int(random.integers(RANKS)))
        return [self._solve(start, odds, _VISITS_TO_A_WHOLE_PLAY, random)]

    def solve_after_leads(
        self, scores: tuple[int, int], random: np.random.Generator
    ) -> list[Solved]:
        """The play after a few random leads. Each costs a tenth of a whole play."""
        odds = self._hands(scores, random)
        leader = dataclasses.replace(self.agent, temperatures=(0.0, _LEAD_TEMPERATURE))
        solved = []
        for lead in random.choice(RANKS, _LEADS, replace=False).tolist():
            starter = int(random.integers(RANKS))
            start = Start(self.rules, scores=scores, starter=starter, plays=(Play(lead, 0),))
            leads_it = play_likelihoods(leader, build_tree(start), range(1)).mean(axis=0)
            leads_it[PONE] += _ANY_LEAD * (OF_RANK[KEPT, lead] > 0)
            after_lead = odds._replace(kept=odds.kept * leads_it)
            solved.append(self._solve(start, after_lead, _VISITS_AFTER_A_LEAD, random))
        return solved

    def _hands(self, scores: tuple[int, int], random: np.random.Generator) -> HandOdds:
        seed = int(random.integers(2**63))
        start = Start(self.rules, scores=scores)
        return sampled_odds(self.agent, start, _HANDS_SAMPLED, seed, threads=1)

    def _solve(
        self, start: Start, odds: HandOdds, visits: int, random: np.random.Generator
    ) -> Solved:
        payoff = board_payoff(start, final_values(start, WIN, self.board), show_odds(start, odds))
        game = RankGame(build_tree(start), odds.kept, threads=1, payoff=payoff)
        solver = Solver(game)
        solver.run(StoppingRule(most=self.iterations))
        return Solved(start, draw_examples(game, solver.average, visits, random))


def endgame_region(board: BoardValues, most_to_go: int) -> Array:
    """By the dealer's need and the pone's: whether the network plays a deal that begins there."""
    slope = np.pad(board.slope[:, :, 0, 0], ((1, 0), (1, 0)))
    return (np.indices(slope.shape).min(axis=0) <= most_to_go) & (slope > _DECIDED)
