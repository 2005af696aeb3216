"""Numbering distinct rows, so that a position that comes up again costs the networks nothing.

In a small game, such as the rank game on a few ranks, nearly every position in a step is a repeat.
"""

import functools

import numpy as np

from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import Array

_EMPTY = -1


@functools.cache
def _multipliers(words: int) -> Array:
    return np.random.default_rng(0).integers(2**64, size=words, dtype=np.uint64)


@compiled
def _number(
    words: Array, multipliers: Array, hashes: Array, slots: Array, count: int, numbers: Array
) -> int:
    """A hash table with linear probing. Rows with the same 64-bit hash are taken to be equal."""
    for i in range(len(words)):
        hashed = np.uint64(0)
        for k in range(len(multipliers)):
            hashed += multipliers[k] * words[i, k]
        slot = int(hashed >> np.uint64(32)) % len(slots)
        while slots[slot] != _EMPTY and hashes[slots[slot]] != hashed:
            slot = (slot + 1) % len(slots)
        if slots[slot] == _EMPTY:
            slots[slot] = count
            hashes[count] = hashed
            count += 1
        numbers[i] = slots[slot]
    return count


class Distinct:
    """Numbers up to `most` distinct rows from 0, in the order that they first come."""

    def __init__(self, most: int) -> None:
        self._hashes = np.empty(most, np.uint64)
        self._slots = np.full(2 * most, _EMPTY, np.int32)
        self.count = 0

    def add(self, rows: Array) -> tuple[Array, Array]:
        """Each row's number, and the places of the rows that have brought a new one."""
        spare = -rows[0].nbytes % 4  # Rows are hashed four bytes at a time.
        if spare:
            rows = np.pad(rows, ((0, 0), (0, spare)))
        words = rows.view(np.uint32)
        numbers = np.empty(len(rows), np.int64)
        before = self.count
        multipliers = _multipliers(words.shape[1])
        self.count = _number(words, multipliers, self._hashes, self._slots, before, numbers)
        highest_so_far = np.maximum.accumulate(np.append(before - 1, numbers))
        return numbers, np.flatnonzero(np.diff(highest_so_far))
