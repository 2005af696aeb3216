"""Which policy sits in each seat of each game of a set."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.arena.plan import Plan
from cribbage_agents.engine.policy import Policy
from cribbage_env.kernel.state import Array


class Lineup(NamedTuple):
    policies: list[Policy]
    seatings: Array  # [game of a set, seat]: a place in `policies`.
    owners: list[int]  # For each policy, the bot of the match that it plays for.
    instances: int  # How many seats stateful bots hold. With any, play one set at a time.


@contextlib.contextmanager
def lined_up(plan: Plan, match: int, bots: Sequence[Policy]) -> Iterator[Lineup]:
    """`bots` are the plan's `seated_bots`.

    A stateful bot gets a new instance for each seat of each seating, so none sees a deal twice.
    """
    policies: list[Policy] = []
    owners: list[int] = []
    places: dict[tuple[int, int], int] = {}
    instances = 0
    seatings = np.array(plan.seatings(match))
    seated = np.empty_like(seatings)
    with contextlib.ExitStack() as stack:
        for (game, seat), bot in np.ndenumerate(seatings):
            policy = stack.enter_context(bots[bot].in_seat(seat))
            if policy is not bots[bot]:
                instances += 1
            side = seat % plan.rules.sides
            owner = plan.matches[match].index(seatings[game, side])
            key = (id(policy), owner)
            if key not in places:
                places[key] = len(policies)
                policies.append(policy)
                owners.append(owner)
            seated[game, seat] = places[key]
        yield Lineup(policies=policies, seatings=seated, owners=owners, instances=instances)
