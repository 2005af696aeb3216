"""The options of `BatchEnv.reset` that give each slot a start of its own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cribbage_env.errors import CribbageError, quoted
from cribbage_env.game import Game, position_of
from cribbage_env.kernel.state import GAME, OVER, TASKS, Array, Games
from cribbage_env.position import score_rows
from cribbage_env.slots import Slots


def from_options(slots: Slots, options: Mapping[str, Any]) -> tuple[Games, Games | None]:
    """A blank record for all slots or for each, and any games to go on with instead."""
    if isinstance(options, Mapping) and "games" in options:
        if len(options) > 1:
            raise CribbageError("the option 'games' sets everything, so it takes no other")
        return slots.blank, _resumed(slots, options["games"])
    scores = options.get("scores") if isinstance(options, Mapping) else None
    if np.array(scores, object).ndim < 2:
        return slots.blank_with(options), None
    scores = _by_slot(slots, scores)
    for extreme in (scores.min(axis=0), scores.max(axis=0)):  # If these pass, so do the rest.
        blank = slots.blank_with({**options, "scores": extreme})
    games = blank.repeat(slots.size)
    for field in ("scores", "first_scores", "rewarded"):
        games[field][:, : slots.rules.sides] = scores
    return games, None


def _by_slot(slots: Slots, scores: Any) -> Array:
    shape = (slots.size, slots.rules.sides)
    rows = score_rows("scores for each slot", scores)
    if rows.shape != shape:
        raise CribbageError(f"scores for each slot must have the shape {shape}, not {rows.shape}")
    return rows


def _resumed(slots: Slots, given: Any) -> Games:
    if not isinstance(given, Sequence) or len(given) != slots.size:
        raise CribbageError(f"games must list {slots.size}, one for each slot, not {quoted(given)}")
    games, blank = np.empty(slots.size, GAME), slots.blank[0]
    for i, game in enumerate(given):
        if not isinstance(game, Game):
            raise CribbageError(f"game {i} must be a Game, not {quoted(game)}")
        if game.rules != slots.rules:
            raise CribbageError(f"game {i} has other rules than the batch")
        games[i] = position_of(game)[0]
    faults = {
        f"is not of the batch's task, {TASKS[blank['task']]!r}": games["task"] != blank["task"],
        "has other ranks than the batch": games["left_out"] != blank["left_out"],
        "is over": games["phase"] == OVER,
    }
    for fault, found in faults.items():
        if found.any():
            raise CribbageError(f"game {found.argmax()} {fault}")
    games["rewarded"] = games["scores"]
    return games
