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
from cribbage_agents.util.processes import in_threads
from cribbage_agents.util.progress import quiet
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
    StoppingRule(most=60, fewest=20, target=1e-4, check_every=10),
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


class Equilibrium(NamedTuple):
    kept: Array
    """[role, hand]: the ranges that it was solved for."""
    strategy: Array
    iterations: int
    exploitability: float


@dataclasses.dataclass(frozen=True)
class SolvedSubgame:
    subgame: Subgame
    equilibria: tuple[Equilibrium, ...]
    """One for each draw of the ranges, or else one for their mean."""
    play_likelihoods: Array
    """[draw, role, hand]: of the cards played before its root."""

    @property
    def nbytes(self) -> int:
        strategies = sum(equilibrium.strategy.nbytes for equilibrium in self.equilibria)
        return strategies + self.subgame.game.tree.nodes.nbytes

    @property
    def strategies(self) -> list[Array]:
        """By draw."""
        strategies = [equilibrium.strategy for equilibrium in self.equilibria]
        return strategies * (len(self.play_likelihoods) // len(strategies))

    def likelihoods_of(self, line: Tree) -> Array:
        """[draw, role, hand]: of all the cards that lead to the root of a later subgame."""
        tree = self.subgame.game.tree
        cards = range(tree.root, line.root)
        by_draw = []
        for equilibrium in self.equilibria:
            policy = TabularPolicy(tree.start, equilibrium.strategy, equilibrium.kept, {})
            by_draw.append(play_likelihoods(policy, line, cards))
        return self.play_likelihoods * np.concatenate(by_draw)

    def below(self, at: int) -> "SolvedSubgame":
        """The same solve from a later node, if both seats have kept to it on the way there."""
        game = self.subgame.game
        ranges = self.subgame.ranges
        lines = [line_likelihoods(game.tree, each.strategy, at) for each in self.equilibria]
        equilibria = tuple(
            equilibrium._replace(kept=equilibrium.kept * line)
            for equilibrium, line in zip(self.equilibria, lines, strict=True)
        )
        ranges = ranges._replace(kept=ranges.kept * np.array(lines))
        later = self.subgame._replace(game=game_below(game, at), ranges=ranges)
        return dataclasses.replace(self, subgame=later, equilibria=equilibria)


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
    return solved(public.after(OPENING_CARDS), model, request).likelihoods_of(tree)


def _equilibrium(game: RankGame, kept: Array, request: Request) -> Equilibrium:
    solver = Solver(game.with_hands(kept, request.threads))
    solver.run(_stopping_rule(game.tree.root, request), request.progress)
    exploitability = np.nan if request.one_solve else max(solver.exploitability(), 0.0)
    return Equilibrium(kept, solver.strategy(), solver.iterations, exploitability)


def _equilibria(subgame: Subgame, request: Request) -> tuple[Equilibrium, ...]:
    """Late in a play, a slight change of range can move a hand's values far. So solve each draw."""
    if request.one_solve or subgame.game.tree.root < OPENING_CARDS:
        return (_equilibrium(subgame.game, subgame.ranges.odds().kept, request),)
    one_thread = dataclasses.replace(request, threads=1, progress=quiet)
    solve = functools.partial(_equilibrium, subgame.game, request=one_thread)
    draws = subgame.ranges.kept
    equilibria = []
    for equilibrium in in_threads(solve, draws, request.threads):
        equilibria.append(equilibrium)
        request.progress(len(equilibria) / len(draws), f"draw {len(equilibria)}")
    return tuple(equilibria)


def _solve(public: PublicState, model: Model, request: Request) -> SolvedSubgame:
    request.progress(0, "setting up")
    tree = whole_tree(public.start)
    plays = _plays_so_far(public, tree, model, request)
    subgame = new_subgame(public, tree, model, request, plays)
    return SolvedSubgame(subgame, _equilibria(subgame, request), plays)


def solved(public: PublicState, model: Model, request: Request) -> SolvedSubgame:
    """An equilibrium by discounted CFR. The model keeps it for the next to ask."""
    key = ("subgame", public, request.reward, request.thorough, request.one_solve, request.key)
    return model.cache.get(key, lambda: _solve(public, model, request))
