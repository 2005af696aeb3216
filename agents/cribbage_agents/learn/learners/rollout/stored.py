"""Self-play's own state as plain arrays, checked on the way back: compiled code checks no bounds.

Games are stored by what defines them between deals, so the kernel's record is free to change.
"""

from collections.abc import Mapping

import numpy as np

from cribbage_agents.engine.board_values import DEAL
from cribbage_agents.learn.bounds import check_below
from cribbage_env.kernel.deal import deal
from cribbage_env.kernel.state import Array, Games

_DEFINING = ("key", "noise", "deal", "dealer", "scores")


def between_deals(games: Games) -> dict[str, Array]:
    return {field: games[field] for field in _DEFINING}


def resume_games(blank: Games, count: int, stored: Mapping[str, Array]) -> Games:
    games = blank.repeat(count)
    for field in _DEFINING:
        games[field] = stored[field]
    check_below(games["dealer"], blank[0]["players"])
    check_below(games["scores"], blank[0]["target"])
    for g in games:
        deal(g)
    return games


def checked_deals(stored: Mapping[str, Array]) -> Array:
    deals = np.zeros(len(stored["scorings"]), DEAL)
    for field in DEAL.names or ():
        deals[field] = stored[field]
    check_below(deals["scorings"], deals["side"].shape[1] + 1)
    return deals
