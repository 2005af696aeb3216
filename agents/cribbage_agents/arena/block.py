"""Playing one block of duplicate sets, on one thread."""

import dataclasses
import itertools
import time

import numpy as np

from cribbage_agents.arena.aivat import Ledger, Reference
from cribbage_agents.arena.lineup import Lineup
from cribbage_agents.arena.luck import frozen_luck
from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.scorebook import Scorebook, deal_on
from cribbage_agents.arena.tally import Tally, aivat_sums, tally_block, wins_by_group
from cribbage_agents.engine.play import play
from cribbage_agents.engine.policy import Policy, phase_of
from cribbage_env import position, records
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.state import DEAL_OVER, SHOW, Array, Games

MOST_SETS = 1024  # Enough that threads seldom wait for the interpreter, and few enough to cache.


@dataclasses.dataclass(frozen=True)
class Block:
    match: int
    first_set: int
    sets: int


class _Timed(Policy):
    """Times a policy. A baseline is timed only when asked, since that takes it out of the loop."""

    def __init__(self, policy: Policy, baselines_too: bool) -> None:
        self._policy = policy
        self.decisions = self.nanoseconds = 0
        if not baselines_too:
            self.baselines = policy.baselines
        self._counts = baselines_too or max(policy.baselines) < 0

    def probabilities(self, games: Games, rows: Array) -> Array:
        return self._policy.probabilities(games, rows)

    def act(self, games: Games, rows: Array) -> Array:
        began = time.perf_counter_ns() - self._policy.idle_nanoseconds()
        moves = self._policy.act(games, rows)
        if self._counts and phase_of(games, rows) != SHOW:
            self.nanoseconds += time.perf_counter_ns() - self._policy.idle_nanoseconds() - began
            self.decisions += len(rows)
        return moves


def _first_deals(plan: Plan, block: Block) -> Games:
    """The block's games, in order of set and then of seating."""
    games = plan.blank().repeat(block.sets)
    first_number = plan.game_number(block.match, block.first_set)
    start_all(games, position.kernel_seed(plan.seed), first_number)
    games = games.repeat(plan.games_per_set)
    seating = np.tile(np.arange(plan.games_per_set), block.sets)
    games["noise"] ^= seating << 48  # The cards are the same, but the bots' random draws are not.
    return games


def _record_lines(plan: Plan, match: int, history: list[list[np.void]]) -> str:
    names = itertools.cycle(map(plan.seat_names, plan.seatings(match)))
    return "".join(
        records.to_line(plan.rules, deals, next(names), plan.discarder) for deals in history
    )


def play_block(
    plan: Plan, block: Block, lineup: Lineup, reference: Reference | None, recorded: bool = False
) -> tuple[Tally, str]:
    """The block's sums and, if asked for, its lines of game records."""
    games = _first_deals(plan, block)
    seating = np.tile(lineup.seatings, (block.sets, 1))
    dealers = games["dealer"].copy()
    numbers = np.arange(len(games))  # Of the games that go on.
    timed = [_Timed(policy, block.first_set < MOST_SETS) for policy in lineup.policies]
    luck = frozen_luck(plan.rules) if plan.measures_luck else None
    book = Scorebook(len(games), plan.rules.sides, luck)
    ledger = Ledger(reference, lineup, len(games)) if reference else None
    history: list[list[np.void]] = [[] for _ in numbers] if recorded else []

    while len(games):
        book.open_deal(games, numbers)
        dealt = games.copy() if ledger else games
        play(games, seating.take(numbers, axis=0), timed, SHOW)
        if plan.rules.muggins:
            book.close_play(games, numbers)
            play(games, seating.take(numbers, axis=0), timed, DEAL_OVER)
        book.close_deal(games, numbers)
        if ledger:
            ledger.add_deal(dealt, games, numbers)
        if recorded:
            for number, g in zip(numbers, games.copy(), strict=True):
                history[number].append(g)
        if lineup.instances:
            for number, g in zip(numbers, games, strict=True):
                for policy in seating[number]:
                    lineup.policies[policy].observe(g)
        left = deal_on(games, numbers)
        games = games[:left]
        numbers = numbers[:left]

    tally = tally_block(book, dealers, plan.measures_luck)
    if ledger:
        tally.aivat = aivat_sums(ledger.gains())
        tally.forfeits[ledger.rated] += ledger.forfeits
    if plan.same_deals:
        tally.groups = wins_by_group(book.pages, block.first_set)
    for owner, policy in zip(lineup.owners, timed, strict=True):
        tally.decisions[owner] += policy.decisions
        tally.nanoseconds[owner] += policy.nanoseconds
    return tally, _record_lines(plan, block.match, history)
