"""Sharing a plan's games among threads and ranks, a short round at a time."""

import contextlib
import dataclasses
import itertools
import math
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from cribbage_agents.arena import statistics
from cribbage_agents.arena.aivat import Reference, find_reference
from cribbage_agents.arena.block import MOST_SETS, Block, play_block
from cribbage_agents.arena.lineup import Lineup, lined_up
from cribbage_agents.arena.luck import frozen_luck
from cribbage_agents.arena.packing import BLOCKS, Played
from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.summary import is_finished, seconds_left, share_done
from cribbage_agents.arena.tally import Tally
from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process.subprocess_policy import BotFault, BotOptions, StatefulBot
from cribbage_agents.bots.specs import Spec
from cribbage_agents.engine.policy import Composite, Policy
from cribbage_agents.util.processes import ProcessGroup
from cribbage_agents.util.progress import Progress, quiet
from cribbage_agents.util.signals import Stopped
from cribbage_env.position import read_ranks

_ROUND_SECONDS = 0.25
_LONGEST_ROUND_SECONDS = 30
_EFFICIENT_SETS = 256  # In a smaller block, a slow bot is asked too few moves at a time.
_BLOCKS_PER_THREAD = 4  # At least, so that no thread waits long for the others.
_MOST_BLOCKS_PER_THREAD = 32
_MOST_RECORDED_SETS = 64


@contextlib.contextmanager
def seated(
    plan: Plan, stop: threading.Event, bots: Sequence[Spec] = (), discarder: Spec | None = None
) -> Iterator[list[Policy]]:
    """The plan's `seated_bots`, ready to play. No process of theirs outlives the context.

    A plan holds only names, so `bots` and `discarder` give the bots themselves if any is an object.
    """
    options = BotOptions(
        rules=plan.rules,
        time_limit=plan.time_limit,
        forfeit=plan.forfeit,
        stop=stop,
        discards=plan.task in ("game", "deal"),
        task=plan.task,
        ranks=read_ranks(plan.ranks),
    )
    with contextlib.ExitStack() as stack:

        def load(spec: Spec, options: BotOptions) -> Policy:
            return stack.enter_context(contextlib.closing(load_policy(spec, options)))

        policies = [load(spec, options) for spec in bots or plan.seated_bots]
        if plan.discarder is not None:
            # It has no game of its own to forfeit, so its fault always stops the match.
            terms = dataclasses.replace(options, discards=True, forfeit=False)
            discard = load(plan.discarder if discarder is None else discarder, terms)
            policies = [Composite(discard, policy) for policy in policies]
        yield policies


def next_round_size(sets: int, threads: int, took: float, elapsed: float) -> int:
    """How many sets follow a round of so many, which `took` seconds of the match's `elapsed`.

    An interrupt loses the round, so rounds stay short. But a slow bot or a busy machine may never
    finish one quickly, so small blocks also grow whenever a round is little of the time so far.
    """
    allowed = _ROUND_SECONDS
    if sets < threads * _BLOCKS_PER_THREAD * _EFFICIENT_SETS:
        allowed = min(max(allowed, elapsed / 3), _LONGEST_ROUND_SECONDS)
    if took >= allowed:
        return sets
    return min(2 * sets, threads * MOST_SETS * _MOST_BLOCKS_PER_THREAD)


def _sets_in_time(played: int, took: float, left: float, threads: int) -> float:
    """How many sets would take half the seconds `left`, since the next may be slower than these."""
    if took == 0:  # Some clocks tick slowly.
        return math.inf
    return max(played / took * left / 2, threads)


@dataclasses.dataclass
class Runner:
    plan: Plan
    policies: Sequence[Policy]
    threads: int
    ranks: ProcessGroup = dataclasses.field(default_factory=ProcessGroup)
    stop: threading.Event = dataclasses.field(default_factory=threading.Event)
    recorded: bool = False
    reference: Reference | None = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        self.reference = find_reference(self.plan, self.policies) if self.plan.aivat else None

    def run(self, tallies: Sequence[Tally]) -> Iterator[str]:
        """Play on from the tallies, adding to them, until all is done or `stop` is set.

        Yields each finished block's records, in order. A bot's fault is raised after those of the
        blocks before it, so the tallies always hold each match's first sets, with no gap.
        """
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                with contextlib.suppress(Stopped):  # The first round then stops every rank.
                    self._warm_up()
                for match, tally in enumerate(tallies):
                    yield from self._play_match(pool, match, tally)
            except Stopped:
                return
            except BaseException:
                self.stop.set()  # Or the pool would wait for the bots that are still thinking.
                raise

    def _warm_up(self) -> None:
        """Build tables and load compiled code once, and off every bot's clock."""
        if self.plan.measures_luck:
            frozen_luck(self.plan.rules)
        for bot, policy in enumerate(self.policies):
            if not policy.slow:
                # Only the reference can be priced against itself.
                reference = self.reference if self.reference and self.reference.bot == bot else None
                with lined_up(self.plan, 0, [policy] * len(self.policies)) as lineup:
                    play_block(self.plan, Block(0, 0, 1), lineup, reference)

    def _play_match(self, pool: ThreadPoolExecutor, match: int, tally: Tally) -> Iterator[str]:
        instances = -1
        while not is_finished(self.plan, tally):
            with lined_up(self.plan, match, self.policies) as lineup:
                before = instances
                instances = sum(self.ranks.gather(lineup.instances))
                try:
                    yield from self._play_rounds(pool, match, tally, lineup, instances > 0)
                except StatefulBot:
                    # A program says that it is stateful when first asked, and is seated again.
                    if instances == before:
                        raise

    def _play_rounds(
        self, pool: ThreadPoolExecutor, match: int, tally: Tally, lineup: Lineup, in_order: bool
    ) -> Iterator[str]:
        threads = self.ranks.gather(self.threads)  # Of each rank.
        slow = self.plan.aivat or any(policy.slow for policy in lineup.policies)
        timed = self.plan.minutes is not None
        sets = sum(threads) * (1 if slow or timed else MOST_SETS)
        elapsed = 0.0
        while not is_finished(self.plan, tally):
            began = time.monotonic()
            blocks = self._blocks(match, tally.sets, 1 if in_order else sets, sum(threads), slow)
            for played in self._play_round(pool, blocks, lineup, threads):
                if isinstance(played, BaseException):
                    raise played
                sums, records = played
                tally.add(sums)
                yield records
            took = max(self.ranks.gather(time.monotonic() - began))
            elapsed += took
            tally.microseconds += round(took * 1e6)
            sets = next_round_size(sets, sum(threads), took, elapsed)
            if timed:
                done = sum(block.sets for block in blocks)
                left = seconds_left(self.plan, tally)
                sets = int(min(sets, _sets_in_time(done, took, left, sum(threads))))

    def _blocks(self, match: int, done: int, sets: int, threads: int, slow: bool) -> list[Block]:
        end = min(done + sets, self.plan.sets)
        if self.plan.sprt is not None:
            end = min(end, statistics.next_look(done))
        parts = threads * (_BLOCKS_PER_THREAD if slow and threads > 1 else 1)
        most = _MOST_RECORDED_SETS if self.recorded else MOST_SETS
        size = min(math.ceil((end - done) / parts), most)
        return [Block(match, first, min(size, end - first)) for first in range(done, end, size)]

    def _play_round(
        self,
        pool: ThreadPoolExecutor,
        blocks: Sequence[Block],
        lineup: Lineup,
        threads: Sequence[int],
    ) -> list[Played]:
        """Each rank plays a run of the blocks, in proportion to its threads."""
        first = len(blocks) * sum(threads[: self.ranks.rank]) // sum(threads)
        last = len(blocks) * sum(threads[: self.ranks.rank + 1]) // sum(threads)
        faulted = threading.Event()

        def play(block: Block) -> Played:
            if self.stop.is_set() or faulted.is_set():
                return Stopped()
            try:
                return play_block(self.plan, block, lineup, self.reference, self.recorded)
            except (BotFault, StatefulBot, Stopped) as trouble:
                faulted.set()
                return trouble

        own = list(pool.map(play, blocks[first:last]))
        played = list(itertools.chain.from_iterable(self.ranks.gather(own, BLOCKS)))
        faults = [result for result in played if isinstance(result, BotFault | StatefulBot)]
        if not faults:
            return played
        # The blocks that stopped did so because of the fault, which is the one to report.
        return [faults[0] if isinstance(result, Stopped) else result for result in played]


def play_all(
    plan: Plan,
    policies: Sequence[Policy],
    threads: int,
    ranks: ProcessGroup | None = None,
    stop: threading.Event | None = None,
    progress: Progress = quiet,
) -> list[Tally]:
    tallies = [Tally.empty(plan.rules.sides) for _ in plan.matches]
    runner = Runner(plan, policies, threads, ranks or ProcessGroup(), stop or threading.Event())
    for _ in runner.run(tallies):
        progress(share_done(plan, tallies), "")
    return tallies
