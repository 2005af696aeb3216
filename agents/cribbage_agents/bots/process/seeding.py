"""Seeding the global generators of `random`, numpy and torch for each of a Python bot's moves."""

import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np


def _seed_torch(seed: int) -> None:
    torch = sys.modules["torch"]
    if torch.cuda.is_initialized():
        torch.manual_seed(seed)
    else:  # `torch.manual_seed` also seeds every kind of device, which is slow.
        torch.default_generator.manual_seed(seed)


def seed_all(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        _seed_torch(seed)


class Generators:
    """Seeding takes about as long as a simple move, so numpy and torch wait until a bot uses them.

    The move in which it first does is then made again, unless the bot has a memory of its moves.
    """

    def __init__(self, may_repeat: bool) -> None:
        self._may_repeat = may_repeat
        self._numpy = not may_repeat
        self._torch = "torch" in sys.modules
        # This keeps in step with numpy's global generator for as long as the bot leaves that alone.
        self._twin = np.random.RandomState()
        self._twin.set_state(np.random.get_state(legacy=False))

    def _finds_a_new_use(self) -> bool:
        before = self._numpy, self._torch
        self._numpy = self._numpy or np.random.random() != self._twin.random()
        self._torch = "torch" in sys.modules
        return (self._numpy, self._torch) != before

    def seeded(self, seed: int, decide: Callable[..., str], *args: Any) -> str:
        random.seed(seed)
        if self._numpy:
            np.random.seed(seed)
        if self._torch:
            _seed_torch(seed)
        answer = decide(*args)
        if self._finds_a_new_use() and self._may_repeat:
            return self.seeded(seed, decide, *args)
        return answer
