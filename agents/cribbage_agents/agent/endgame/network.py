"""The network that the solver has taught, and the deals in which it plays."""

from collections.abc import Mapping

import numpy as np

from cribbage_agents.agent.endgame import encoding
from cribbage_agents.agent.endgame.kept import SHAPE, needs_when_dealt
from cribbage_agents.baselines.odds import need
from cribbage_agents.neural.compiled_mlp import REPLY_HEAD, CompiledMlp
from cribbage_agents.search.lookahead import LookaheadTables
from cribbage_agents.util import tensor_files
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import rank_of
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.pegging import peg_points
from cribbage_env.kernel.state import Array, Games

# At the agent's own temperature, points would give too little of the solver's mixing.
_SOFTENING = 0.5
# Where the game is safe either way, the solver has not taught the network to end it.
_FOR_PEGGING_OUT = 20.0


@compiled
def _write_covered(games: Games, rows: Array, region: Array, covered: Array) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        needs = needs_when_dealt(g)
        if max(needs.ours, needs.theirs) >= len(region):
            covered[i] = False
        elif g["turn"] == g["dealer"]:
            covered[i] = region[needs.ours, needs.theirs]
        else:
            covered[i] = region[needs.theirs, needs.ours]


@compiled
def _prefer_pegging_out(games: Games, rows: Array, cards: Array, values: Array) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        for k in range(cards.shape[1]):
            if not cards[i, k]:
                break
            rank = rank_of(lowest(cards[i, k]))
            if peg_points(g["pile"], g["count"], rank, g["ordered_runs"]) >= need(g, 0):
                values[i, k] += _FOR_PEGGING_OUT


class EndgameNetwork:
    """It is made from these tensors.

    `region` is [dealer's need, pone's need]: whether it plays a deal that begins there. `kept` has
    the tables of kept.py, and those under `network` are a `reply_mlp`'s.
    """

    def __init__(self, tables: LookaheadTables, tensors: Mapping[str, Array]) -> None:
        region, kept = tensors["region"], tensors["kept"]
        # Compiled code checks no bounds.
        if region.shape != tables.value.shape or kept.shape != SHAPE or kept.min() <= 0:
            raise ValueError("the endgame network's tables are not usable")
        self._tables = tables
        self._region = region.astype(np.bool_)
        self._kept = kept.astype(np.float32)
        layers = tensor_files.under("network", tensors)
        self._network = CompiledMlp(layers, *encoding.WIDTHS, REPLY_HEAD)

    def covers(self, games: Games, rows: Array) -> Array:
        """By row: whether this is one of its deals."""
        covered = np.empty(len(rows), np.bool_)
        _write_covered(games, rows, self._region, covered)
        return covered

    def move_values(self, games: Games, rows: Array) -> tuple[Array, Array]:
        """As `Agent.move_values`."""
        features, _ = encoding.encode(self._tables, self._kept, games, rows)
        values = _SOFTENING * self._network(features)
        _prefer_pegging_out(games, rows, features.cards, values)
        return features.cards, np.where(features.cards != 0, values, -np.inf)
