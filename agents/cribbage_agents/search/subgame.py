"""Subgames: the rest of a two-player play, as a rank game that starts from both seats' ranges.

A subgame rests only on what both seats know, so one solve serves every hand of either seat.
"""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.cfr import Solver, StoppingRule
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hand_odds import show_odds
from cribbage_agents.rank_game.payoff import (
    DEALER_POINTS,
    PONE_POINTS,
    Payoff,
    board_payoff,
    final_values,
    finals_shape,
    pegging_payoff,
)
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.subtree import game_below, line_likelihoods
from cribbage_agents.rank_game.tabular import TabularPolicy
from cribbage_agents.rank_game.tree import Tree, tree_within
from cribbage_agents.search.public import PublicState
from cribbage_agents.search.ranges.by_ranks import Ranges, infer_ranges, play_likelihoods
from cribbage_agents.search.request import Model, Request
from cribbage_agents.util.memory import check_memory
from cribbage_env.kernel.outcome import MATCH, WIN
from cribbage_env.kernel.state import Array

OPENING_CARDS = 2  # The lead and the reply, whose subgames are far the largest.
# Small enough to settle ties and little else.
_SECOND_REWARD_WEIGHT = 2e-3
_POINT_WEIGHT = 2e-5
_BYTES_AN_ENTRY = 12
# By the cards played, with the last for all the later ones.
_USUAL_RULES = (
    StoppingRule(most=20),
    StoppingRule(most=40, fewest=25, target=5e-5),
    StoppingRule(most=60, fewest=30, target=2e-5, check_every=10),
    StoppingRule(most=200, fewest=50, target=2e-5, check_every=50),
)
_THOROUGH_RULES = (
    StoppingRule(most=100, fewest=40, target=1e-4, check_every=20),
    StoppingRule(most=300, fewest=100, target=2e-5, check_every=50),
    StoppingRule(most=1000, fewest=200, target=2e-6, check_every=100),
)
_ONE_SOLVE_RULE = StoppingRule(most=50)


class Subgame(NamedTuple):
    game: RankGame
    ranges: Ranges
    objective: Array
    """What the dealer plays for, by each seat's points in the deal."""
    payoff: Payoff


@dataclasses.dataclass(frozen=True)
class SolvedSubgame:
    subgame: Subgame
    strategy: Array
    iterations: int
    exploitability: float
    play_likelihoods: Array
    """[draw, role, hand]: of the cards played before its root."""

    @property
    def nbytes(self) -> int:
        return self.strategy.nbytes + self.subgame.game.tree.nodes.nbytes

    @functools.cached_property
    def policy(self) -> TabularPolicy:
        start = self.subgame.game.tree.start
        return TabularPolicy(start, self.strategy, self.subgame.ranges.odds().kept, {})

    def below(self, at: int) -> "SolvedSubgame":
        """The same solve from a later node, if both seats have kept to it on the way there."""
        game = self.subgame.game
        ranges = self.subgame.ranges
        kept = ranges.kept * line_likelihoods(game.tree, self.strategy, at)
        later = self.subgame._replace(game=game_below(game, at), ranges=ranges._replace(kept=kept))
        return dataclasses.replace(self, subgame=later)


def net_points(start: Start) -> Array:
    """The dealer's points less the pone's, in the shape of `final_values`."""
    pone, dealer = finals_shape(start)
    return (DEALER_POINTS - PONE_POINTS)[:pone, :dealer]


def _objective(start: Start, model: Model, reward: int) -> Array:
    if start.scores is None:
        return net_points(start)
    wins = final_values(start, WIN, model.board(WIN))
    match_points = final_values(start, MATCH, model.board(MATCH))
    first, second = (wins, match_points) if reward == WIN else (match_points, wins)
    return first + _SECOND_REWARD_WEIGHT * second + _POINT_WEIGHT * net_points(start)


def whole_tree(start: Start) -> Tree:
    if not start.plays:
        check_memory("solving a lead", start.ranks, _BYTES_AN_ENTRY)
    tree = tree_within(start, math.inf)
    assert tree is not None
    return tree


def new_subgame(
    public: PublicState, tree: Tree, model: Model, request: Request, plays: Array
) -> Subgame:
    """`plays` are the `play_likelihoods` of the cards played so far."""
    start = public.start
    ranges = infer_ranges(public, tree, model, plays, request.threads)
    odds = ranges.odds()
    objective = _objective(start, model, request.reward)
    if start.scores is None:
        payoff = pegging_payoff(start)
    else:
        payoff = board_payoff(start, objective, show_odds(start, odds))
    return Subgame(RankGame(tree, odds.kept, request.threads, payoff), ranges, objective, payoff)


def _stopping_rule(cards_played: int, request: Request) -> StoppingRule:
    if request.one_solve:
        return _ONE_SOLVE_RULE
    rules = _THOROUGH_RULES if request.thorough else _USUAL_RULES
    return rules[min(cards_played, len(rules) - 1)]


def _plays_so_far(public: PublicState, tree: Tree, model: Model, request: Request) -> Array:
    """The model explains the lead and the reply, and the solve from there explains later cards."""
    if request.one_solve or tree.root <= OPENING_CARDS:
        return play_likelihoods(model.policy, tree, range(tree.root), public.task, request.key)
    earlier = solved(public.after(OPENING_CARDS), model, request)
    later_cards = range(OPENING_CARDS, tree.root)
    later = play_likelihoods(earlier.policy, tree, later_cards, public.task)
    return earlier.play_likelihoods * later


def _solve(public: PublicState, model: Model, request: Request) -> SolvedSubgame:
    request.progress(0, "setting up")
    tree = whole_tree(public.start)
    plays = _plays_so_far(public, tree, model, request)
    subgame = new_subgame(public, tree, model, request, plays)
    solver = Solver(subgame.game)
    solver.run(_stopping_rule(tree.root, request), request.progress)
    exploitability = np.nan if request.one_solve else max(solver.exploitability(), 0.0)
    return SolvedSubgame(subgame, solver.strategy(), solver.iterations, exploitability, plays)


def solved(public: PublicState, model: Model, request: Request) -> SolvedSubgame:
    """An equilibrium by discounted CFR. The model keeps it for the next to ask."""
    key = ("subgame", public, request.reward, request.thorough, request.one_solve, request.key)
    return model.cache.get(key, lambda: _solve(public, model, request))
