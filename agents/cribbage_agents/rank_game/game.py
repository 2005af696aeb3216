"""The rank game with a deal: whole walks of its tree, on several threads."""

import copy
import threading
from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.card_removal import counterfactual_reaches
from cribbage_agents.rank_game.endings import tabulate_endings
from cribbage_agents.rank_game.hand_odds import preference
from cribbage_agents.rank_game.hands import (
    ALL_HANDS,
    DEALER,
    ORDERS,
    PONE,
    RANKS_IN,
    WITH_RANK,
    joined,
)
from cribbage_agents.rank_game.payoff import Payoff, pegging_payoff
from cribbage_agents.rank_game.tree import (
    DEPTHS,
    WEIGHT,
    Tree,
    first_entry,
    hands_after,
    hands_at,
    open_ranks,
)
from cribbage_agents.rank_game.walk import (
    FOLLOW,
    LEAK,
    LEARN,
    RESPOND,
    Stack,
    Walk,
    new_stack,
    walk_from,
)
from cribbage_agents.util.processes import in_threads
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.state import Array

_NODES_A_TASK = 250  # Threads share out subtrees of at least so many nodes, on average.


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


def whole_hands(tree: Tree, seat: int) -> Array:
    """For each hand that a seat could have left at the root, the four cards that it kept."""
    node = tree.nodes[tree.root]
    held = int(node["held"][seat])
    shown = RANKS_IN[KEPT - held, node["shown"][seat], : KEPT - held]
    return joined(held, np.arange(hands_at(node, seat)), shown)


def prior_at_root(tree: Tree, seat: int, kept: Array) -> Array:
    """By hand left at the root: its weight, for each way to draw its cards in order."""
    node = tree.nodes[tree.root]
    held = node["held"][seat]
    hands = whole_hands(tree, seat)
    prior = np.zeros(ALL_HANDS)
    weights = preference(tree.start.ranks, KEPT, kept)
    prior[: len(hands)] = weights[hands] / ORDERS[held, : len(hands)]
    if seat == node["turn"]:
        lowest_ranks = RANKS_IN[held, :, 0]
        prior[lowest_ranks >= open_ranks(node)[1]] = 0  # It would have said go.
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
        self.tree, self._threads = tree, threads
        self._payoff = payoff or pegging_payoff(tree.start)
        self.endings = tabulate_endings(tree)
        self._prior = np.stack([prior_at_root(tree, seat, kept[seat]) for seat in (PONE, DEALER)])
        self._stacks = threading.local()
        self._deals = float(self._met(tree.root, PONE, self._prior[DEALER]) @ self._prior[PONE])
        if not self._deals:
            raise CribbageError("no two hands can have been played in this way")

    def with_payoff(self, payoff: Payoff) -> "RankGame":
        game = copy.copy(self)
        game._payoff = payoff  # noqa: SLF001
        return game

    @property
    def _stack(self) -> Stack:
        """This thread's."""
        if not hasattr(self._stacks, "own"):
            self._stacks.own = new_stack()
        return self._stacks.own

    def _met(self, at: int, seat: int, other_reach: Array) -> Array:
        times = np.zeros(ALL_HANDS)
        counterfactual_reaches(self.tree.nodes[at], seat, other_reach, self._stack.scratch, times)
        return times

    def _plan(self, mode: int, seat: int, weights: Array) -> Walk:
        return Walk(
            mode=mode,
            seat=seat,
            nodes=self.tree.nodes,
            root=self.tree.root,
            endings=self.endings,
            payoff=self._payoff,
            prior=self._prior,
            weights=weights,
            average=np.zeros(0, np.float32),
            discounts=np.zeros(3),
            response=np.zeros(0, WEIGHT),
            leaks=np.zeros(0, LEAK),
            shared=np.zeros((0, ALL_HANDS)),
        )

    def _enter(self, walk: Walk, at: int) -> bool:
        path = [at]
        while path[0] != self.tree.root:
            path.insert(0, int(self.tree.nodes[path[0]]["parent"]))
        return walk_from(walk, self._stack, np.array(path), len(self.tree.nodes))

    def _shared_depth(self) -> int | None:
        sizes, most = np.diff(self.tree.levels), len(self.tree.nodes) / _NODES_A_TASK
        depths = (self.tree.root + 2, self.tree.root + 1)
        return next((depth for depth in depths if depth < DEPTHS and sizes[depth] <= most), None)

    def _share_out(self, walk: Walk, depth: int) -> Array:
        """The values of the subtrees at a depth."""
        nodes = range(*self.tree.levels[depth : depth + 2])
        values = np.zeros((len(nodes), ALL_HANDS))

        def subtree(at: int) -> None:
            if self._enter(walk, at):
                values[at - nodes.start] = self._stack.value[depth]

        list(in_threads(subtree, nodes, self._threads))
        return values

    def _walk(self, walk: Walk) -> float:
        """The dealer's payoff, given the walking seat's play."""
        root, first_shared = self.tree.root, len(self.tree.nodes)
        if self._threads > 1 and (depth := self._shared_depth()):
            walk = walk._replace(shared=self._share_out(walk, depth))
            first_shared = int(self.tree.levels[depth])
        walk_from(walk, self._stack, np.array([root]), first_shared)
        hands = hands_at(self.tree.nodes[root], walk.seat)
        value = self._stack.value[root, :hands] @ self._prior[walk.seat, :hands] / self._deals
        return float(value if walk.seat == DEALER else -value)

    def value(self, strategy: Array) -> float:
        """What a strategy comes to against itself."""
        return self._walk(self._plan(FOLLOW, DEALER, strategy))

    def respond(self, strategy: Array) -> Response:
        response, leaks = np.zeros(len(strategy), WEIGHT), np.zeros(len(self.tree.nodes), LEAK)
        pone, dealer = (
            self._walk(self._plan(RESPOND, seat, strategy)._replace(response=response, leaks=leaks))
            for seat in (PONE, DEALER)
        )
        leaks["points"] /= 2 * self._deals  # A player takes each seat in half its deals.
        return Response((pone, dealer), response, leaks)

    def learn(self, regrets: Array, average: Array, iteration: int) -> None:
        """One iteration of discounted CFR (Brown and Sandholm, 2019): a walk for each seat."""
        # The paper's powers, 1.5 for regrets above zero and 0 below; and 3 for the average.
        discounts = np.array([iteration**1.5 / (iteration**1.5 + 1), 0.5, float(iteration) ** 3])
        for seat in (PONE, DEALER):
            self._walk(
                self._plan(LEARN, seat, regrets)._replace(average=average, discounts=discounts)
            )

    def choices(self, strategy: Array, at: int) -> Choices:
        """What the seat in turn faces at a node, when both seats go on to keep to a strategy."""
        node, stack = self.tree.nodes[at], self._stack
        seat, depth = int(node["turn"]), 2 * KEPT - int(node["held"].sum())
        hands, width = hands_at(node, seat), hands_after(node, seat)
        share, probability = np.zeros(hands), np.zeros((hands, RANKS))
        value = np.full((hands, RANKS), np.nan)
        if self._enter(self._plan(FOLLOW, seat, strategy), at):
            times = self._met(at, seat, stack.reach[depth, 1 - seat])[:hands]
            share = times * stack.reach[depth, seat, :hands] / self._deals
            for rank in range(*open_ranks(node)):
                holders = WITH_RANK[node["held"][seat] - 1, rank, :width]
                probability[holders, rank] = stack.probability[depth, rank, :width]
                met = np.where(times[holders] > 0, times[holders], np.nan)
                value[holders, rank] = stack.outcome[depth, rank, :width] / met
        return Choices(share, probability, value if seat == DEALER else -value)
