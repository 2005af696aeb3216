"""This process among others: its cores, its rank under torchrun, and requests to stop."""

import contextlib
import dataclasses
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from cribbage_agents.util import signals
from cribbage_env.errors import CribbageError, whole_number

T = TypeVar("T")
U = TypeVar("U")


def cores() -> int:
    """This process's share of the machine's cores."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max((usable or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", "1")), 1)


def thread_count(threads: int | None) -> int:
    return cores() if threads is None else whole_number("threads", threads, 1, 1024)


def in_threads(work: Callable[[U], T], items: Iterable[U], threads: int) -> Iterator[T]:
    """The work's results in order.

    An error or an interrupt drops what has not begun, and does not wait for what has: that may be
    waiting for a bot, which the caller is about to close.
    """
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@dataclasses.dataclass(frozen=True)
class Packing(Generic[T]):
    """Turns an object into plain data for another rank, and back.

    Plain data is numbers, text and arrays, in dicts, lists and tuples.
    """

    pack: Callable[[T], Any]
    unpack: Callable[[Any], T]


_PLAIN: Packing[Any] = Packing(pack=lambda data: data, unpack=lambda data: data)


class ProcessGroup:
    """The processes that torchrun started together. Alone, a process never imports torch."""

    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank, self.size = rank, size

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def gather(self, value: T, packing: Packing[T] = _PLAIN) -> list[T]:
        """Every rank's value, in order, on every rank."""
        if self.size == 1:
            return [value]
        from cribbage_agents.util import distributed

        return [packing.unpack(data) for data in distributed.all_gather(packing.pack(value))]

    def lead(self, work: Callable[[], T], packing: Packing[T] = _PLAIN) -> T:
        """Do something on the leader alone. Every rank gets its result, or its error."""
        if self.size == 1:
            return work()
        if not self.leads:
            nothing: dict[str, Any] = {}
            outcome = self.gather(nothing)[0]
            if "error" in outcome:
                raise CribbageError(outcome["error"])
            return packing.unpack(outcome["result"])
        try:
            result = work()
        except CribbageError as error:
            self.gather({"error": str(error)})
            raise
        self.gather({"result": packing.pack(result)})
        return result


@contextlib.contextmanager
def joined_ranks() -> Iterator[ProcessGroup]:
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
        yield ProcessGroup()
        return
    import torch.distributed

    from cribbage_agents.util import distributed

    distributed.join()
    try:
        yield ProcessGroup(torch.distributed.get_rank(), torch.distributed.get_world_size())
    finally:
        torch.distributed.destroy_process_group()


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """While this is open, Ctrl-C, SIGTERM and a hang-up set the event, so work can be saved."""
    stop = threading.Event()

    def request(*_: object) -> None:
        stop.set()
        signals.STOP_REQUESTED.set()

    try:
        with signals.handled_by(request):
            yield stop
    finally:
        signals.STOP_REQUESTED.clear()
