"""The rank game with a deal: whole walks of its tree, on several threads."""

import threading
from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.endings import tabulate_endings
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER, PONE, WITH_RANK, rank_counts
from cribbage_agents.rank_game.tree import (
    WEIGHT,
    Tree,
    draw_hand,
    hands_after,
    hands_at,
    open_ranks,
)
from cribbage_agents.rank_game.walk import (
    FOLLOW,
    LEAK,
    LEARN,
    RESPOND,
    SHARED_DEPTH,
    Stack,
    Walk,
    counterfactual_reach,
    new_stack,
    walk_from,
)
from cribbage_agents.util.processes import in_threads
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import Array

_FACTORIALS = np.array([1, 1, 2, 6, 24])


class Response(NamedTuple):
    values: tuple[float, float]  # As pone and as dealer, both as the dealer's less the pone's.
    strategy: Array
    leaks: Array  # By node, in points a deal.

    @property
    def exploitability(self) -> float:
        return (self.values[DEALER] - self.values[PONE]) / 2


@compiled
def _counterfactual_reaches(nodes: Array, at: int, other_reach: Array, times: Array) -> None:
    for hand in range(len(times)):
        times[hand] = counterfactual_reach(nodes[at], hand, other_reach)


def uniform_hands(nodes: Array) -> Array:
    """The chance of each hand of ranks, in four cards from the deck."""
    ordered = [draw_hand(int(nodes[0]["deck"]), KEPT, hand)[0] for hand in range(ALL_HANDS)]
    ways = np.array(ordered) / _FACTORIALS[rank_counts()].prod(axis=1)
    return ways / ways.sum()


class RankGame:
    """`kept[seat, hand]` is how often a seat has each hand, before they compete for cards."""

    def __init__(self, tree: Tree, kept: Array, threads: int) -> None:
        self.tree, self._threads = tree, threads
        self._endings = tabulate_endings(tree)
        uniform = uniform_hands(tree.nodes)
        preference = np.divide(kept, uniform, out=np.zeros(kept.shape), where=uniform > 0)
        self._prior = preference / _FACTORIALS[rank_counts()].prod(axis=1)
        times = np.empty(ALL_HANDS)
        _counterfactual_reaches(tree.nodes, 0, self._prior[DEALER], times)
        self._deals = float(times @ self._prior[PONE])

    def _plan(self, mode: int, seat: int, weights: Array) -> Walk:
        first, last = self.tree.levels[SHARED_DEPTH : SHARED_DEPTH + 2]
        return Walk(
            mode,
            seat,
            self.tree.nodes,
            self._endings,
            self._prior,
            weights,
            average=np.zeros(0, np.float32),
            discounts=np.zeros(3),
            response=np.zeros(0, WEIGHT),
            leaks=np.zeros(0, LEAK),
            shared=np.zeros((last - first, ALL_HANDS)),
        )

    def _enter(self, walk: Walk, stack: Stack, at: int) -> bool:
        path = [at]
        while path[0]:
            path.insert(0, int(self.tree.nodes[path[0]]["parent"]))
        return walk_from(walk, stack, np.array(path), len(self.tree.nodes))

    def _walk(self, walk: Walk) -> float:
        """The value of the walking seat's play, as the dealer's points less the pone's."""
        first, own = int(self.tree.levels[SHARED_DEPTH]), threading.local()

        def subtree(number: int) -> None:
            own.stack = getattr(own, "stack", None) or new_stack()
            if self._enter(walk, own.stack, first + number):
                walk.shared[number] = own.stack.value[SHARED_DEPTH]

        list(in_threads(subtree, range(len(walk.shared)), self._threads))
        walk_from(walk, stack := new_stack(), np.zeros(1, np.int64), first)
        value = float(stack.value[0] @ self._prior[walk.seat]) / self._deals
        return value if walk.seat == DEALER else -value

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

    def learn(self, regrets: Array, average: Array, discounts: Array) -> None:
        """One iteration of CFR: a walk for each seat in turn."""
        for seat in (PONE, DEALER):
            plan = self._plan(LEARN, seat, regrets)
            self._walk(plan._replace(average=average, discounts=discounts))

    def choices(self, strategy: Array, at: int) -> tuple[Array, Array, Array]:
        """For the hands of the seat in turn at a node, when both seats go on to keep to a strategy.

        Returns the share of deals that bring each hand here; and by rank and hand left, the chance
        that the rank is played and the net points from the whole play that it leads to.
        """
        node, stack = self.tree.nodes[at], new_stack()
        seat, depth = int(node["turn"]), 2 * KEPT - int(node["held"].sum())
        times, width = np.zeros(hands_at(node, seat)), hands_after(node, seat)
        points = np.full((RANKS, width), np.nan)
        if self._enter(self._plan(FOLLOW, seat, strategy), stack, at):
            _counterfactual_reaches(self.tree.nodes, at, stack.reach[depth, 1 - seat], times)
            for rank in range(*open_ranks(node)):
                met = times[WITH_RANK[node["held"][seat] - 1, rank, :width]]
                np.divide(stack.outcome[depth, rank, :width], met, out=points[rank], where=met > 0)
        share = times * stack.reach[depth, seat, : len(times)] / self._deals
        return share, stack.probability[depth, :, :width], points
