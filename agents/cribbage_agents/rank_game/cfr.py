"""Discounted counterfactual regret minimisation (Brown and Sandholm, 2019), and when to stop it."""

import math
import threading
from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.tabular import rounded
from cribbage_agents.util.progress import Progress, quiet
from cribbage_env.kernel.state import Array


class StoppingRule(NamedTuple):
    """Limits on work and not on time, so that every machine gives the same answer."""

    most: int
    """Iterations in all, with those of earlier runs."""
    fewest: int = 0
    """The target does not count before so many."""
    target: float | None = None
    """Stop once the exploitability is this low."""
    check_every: int = 5
    """Iterations between measurements, each of which costs about as much as one of them."""

    def is_due(self, iterations: int) -> bool:
        """Whether to measure the exploitability now."""
        if self.target is None or iterations < self.fewest:
            return False
        return iterations % self.check_every == 0

    def share_done(self, iterations: int, exploitability: float) -> float:
        share = iterations / self.most
        if self.target is None:
            return share
        if exploitability <= self.target:
            return 1.0
        # The exploitability falls about as the square of the iterations.
        return max(share, math.sqrt(self.target / exploitability))


class Solver:
    """A solve in progress. To resume one, pass what an earlier solver of the same game held."""

    def __init__(
        self,
        game: RankGame,
        regrets: Array | None = None,
        average: Array | None = None,
        iterations: int = 0,
    ) -> None:
        self.game = game
        self.regrets = np.zeros(game.tree.entries, np.float32) if regrets is None else regrets
        self.average = np.zeros(game.tree.entries, np.float32) if average is None else average
        self.iterations = iterations
        self._strategy: Array | None = None
        self._exploitability: float | None = None

    def iterate(self) -> None:
        self._strategy = None
        self._exploitability = None
        self.iterations += 1
        self.game.learn(self.regrets, self.average, self.iterations)

    def strategy(self) -> Array:
        """The average strategy so far, as it would be stored."""
        if self._strategy is None:
            self._strategy = rounded(self.game.tree, self.average, self.game.threads)
        return self._strategy

    def exploitability(self) -> float:
        """That of `strategy`, in the payoff's unit."""
        if self._exploitability is None:
            self._exploitability = self.game.exploitability(self.strategy())
        return self._exploitability

    def run(
        self, rule: StoppingRule, progress: Progress = quiet, stop: threading.Event | None = None
    ) -> None:
        """Iterate until the rule says to stop, or `stop` is set."""
        measured = math.inf
        while self.iterations < rule.most:
            if stop is not None and stop.is_set():
                return
            self.iterate()
            if rule.is_due(self.iterations):
                measured = self.exploitability()
            remark = f"iteration {self.iterations}"
            if measured < math.inf:
                remark += f", exploitability {measured:.4f}"
            progress(rule.share_done(self.iterations, measured), remark)
            if rule.target is not None and measured <= rule.target:
                return
