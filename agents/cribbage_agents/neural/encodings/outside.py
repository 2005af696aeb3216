"""A user's encoding, which is shown the environment's observations and never the record."""

from typing import Any

import numpy as np

from cribbage_agents.engine.moves import actions_of, all_moves, most_moves
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.neural.encodings import observation
from cribbage_agents.neural.features import Features
from cribbage_agents.util import imports, plugins
from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import Array, Games
from cribbage_env.rules import Rules
from cribbage_env.spaces import observation_layout


class OutsideEncoding:
    """Gives a user's object the two functions that each of our encodings has."""

    def __init__(self, name: str, encoding: Any) -> None:
        self._name, self._encoding = name, encoding
        self._shapes: dict[tuple[int, int], tuple[int, int, int]] = {}

    def shape(self, players: int, phase: int) -> tuple[int, int, int]:
        if (players, phase) not in self._shapes:
            games = play_deals(
                position.blank(Rules(players)), Baseline("random"), 2, 0, until=phase
            )
            context, moves, *_ = self._ask(games, np.arange(len(games)), phase, True)
            self._shapes[players, phase] = moves.shape[1], context.shape[1], moves.shape[2]
        return self._shapes[players, phase]

    def encode(self, games: Games, rows: Array, phase: int, use_scores: bool) -> Features:
        features = self._ask(games, rows, phase, use_scores)
        widths = features.context.shape[1], features.moves.shape[2]
        # Compiled code would read out of bounds.
        if widths != (first := self.shape(int(games[0]["players"]), phase)[1:]):
            raise CribbageError(f"encoding {self._name!r} gave widths {first} and then {widths}")
        return features

    def _ask(self, games: Games, rows: Array, phase: int, use_scores: bool) -> Features:
        players, seen = int(games[0]["players"]), observation.observe(games, rows)
        for name in () if use_scores else observation.SCORES:
            seen[:, observation_layout(Rules(players))[name]] = 0
        cards = all_moves(games, rows, most_moves(players, phase))
        with plugins.blamed("encoding", self._name), imports.of(self._encoding).in_use():
            answer = self._encoding.encode(seen, actions_of(games, rows, cards))
            context, moves = (np.array(part, np.float32, order="C") for part in answer)
        if (context.shape[:-1], moves.shape[:-1]) != (rows.shape, cards.shape):
            raise CribbageError(
                f"encoding {self._name!r} gave arrays of shapes {context.shape} and {moves.shape}, "
                f"not ({len(rows)}, width) and ({len(rows)}, {cards.shape[1]}, width)"
            )
        return Features(context, moves, np.zeros(cards.shape, np.float32), cards)
