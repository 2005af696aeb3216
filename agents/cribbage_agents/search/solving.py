"""The evaluators that list every hand of a two-player play, and so need no sample of deals."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from cribbage_agents.engine.evaluator import (
    Convergence,
    Estimate,
    Evaluator,
    Measure,
    MoveValues,
    Position,
    Replies,
)
from cribbage_agents.rank_game.game import mixes
from cribbage_agents.rank_game.one_hand import HandValues
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tabular import node_of
from cribbage_agents.rank_game.tabulate import tabulate
from cribbage_agents.rank_game.tree import NO_NODE, tree_within
from cribbage_agents.search.choices import choices, ranks_of
from cribbage_agents.search.intervals import sampled_estimate
from cribbage_agents.search.own_hand import OwnHand
from cribbage_agents.search.public import PublicState, public_state
from cribbage_agents.search.ranges.by_ranks import play_likelihoods
from cribbage_agents.search.request import Model, Request
from cribbage_agents.search.seen import other_holders
from cribbage_agents.search.subgame import SolvedSubgame, Subgame, new_subgame, solved, whole_tree
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.show import rank_index
from cribbage_env.kernel.state import PLAY, WHOLE_GAME, Array
from cribbage_env.position import MAX_SEED

SOLVER = "solver"
BEST_RESPONSE = "best response"
_LAST_CARDS = 2  # With more in hand, asking a bot about every position takes long.
_MOST_NODES_OF_ONE_SOLVE = 30_000
_USUAL_DEAL = np.s_[:26, :36]  # The points that the pone and the dealer seldom pass in a deal.
_OF_A_DISCARD = (Measure.HAND, Measure.CRIB)


def _is_a_subgame(position: Position) -> bool:
    g = position.game[0]
    if g["players"] != 2 or g["phase"] != PLAY:
        return False
    return int(g["hand"][0] | g["hand"][1]).bit_count() > 1  # The tree stops before the last card.


def is_solvable(position: Position) -> bool:
    """Whether the solver can give its chances of winning."""
    return _is_a_subgame(position) and position.game[0]["task"] == WHOLE_GAME


def _mean_replies(by_draw: Sequence[HandValues], measures: Sequence[Measure]) -> Replies:
    chances = np.array([each.reply_chances for each in by_draw])
    values = np.array([each.reply_values for each in by_draw])
    totals = np.nansum(chances[..., None] * values, axis=0)
    weights = chances.sum(axis=0)
    means = totals / np.where(weights > 0, weights, np.nan)[..., None]
    by_measure = {measure: means[..., m] for m, measure in enumerate(measures)}
    return Replies(chances.mean(axis=0), by_measure)


class _Enumerating(Evaluator):
    def __init__(self, model: Model, request: Request) -> None:
        self._model = model
        self._request = request

    def _against(
        self,
        method: str,
        position: Position,
        subgame: Subgame,
        own: OwnHand,
        strategies: Sequence[Array],
    ) -> MoveValues:
        """Each move's mean value against each draw's strategy and range."""
        measures = [m for m in self._request.measures if m not in _OF_A_DISCARD]
        draws = zip(strategies, subgame.ranges.kept, strict=True)
        found = [own.values(strategy, kept, measures) for strategy, kept in draws]
        values = np.array([each.values for each in found])
        estimates = {
            measure: sampled_estimate(np.ones(len(found)), values[:, :, m])
            for m, measure in enumerate(measures)
        }
        ranges = {seat: own.other_range() for seat in other_holders(position)}
        if self._request.own_range:
            ranges[int(position.game[0]["turn"])] = own.own_range()
        return MoveValues(
            method=method,
            moves=choices(position),
            estimates=estimates,
            ranges=ranges,
            replies=_mean_replies(found, measures),
            mix=np.mean([each.mix for each in found], axis=0),
        )


class SubgameSolver(_Enumerating):
    """The other seat keeps to an equilibrium of the subgame, and this hand answers it best."""

    def applies(self, position: Position) -> bool:
        return is_solvable(position)

    def _solved_at(self, position: Position) -> SolvedSubgame:
        return solved(public_state(position, self._model.rules), self._model, self._request)

    def _solution(self, position: Position) -> SolvedSubgame:
        if self._request.solved_from is not None:
            earlier = self._solved_at(self._request.solved_from)
            at = node_of(earlier.subgame.game.tree.nodes, position.game[0])
            if at != NO_NODE:  # A tree stops once no seat has a choice.
                return earlier.below(at)
        return self._solved_at(position)

    def evaluate(self, position: Position) -> MoveValues:
        found = self._solution(position)
        subgame = found.subgame
        own = OwnHand(position, subgame, self._model)
        values = self._against(SOLVER, position, subgame, own, found.strategies)
        exploitability = max(each.exploitability for each in found.equilibria)
        unsettled = exploitability + max(map(own.regret, found.equilibria))
        estimates = {}
        for measure, estimate in values.estimates.items():
            # That is in the objective's unit. A measure is out by as many of its own deviations.
            scale = own.finals(measure)[_USUAL_DEAL].std() / subgame.objective[_USUAL_DEAL].std()
            more = Estimate.with_margin(estimate.means, scale * unsettled)
            estimates[measure] = estimate._replace(
                margins=estimate.margins + more.margins,
                gap_margins=estimate.gap_margins + more.gap_margins,
            )
        convergence = Convergence(max(each.iterations for each in found.equilibria), exploitability)
        return dataclasses.replace(values, estimates=estimates, convergence=convergence)


class BestResponse(_Enumerating):
    """The other seat plays as the model does, and this hand answers it best."""

    def applies(self, position: Position) -> bool:
        g = position.game[0]
        held = int(g["hand"][g["turn"]]).bit_count()
        return is_solvable(position) and (held <= _LAST_CARDS or self._request.thorough)

    def evaluate(self, position: Position) -> MoveValues:
        request = self._request
        policy = self._model.policy
        public = public_state(position, self._model.rules)
        tree = whole_tree(public.start)
        plays = play_likelihoods(policy, tree, range(tree.root), public.task, request.key)
        subgame = new_subgame(public, tree, self._model, request, plays)
        by_draw = []
        for draw in range(len(plays)):
            seed = derive(request.key, draw) & MAX_SEED
            found = tabulate(policy, tree, 1, seed, request.threads, request.progress, public.task)
            by_draw.append(found.weights)
        own = OwnHand(position, subgame, self._model)
        values = self._against(BEST_RESPONSE, position, subgame, own, by_draw)
        return dataclasses.replace(values, mix=None)


@functools.lru_cache(maxsize=100_000)
def _is_small(start: Start) -> bool:
    return tree_within(start, _MOST_NODES_OF_ONE_SOLVE) is not None


class OneSolve(_Enumerating):
    """The mix of one solve, made at the deal's first node that is small enough.

    Every later move follows that same solution, so that the moves fit together.
    """

    def _first_small(self, position: Position) -> PublicState | None:
        public = public_state(position, self._model.rules)
        earlier = map(public.after, range(len(public.start.plays) + 1))
        return next((state for state in earlier if _is_small(state.start)), None)

    def applies(self, position: Position) -> bool:
        has_a_choice = _is_a_subgame(position) and len(choices(position)) > 1
        return has_a_choice and self._first_small(position) is not None

    def evaluate(self, position: Position) -> MoveValues:
        g = position.game[0]
        public = self._first_small(position)
        assert public is not None
        found = solved(public, self._model, self._request)
        tree = found.subgame.game.tree
        by_hand = mixes(tree, found.strategies[0], node_of(tree.nodes, g))
        moves = choices(position)
        mix = by_hand[rank_index(int(g["hand"][g["turn"]])), ranks_of(moves)]
        return MoveValues(SOLVER, moves, estimates={}, mix=mix)
