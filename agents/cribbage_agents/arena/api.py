"""The arena, from Python."""

import threading
from collections.abc import Sequence
from typing import Any

from cribbage_agents.arena.plan import Plan, Sprt, fresh_seed, usual_games
from cribbage_agents.arena.runner import play_all, seated
from cribbage_agents.arena.summary import summarise
from cribbage_agents.bots.specs import Spec, bot_name
from cribbage_agents.util.processes import thread_count
from cribbage_env.notation import Cards
from cribbage_env.rules import Rules, as_rules


def evaluate(
    *bots: Spec,
    games: int | None = None,
    seed: int | None = None,
    rules: Rules | str | None = None,
    task: str = "game",
    ranks: Cards | None = None,
    scores: Sequence[int] | None = None,
    dealer: int | None = None,
    discarder: Spec | None = None,
    sprt: Sprt | None = None,
    luck: bool | None = None,
    forfeit: bool = False,
    time_limit: float = Plan.time_limit,
    threads: int | None = None,
    names: Sequence[str] | None = None,
    partners: Spec | Sequence[Spec] | None = None,
    gauntlet: bool = False,
    same_deals: bool = False,
    minutes: float | None = None,
    aivat: bool = False,
) -> dict[str, Any]:
    """Play a match or a league, and return what `cribbage-rl evaluate --json` prints."""
    opposite: Any = () if partners is None else partners
    if not isinstance(opposite, list | tuple):
        opposite = [opposite]
    plan = Plan(
        bots=tuple(map(bot_name, bots)),
        games=usual_games(sprt, minutes, aivat) if games is None else games,
        seed=fresh_seed() if seed is None else seed,
        rules=as_rules(rules),
        task=task,
        ranks=ranks,
        scores=scores,
        dealer=dealer,
        discarder=None if discarder is None else bot_name(discarder),
        sprt=sprt,
        luck=luck,
        forfeit=forfeit,
        time_limit=time_limit,
        names=names,
        partners=tuple(map(bot_name, opposite)),
        gauntlet=gauntlet,
        same_deals=same_deals,
        minutes=minutes,
        aivat=aivat,
    )
    threads = thread_count(threads)
    stop = threading.Event()
    with seated(plan, stop, [*bots, *opposite], discarder) as policies:
        return summarise(plan, play_all(plan, policies, threads, stop=stop))
