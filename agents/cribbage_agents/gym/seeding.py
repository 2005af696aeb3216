"""From Gymnasium's seeds and generators to the seed that deals the games."""

from typing import Protocol

import numpy as np

from cribbage_env.errors import whole_number
from cribbage_env.position import MAX_SEED

_MAX_ENTROPY = 2**128 - 1  # What Gymnasium draws for an environment that was given no seed.
_ASSIGNED = -1  # Gymnasium's `np_random_seed` for a generator that the user assigned.


class Seeded(Protocol):
    """A single or a vector environment."""

    @property
    def np_random(self) -> np.random.Generator: ...

    @property
    def np_random_seed(self) -> int | None: ...


def checked_seed(seed: int | None) -> int | None:
    return None if seed is None else whole_number("seed", seed, 0, _MAX_ENTROPY)


def seed_of_games(env: Seeded) -> int:
    """The environment's own seed if it fits in 64 bits, and otherwise one that follows from it."""
    seed = env.np_random_seed
    if seed is None or seed == _ASSIGNED:
        return int(env.np_random.integers(MAX_SEED, dtype=np.uint64))
    if seed > MAX_SEED:
        return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
    return seed
