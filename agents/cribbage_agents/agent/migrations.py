"""Bringing older weights up to date, and the lookahead's tables in older checkpoints."""

import contextlib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cribbage_agents.agent import snapshots
from cribbage_agents.rank_game import book
from cribbage_env import files
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.show import rank_sets
from cribbage_env.kernel.state import Array

_MAX_CONFIG_BYTES = 2**20


def _format_1_numbers(cards: int) -> Array:
    """By today's number of a hand: that of format 1, which sorted by the highest rank first."""
    return np.argsort(np.lexsort(rank_sets(cards).T))


def _renumbered_book(old: Array) -> Array:
    parts = []
    start = 0
    for cards_played, cards_left in enumerate(book.CARDS_LEFT, start=1):
        numbers = _format_1_numbers(cards_left)
        end = start + RANKS**cards_played * len(numbers)
        by_line = old[start:end].reshape(-1, len(numbers))
        parts.append(by_line.take(numbers, axis=1).ravel())
        start = end
    return np.concatenate(parts)


def upgrade_tables(header: Mapping[str, Any], tensors: dict[str, Array]) -> None:
    """Number their hands as the kernel does. A table of the wrong shape is left to be refused."""
    if header["format"] > 1:
        return
    kept_numbers = _format_1_numbers(KEPT)
    for name, table in tensors.items():
        if name.endswith("lookahead.kept") and table.shape == (2, len(kept_numbers)):
            tensors[name] = table.take(kept_numbers, axis=1)
        if name.endswith("lookahead.book") and table.shape == (book.ENTRIES,):
            tensors[name] = _renumbered_book(table)


def _deck_of_run(file: Path) -> str | None:
    """The ranks in a run's config. None, for the whole deck, is also the answer without a run."""
    folder = file.parent.parent if file.parent.name == snapshots.FOLDER else file.parent
    with contextlib.suppress(CribbageError, tomllib.TOMLDecodeError, RecursionError):
        config = tomllib.loads(files.read_text(folder / "config.toml", _MAX_CONFIG_BYTES))
        if config.get("task") == "ranks":
            return config.get("ranks") or None
    return None


def upgrade_weights(file: Path, header: dict[str, Any], tensors: dict[str, Array]) -> None:
    upgrade_tables(header, tensors)
    if "ranks" not in header:  # Only the run's config had the deck.
        header["ranks"] = _deck_of_run(file) if header.get("task") == "ranks" else None
