"""A lower bound on how far a bot can be exploited over whole games, by local best response."""

import dataclasses
import threading

from cribbage_agents.agent.models import model_of
from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.runner import play_all, seated
from cribbage_agents.arena.summary import summarise
from cribbage_agents.bots.specs import Spec, bot_name
from cribbage_agents.lab.deals import two_player_rules
from cribbage_agents.search.search_policy import SearchPolicy
from cribbage_agents.util.processes import thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.rules import Rules

USUAL_GAMES = 200


@dataclasses.dataclass(frozen=True)
class WholeGameExploit:
    """Figures are in win chance above a half. The bound is the sum of the others."""

    bot: str
    games: int
    seed: int
    lower_bound: float
    lower_bound_ci95: tuple[float, float]
    discards: float
    discards_ci95: tuple[float, float]
    plays: float
    plays_ci95: tuple[float, float]
    correction: float | None
    """For the error of a board table that is not a champion's."""
    correction_ci95: tuple[float, float] | None


def exploit_whole_game(
    bot: Spec,
    *,
    games: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    rules: Rules | str | None = None,
    threads: int | None = None,
    progress: Progress = quiet,
) -> WholeGameExploit:
    """Play `search:BOT` against one of our agents, and rate it by AIVAT."""
    name = bot_name(bot)
    plan = Plan(
        bots=(f"search:{name}", name),
        games=USUAL_GAMES if games is None and minutes is None else games,
        minutes=minutes,
        seed=seed,
        rules=two_player_rules(rules),
        luck=False,
        aivat=True,
    )
    threads = thread_count(threads)
    progress = checked(progress)
    stop = threading.Event()
    with seated(plan, stop, [bot]) as (policy,):
        search = SearchPolicy(model_of(policy, plan.rules))
        tallies = play_all(plan, [search, policy], threads, stop=stop, progress=progress)
    found = summarise(plan, tallies)["bots"][0]
    low, high = found["aivat_win_rate_ci95"]
    corrected = found["aivat_correction_ci95"]
    return WholeGameExploit(
        bot=name,
        games=found["games"],
        seed=plan.seed,
        lower_bound=found["aivat_win_rate"] - 0.5,
        lower_bound_ci95=(low - 0.5, high - 0.5),
        discards=found["aivat_discards"],
        discards_ci95=tuple(found["aivat_discards_ci95"]),
        plays=found["aivat_plays"],
        plays_ci95=tuple(found["aivat_plays_ci95"]),
        correction=found["aivat_correction"],
        correction_ci95=None if corrected is None else tuple(corrected),
    )
