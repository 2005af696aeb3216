"""Subgame solving: an equilibrium for the rest of a two-player play, from both seats' ranges.

The ranges are a model's. Nothing stops them from being wrong, so this is "unsafe" solving.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.board_values import SKUNK, SKUNKED
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.game import RankGame, Response, whole_hands
from cribbage_agents.rank_game.hand_odds import preference
from cribbage_agents.rank_game.hands import DEALER, hand_number
from cribbage_agents.rank_game.payoff import (
    DEALER_POINTS,
    PONE_POINTS,
    Payoff,
    board_payoff,
    final_values,
    pegging_payoff,
)
from cribbage_agents.rank_game.ranges import ranges
from cribbage_agents.rank_game.tabulate import tabulate
from cribbage_agents.rank_game.tree import Tree, draw_hand, tree_within, ways_to_draw
from cribbage_agents.search import rollouts
from cribbage_agents.search.beliefs import discard_odds, show_of, start_of
from cribbage_agents.search.boards import board_for
from cribbage_agents.search.determinization import EPSILON, Position
from cribbage_agents.util.processes import in_threads
from cribbage_agents.util.progress import Progress, quiet
from cribbage_env.kernel.cards import KEPT, RANKS, SUITS
from cribbage_env.kernel.outcome import MATCH, WIN
from cribbage_env.kernel.state import PLAY, TASKS, Array
from cribbage_env.rules import Rules

# Small enough to settle ties in win chance and little else.
_MATCH_WEIGHT, _POINT_WEIGHT = 1e-4, 1e-7
_CHECK_EVERY = 10
_OF_A_PLAY = (rollouts.WIN_CHANCE, *range(rollouts.POINTS, rollouts.MEASURES))


class Effort(NamedTuple):
    """Limits on work and not on time, so that every machine gives the same answer."""

    most_nodes: float
    iterations: int
    visits: int = 0  # A small tree gets more iterations, up to so many nodes times iterations,
    target: float = 0.0  # or until its exploitability is this low.


QUICK = Effort(most_nodes=3_000, iterations=15)


def subgame_tree(position: Position, rules: Rules, most_nodes: float) -> Tree | None:
    """The tree for the rest of the play, if there is one and it is small enough."""
    if rules.players != 2 or position.game[0]["phase"] != PLAY:
        return None
    return tree_within(start_of(position, rules), most_nodes)


class Subgame:
    """Call `solve` or `follow_model`, and then read the results for the seat in turn."""

    def __init__(
        self, position: Position, tree: Tree, model: Policy, deals: int, key: int, threads: int = 1
    ) -> None:
        g, self._tree, self._model = position.game[0], tree, model
        self._task, self._role = TASKS[g["task"]], int(g["turn"] == g["dealer"])
        self._hand, self._threads = hand_number(int(g["hand"][g["turn"]])), threads
        odds = discard_odds(position, tree.start, model, deals, key)
        self._kept = ranges(model, tree, odds.kept, EPSILON, self._task)
        self._show = show_of(position, tree.start, odds) if tree.start.scores else None
        self._game = RankGame(tree, self._kept, threads, self._objective())
        self._strategy = np.zeros(tree.entries, np.float32)
        self.iterations = 0

    def _finals(self, reward: int) -> Array:
        return final_values(self._tree.start, reward, board_for(self._tree.start.rules, reward))

    def _on_the_board(self, finals: Array) -> Payoff:
        assert self._show is not None
        return board_payoff(self._tree.start, finals, self._show)

    def _objective(self) -> Payoff:
        if self._show is None:
            return pegging_payoff(self._tree.start)
        wins, most = self._finals(WIN), max(self._tree.start.rules.match_points)
        lead = (DEALER_POINTS - PONE_POINTS)[: wins.shape[0], : wins.shape[1]]
        ties = _MATCH_WEIGHT * self._finals(MATCH) / most + _POINT_WEIGHT * lead
        return self._on_the_board(wins + ties)

    def solve(self, effort: Effort, progress: Progress = quiet) -> None:
        regrets = np.zeros(self._tree.entries, np.float32)
        most = max(effort.iterations, min(effort.visits // len(self._tree.nodes), 1000))
        while self.iterations < most:
            self.iterations += 1
            self._game.learn(regrets, self._strategy, self.iterations)
            progress(self.iterations / most, f"iteration {self.iterations}")
            due = self.iterations % _CHECK_EVERY == 0 and self.iterations + _CHECK_EVERY <= most
            if (
                due
                and effort.target
                and self._game.respond(self._strategy).exploitability <= effort.target
            ):
                break

    def follow_model(self, seed: int, progress: Progress = quiet) -> None:
        """Take the other seat to play as the model does, in place of solving."""
        found = tabulate(self._model, self._tree, 1, seed, self._threads, progress, self._task)
        self._strategy = found.weights.astype(np.float32)

    @functools.cached_property
    def _response(self) -> Response:
        return self._game.respond(self._strategy)

    @property
    def exploitability(self) -> float:
        return max(self._response.exploitability, 0.0)

    def mix(self) -> Array:
        """By rank: how often the strategy plays it."""
        quickest = self._game.with_payoff(pegging_payoff(self._tree.start))  # Any payoff will do.
        return quickest.choices(self._strategy, self._tree.root).probability[self._hand]

    def _best_from_here(self) -> Array:
        """The other seat's strategy, and this seat's best response to it."""
        nodes = self._tree.nodes
        own = np.repeat(
            nodes["turn"] == self._role, np.diff(nodes["entry"], append=self._tree.entries)
        )
        return np.where(own, self._response.strategy, self._strategy).astype(np.float32)

    def _by_rank(self, strategy: Array, payoff: Payoff) -> Array:
        choices = self._game.with_payoff(payoff).choices(strategy, self._tree.root)
        return choices.value[self._hand]

    def _pegged(self, strategy: Array, role: int) -> Array:
        payoff = pegging_payoff(self._tree.start, (PONE_POINTS, DEALER_POINTS)[role])
        return self._by_rank(strategy, payoff) - self._tree.nodes[self._tree.root]["pegged"][role]

    def _board_value(self, strategy: Array, reward: int) -> Array:
        finals = self._finals(reward)
        return (
            self._by_rank(strategy, self._on_the_board(finals)) if finals.any() else np.zeros(RANKS)
        )

    def _measure(self, strategy: Array, measure: int) -> Array:
        dealing = self._role == DEALER
        match measure:
            case rollouts.WIN_CHANCE:
                wins = self._board_value(strategy, WIN)
                return wins if dealing else 1 - wins
            case rollouts.MATCH_POINTS:
                return self._board_value(strategy, MATCH) * (1 if dealing else -1)
            case rollouts.SKUNK_CHANCE:
                return self._board_value(strategy, SKUNK if dealing else SKUNKED)
            case rollouts.SKUNKED_CHANCE:
                return self._board_value(strategy, SKUNKED if dealing else SKUNK)
            case rollouts.PEGGED:
                return self._pegged(strategy, self._role)
            case rollouts.CONCEDED:
                return self._pegged(strategy, 1 - self._role)
        pone, dealer = self._tree.nodes[self._tree.root]["pegged"].tolist()
        net = self._by_rank(strategy, pegging_payoff(self._tree.start)) - (dealer - pone)
        return net if dealing else -net

    def outcomes(self, moves: Array, measures: Sequence[int] = _OF_A_PLAY) -> Array:
        """[move, measure], as rollouts have them. Each measure that is asked for takes a walk."""
        outcomes, strategy = np.zeros((len(moves), rollouts.MEASURES)), self._best_from_here()
        walks = in_threads(functools.partial(self._measure, strategy), measures, self._threads)
        for measure, by_rank in zip(measures, walks, strict=True):
            outcomes[:, measure] = by_rank[ranks_of(moves)]
        outcomes[:, rollouts.PEGGING] = outcomes[:, rollouts.POINTS]
        return outcomes

    def other_range(self) -> Array:
        """By hand: the chance that the other seat still holds it."""
        start, root, other = self._tree.start, self._tree.nodes[self._tree.root], 1 - self._role
        deck = draw_hand(int(root["deck"]), int(root["held"][self._role]), self._hand)[1]
        chances, hands = (
            ways_to_draw(deck, int(root["held"][other])),
            whole_hands(self._tree, other),
        )
        chances[: len(hands)] *= preference(start.ranks, KEPT, self._kept[other])[hands]
        chances[len(hands) :] = 0  # Its gos rule these out.
        return chances / chances.sum()


def ranks_of(moves: Array) -> Array:
    return np.array([(int(card).bit_length() - 1) // SUITS for card in moves])
