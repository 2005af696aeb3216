"""How a run is watched: by matches, and in the rank game by its exact exploitability."""

import contextlib
import threading
from collections.abc import Mapping

from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.runner import play_all
from cribbage_agents.arena.summary import Results, summarise
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.solve.exploit import exploit
from cribbage_agents.learn.config import Config
from cribbage_agents.learn.metrics import MATCH_FIGURES
from cribbage_agents.util.processes import ProcessGroup, cores

# Added to the run's seed, so that no run is watched on the small seeds that people report.
_WATCHING_SEED = 10**12


class _Stopped(Exception):
    pass


def match_metrics(against: Mapping[str, Results]) -> dict[str, float]:
    """The agent's figures against each opponent, with the ends of their 95% intervals."""
    metrics = {}
    for opponent, results in against.items():
        agent = results["bots"][0]
        for figure in MATCH_FIGURES:
            low, high = agent[f"{figure}_ci95"]
            metrics[f"{figure}/{opponent}"] = agent[figure]
            metrics[f"{figure}_low/{opponent}"] = low
            metrics[f"{figure}_high/{opponent}"] = high
        metrics[f"games/{opponent}"] = agent["games"]
    return metrics


class Watcher:
    def __init__(
        self,
        config: Config,
        opponents: Mapping[str, Policy],
        ranks: ProcessGroup,
        stop: threading.Event,
    ) -> None:
        self._config = config
        self._ranks = ranks
        self._stop = stop
        self._threads = config.threads or cores()
        self._opponents = opponents

    def matches(self, name: str, agent: Policy, games: int) -> dict[str, Results]:
        """The agent's results against each opponent."""
        config = self._config
        others = config.rules.sides - 1
        seed = config.seed + _WATCHING_SEED
        results = {}
        for other, opponent in self._opponents.items():
            plan = Plan(
                bots=(name, *[other] * others),
                games=games,
                seed=seed,
                rules=config.rules,
                task=config.task,
                ranks=config.ranks or None,
                luck=False,
            )
            policies = [agent, *[opponent] * others]
            tallies = play_all(plan, policies, self._threads, self._ranks, self._stop)
            results[other] = summarise(plan, tallies)
        return results

    def exploitability(self, agent: Policy) -> float | None:
        """In points a deal, unless a stop is asked for first."""
        return self._ranks.lead(lambda: self._exploit(agent))

    def _exploit(self, agent: Policy) -> float | None:
        def check_stop(done: float, remark: str) -> None:
            if self._stop.is_set():
                raise _Stopped

        config = self._config
        with contextlib.suppress(_Stopped):
            return exploit(
                agent,
                rules=config.rules,
                task="ranks",
                ranks=config.ranks or None,
                fill_ins=1,  # In this task, no encoding reads what is filled in.
                threads=self._threads,
                progress=check_stop,
            ).exploitability
        return None
