"""Keeping large results for as long as there is room."""

import contextlib
import threading
from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

import cachetools


class HasSize(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=HasSize)


class Cache:
    """Threads may share it. When it is full, the result that was used longest ago goes."""

    def __init__(self, most_bytes: int) -> None:
        self._lock = threading.Lock()
        self._results: cachetools.LRUCache[Hashable, Any]
        self._results = cachetools.LRUCache(most_bytes, lambda result: result.nbytes)

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock, contextlib.suppress(KeyError):
            return self._results[key]
        result = make()
        with self._lock, contextlib.suppress(ValueError):  # It may be too large to keep.
            self._results[key] = result
        return result
