"""Working out how an agent keeps its hands in each part of the endgame."""

import functools
import math

import numpy as np

from cribbage_agents.agent.endgame.kept import KEEPERS_NEEDS, RIVALS_NEEDS, SHAPE
from cribbage_agents.rank_game.hand_odds import NO_PAIR, preference
from cribbage_agents.rank_game.hands import PONE
from cribbage_agents.search.ranges.discards import discard_odds
from cribbage_agents.search.request import Model
from cribbage_agents.util.processes import in_threads
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.state import Array
from cribbage_env.position import WHOLE_DECK

_ANY_HAND = 0.02  # Other bots keep hands that this agent never would.


def kept_table(model: Model, index: tuple[int, ...]) -> Array:
    """By hand: how much likelier it is to be kept than drawn. `index` says which of the tables."""
    keeper, rival, role = index
    keepers_score = max(model.rules.target - int(KEEPERS_NEEDS[keeper]), 0)
    rivals_score = max(model.rules.target - int(RIVALS_NEEDS[rival]), 0)
    scores = (keepers_score, rivals_score) if role == PONE else (rivals_score, keepers_score)
    odds = discard_odds(model, scores, role, None)
    flushes = odds.flush * NO_PAIR / math.comb(RANKS, KEPT)
    return preference(WHOLE_DECK, KEPT, (1 - odds.flush) * odds.kept + flushes) + _ANY_HAND


def fit_kept(model: Model, threads: int) -> Array:
    tables = in_threads(functools.partial(kept_table, model), np.ndindex(SHAPE[:-1]), threads)
    return np.reshape(list(tables), SHAPE).astype(np.float16)
