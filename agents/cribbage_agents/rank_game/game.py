"""The rank game with a deal: whole walks of its tree, on several threads."""

import copy
import functools
import threading
from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.card_removal import counterfactual_reaches
from cribbage_agents.rank_game.endings import tabulate_endings
from cribbage_agents.rank_game.hand_odds import preference
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER, ORDERS, PONE, RANKS_IN, WITH_RANK
from cribbage_agents.rank_game.leaks import LEAK
from cribbage_agents.rank_game.payoff import Payoff, pegging_payoff
from cribbage_agents.rank_game.payoff_table import tabulate_payoff
from cribbage_agents.rank_game.plays import BY_HAND
from cribbage_agents.rank_game.regrets import discounts_at
from cribbage_agents.rank_game.tree import (
    DEPTHS,
    WEIGHT,
    Tree,
    first_entry,
    hands_after,
    hands_at,
    open_ranks,
    whole_hands,
)
from cribbage_agents.rank_game.walk import FOLLOW, LEARN, RESPOND, WORKSPACE, Walk, walk_subtrees
from cribbage_agents.util.processes import in_threads
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.state import Array, Record

_NODES_A_SUBTREE = 250  # Threads share out subtrees of at least so many nodes, on average.
_NODES_A_TASK = 20_000  # About. Smaller tasks keep more threads busy, but each has its overhead.
_NO_WEIGHTS = np.zeros(0, np.float32)
_NO_ROUNDED = np.zeros(0, WEIGHT)
_THREAD = threading.local()


class Response(NamedTuple):
    values: tuple[float, float]  # As pone and as dealer, both as the dealer's payoff.
    strategy: Array
    leaks: Array  # By node: its share of the exploitability.

    @property
    def exploitability(self) -> float:
        return (self.values[DEALER] - self.values[PONE]) / 2


class Choices(NamedTuple):
    share: Array  # [hand]: of all deals, those that bring the seat in turn here with it.
    probability: Array  # [hand, rank]: that it plays the rank.
    value: Array  # [hand, rank]: the dealer's payoff if it does, or NaN if that cannot happen.


def _workspace() -> Record:
    """This thread's."""
    if not hasattr(_THREAD, "workspace"):
        _THREAD.workspace = np.zeros(1, WORKSPACE)[0]
    return _THREAD.workspace


def _meetings(node: Record, seat: int, other_reach: Array) -> Array:
    """By hand: how often a seat would be at a node with it, if it always played its way there."""
    meetings = np.zeros(hands_at(node, seat))
    counterfactual_reaches(node, seat, other_reach, np.empty((KEPT + 1, ALL_HANDS)), meetings)
    return meetings


def _shared_depth(tree: Tree) -> int | None:
    """Where threads take over. Their number has no say, since this sets the order of the sums."""
    sizes = np.diff(tree.levels)
    for depth in (tree.root + 2, tree.root + 1):
        if depth < DEPTHS and 0 < sizes[depth] <= len(tree.nodes) / _NODES_A_SUBTREE:
            return depth
    return None


def prior_at_root(tree: Tree, seat: int, kept: Array) -> Array:
    """By hand left at the root: its weight, for each way to draw its cards in order."""
    node = tree.nodes[tree.root]
    held = node["held"][seat]
    hands = whole_hands(tree, seat)
    prior = np.zeros(BY_HAND)
    weights = preference(tree.start.ranks, KEPT, kept)
    prior[: len(hands)] = weights[hands] / ORDERS[held, : len(hands)]
    if seat == node["turn"]:
        lowest_ranks = RANKS_IN[held, :, 0]
        cannot_play = np.flatnonzero(lowest_ranks >= open_ranks(node)[1])
        prior[cannot_play] = 0  # It would have said go.
    return prior


def mixes(tree: Tree, strategy: Array, at: int) -> Array:
    """[hand left, rank]: the chance that the seat in turn at a node plays the rank."""
    node = tree.nodes[at]
    seat = node["turn"]
    rests = hands_after(node, seat)
    weights = np.zeros((hands_at(node, seat), RANKS))
    playable = np.zeros(weights.shape, np.bool_)
    for rank in range(*open_ranks(node)):
        holders = WITH_RANK[node["held"][seat] - 1, rank, :rests]
        first = first_entry(node, rank)
        weights[holders, rank] = strategy[first : first + rests]
        playable[holders, rank] = True
    unweighted = ~weights.any(axis=1)
    weights[unweighted] = playable[unweighted]
    totals = weights.sum(axis=1, keepdims=True)
    return np.divide(weights, totals, out=weights, where=totals > 0)


class RankGame:
    """A tree, the hands that reach its root, and a payoff, by default the dealer's net pegging.

    `kept[seat, hand]` is how often a seat has four cards and plays its way to the root with them,
    before the two seats compete for cards.
    """

    def __init__(self, tree: Tree, kept: Array, threads: int, payoff: Payoff | None = None) -> None:
        self.tree = tree
        self.threads = threads
        self._deal(kept)
        self.endings = tabulate_endings(tree)
        self._payoffs = tabulate_payoff(tree, payoff or pegging_payoff(tree.start))

    def _deal(self, kept: Array) -> None:
        tree = self.tree
        priors = np.stack([prior_at_root(tree, seat, kept[seat]) for seat in (PONE, DEALER)])
        self._priors = priors.astype(np.float32)
        meetings = _meetings(tree.nodes[tree.root], PONE, self._priors[DEALER])
        self._deals = float(meetings @ self._priors[PONE, : len(meetings)])
        if not self._deals:
            raise CribbageError("no two hands can have been played in this way")

    def with_hands(self, kept: Array, threads: int) -> "RankGame":
        game = copy.copy(self)
        game.threads = threads
        game._deal(kept)  # noqa: SLF001
        return game

    def with_payoff(self, payoff: Payoff) -> "RankGame":
        game = copy.copy(self)
        game._payoffs = tabulate_payoff(self.tree, payoff)  # noqa: SLF001
        return game

    def _plan(self, mode: int, seat: int, strategy: Array) -> Walk:
        is_rounded = strategy.dtype == WEIGHT
        return Walk(
            mode=mode,
            seat=seat,
            nodes=self.tree.nodes,
            endings=self.endings,
            payoffs=self._payoffs,
            weights=_NO_WEIGHTS if is_rounded else strategy.astype(np.float32, copy=False),
            rounded=strategy if is_rounded else _NO_ROUNDED,
            average=_NO_WEIGHTS,
            discounts=discounts_at(1),
            response=_NO_ROUNDED,
            leaks=np.zeros(0, LEAK),
            first_shared=len(self.tree.nodes),
            shared=np.zeros((0, *BY_HAND), np.float32),
        )

    def _subtrees(self, walk: Walk, tops: Array) -> tuple[Array, Array]:
        """For each of these nodes, both seats' reach and the walking seat's values."""
        reaches = np.tile(self._priors, (len(tops), 1, 1))
        values = np.zeros((len(tops), *BY_HAND), np.float32)
        walk_subtrees(walk, _workspace(), self.tree.root, tops, reaches, values)
        return reaches, values

    def _share_out(self, walk: Walk, depth: int) -> Walk:
        """The walk, with the values of the subtrees at a depth."""
        tops = np.arange(*self.tree.levels[depth : depth + 2])
        count = max(len(self.tree.nodes) // _NODES_A_TASK, 4 * self.threads)
        tasks = np.array_split(tops, min(count, len(tops)))
        found = in_threads(functools.partial(self._subtrees, walk), tasks, self.threads)
        shared = np.concatenate([values for _, values in found])
        return walk._replace(first_shared=int(tops[0]), shared=shared)

    def _walk(self, walk: Walk) -> float:
        """The dealer's payoff, given the walking seat's play."""
        depth = _shared_depth(self.tree)
        if depth is not None:
            walk = self._share_out(walk, depth)
        _, (values,) = self._subtrees(walk, np.array([self.tree.root]))
        total = np.sum(values * self._priors[walk.seat], dtype=np.float64)
        return float(self._for_the_dealer(np.array(total / self._deals), walk.seat))

    def _for_the_dealer(self, value: Array, seat: int) -> Array:
        """The payoff that a seat's mean value in a walk stands for."""
        return self._payoffs.baseline + (value if seat == DEALER else -value)

    def value(self, strategy: Array) -> float:
        """What a strategy comes to against itself."""
        return self._walk(self._plan(FOLLOW, DEALER, strategy))

    def exploitability(self, strategy: Array) -> float:
        """That of `respond`, without the time and the memory for the response itself."""
        pone, dealer = (self._walk(self._plan(RESPOND, seat, strategy)) for seat in (PONE, DEALER))
        return (dealer - pone) / 2

    def respond(self, strategy: Array) -> Response:
        response = np.zeros(len(strategy), WEIGHT)
        leaks = np.zeros(len(self.tree.nodes), LEAK)
        pone, dealer = (
            self._walk(self._plan(RESPOND, seat, strategy)._replace(response=response, leaks=leaks))
            for seat in (PONE, DEALER)
        )
        leaks["points"] /= 2 * self._deals  # A player takes each seat in half its deals.
        return Response((pone, dealer), response, leaks)

    def learn(self, regrets: Array, average: Array, iteration: int) -> None:
        """One iteration of discounted CFR: a walk for each seat."""
        for seat in (PONE, DEALER):
            walk = self._plan(LEARN, seat, regrets)
            self._walk(walk._replace(average=average, discounts=discounts_at(iteration)))

    def choices(self, strategy: Array, at: int) -> Choices:
        """What the seat in turn faces at a node, when both seats go on to keep to a strategy."""
        node = self.tree.nodes[at]
        seat = int(node["turn"])
        held = int(node["held"][seat])
        (reach,), _ = self._subtrees(self._plan(FOLLOW, seat, strategy), np.array([at]))
        meetings = _meetings(node, seat, reach[1 - seat])
        share = meetings * reach[seat, : len(meetings)] / self._deals

        meetings[meetings == 0] = np.nan
        outcome = _workspace()["outcome"][held]
        rests = hands_after(node, seat)
        value = np.full((len(meetings), RANKS), np.nan)
        for rank in range(*open_ranks(node)):
            holders = WITH_RANK[held - 1, rank, :rests]
            value[holders, rank] = outcome[rank, :rests] / meetings[holders]
        return Choices(share, mixes(self.tree, strategy, at), self._for_the_dealer(value, seat))
