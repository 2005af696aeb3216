"""Playing one block of duplicate sets, on one thread."""

import dataclasses
import itertools
import time
from collections.abc import Sequence

import numpy as np

from cribbage_agents.arena.luck import frozen_luck
from cribbage_agents.arena.plan import MATCH_STRIDE, Plan
from cribbage_agents.arena.scorebook import Scorebook, deal_on
from cribbage_agents.arena.tally import Tally, tally_block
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


def play_block(
    plan: Plan, block: Block, policies: Sequence[Policy], recorded: bool = False
) -> tuple[Tally, str]:
    """The block's sums and, if asked for, its lines of game records. `policies` are the match's."""
    sides = plan.rules.sides
    seatings = np.array(list(itertools.permutations(range(sides))))
    games = plan.blank().repeat(block.sets)
    start_all(games, position.kernel_seed(plan.seed), block.match * MATCH_STRIDE + block.first_set)
    games = games.repeat(len(seatings))
    games["noise"] ^= np.tile(np.arange(len(seatings)), block.sets) << 48
    seating = np.tile(seatings, (block.sets, plan.rules.players // sides))
    dealers, numbers = games["dealer"].copy(), np.arange(len(games))
    timed = [_Timed(policy, block.first_set < MOST_SETS) for policy in policies]
    book = Scorebook(len(games), sides, frozen_luck(plan.rules) if plan.measures_luck else None)
    history: list[list[np.void]] = [[] for _ in range(len(games) * recorded)]

    while len(games):
        book.open_deal(games, numbers)
        play(games, seating.take(numbers, axis=0), timed, SHOW)
        if plan.rules.muggins:
            book.close_play(games, numbers)
            play(games, seating.take(numbers, axis=0), timed, DEAL_OVER)
        book.close_deal(games, numbers)
        if recorded:
            for number, g in zip(numbers, games.copy(), strict=True):
                history[number].append(g)
        left = deal_on(games, numbers)
        games, numbers = games[:left], numbers[:left]

    tally = tally_block(book.pages, book.luck if plan.measures_luck else None, dealers, seatings)
    tally.decisions = [policy.decisions for policy in timed]
    tally.nanoseconds = [policy.nanoseconds for policy in timed]
    names = [plan.bots[bot] for bot in plan.matches[block.match]]
    lines = (
        records.to_line(
            plan.rules,
            deals,
            [names[bot] for bot in seating[i]],
            plan.discarder,
        )
        for i, deals in enumerate(history)
    )
    return tally, "".join(lines)
