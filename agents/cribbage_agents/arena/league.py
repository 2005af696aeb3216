"""Adding bots to a league that has begun, and taking them out."""

import dataclasses
from collections.abc import Sequence

from cribbage_agents.arena.plan import Plan, told_apart
from cribbage_env.errors import CribbageError, quoted, unknown


def _all_partners(plan: Plan, bots: int, given: Sequence[str]) -> tuple[str, ...]:
    """The league's partners, once so many bots have joined it with those `given`."""
    if len(plan.partners) <= 1 and (not given or tuple(given) == plan.partners):
        return plan.partners
    if len(given) not in (1, bots):
        raise CribbageError("give one --partner for all the added bots, or one for each")
    old = (plan.seated_bots[plan.partner(bot)] for bot in range(len(plan.bots)))
    return (*old, *(given[bot % len(given)] for bot in range(bots)))


def _were_added_last(
    plan: Plan, bots: Sequence[str], names: Sequence[str] | None, partners: Sequence[str]
) -> bool:
    count = len(bots)
    if plan.added < count or plan.bots[-count:] != tuple(bots):
        return False
    all_names = tuple(plan.names or ())
    if names and tuple(names) not in (all_names, all_names[-count:]):
        return False
    return not partners or plan.partners[-len(partners) :] == tuple(partners)


def with_added(
    plan: Plan, bots: Sequence[str], names: Sequence[str] | None, partners: Sequence[str]
) -> Plan:
    """The plan with these bots too. `names` are theirs alone, or the whole league's."""
    if _were_added_last(plan, bots, names, partners):
        return plan  # So the command can be run again after an interrupt.
    if not names or len(names) == len(bots):
        old_names = plan.names or [""] * len(plan.bots)
        new_names = names or [""] * len(bots)
        names = [*old_names, *new_names]
    grown = dataclasses.replace(
        plan,
        bots=(*plan.bots, *bots),
        names=names if any(names) else None,
        partners=_all_partners(plan, len(bots), partners),
        added=plan.added + len(bots),
    )
    for bot in range(len(plan.bots), len(grown.bots)):
        if grown.name(bot) in map(grown.name, range(bot)):
            raise CribbageError(
                f"{quoted(grown.name(bot))} is in the league already; to add it again, give it "
                "a new name with --names"
            )
    return grown


def without(plan: Plan, name: str) -> tuple[Plan, list[int]]:
    """The plan less the bot that the results call `name`, and the places of the matches left."""
    names = told_apart([plan.name(bot) for bot in range(len(plan.bots))])
    if name not in names:
        raise CribbageError(unknown("bot of this league", name, names))
    leaver = names.index(name)
    spare = len(plan.bots) - 1 - plan.rules.sides
    if spare < 0:
        raise CribbageError(f"without {quoted(name)}, too few bots would be left for a match")
    if plan.gauntlet and leaver == 0:
        raise CribbageError(f"{quoted(name)} cannot go: it plays in every match of the gauntlet")

    def others(each: Sequence[str]) -> tuple[str, ...]:
        return (*each[:leaver], *each[leaver + 1 :])

    founders = len(plan.bots) - plan.added
    added = plan.added if leaver < founders else plan.added - 1
    left = [match for match, seated in enumerate(plan.matches) if leaver not in seated]
    smaller = dataclasses.replace(
        plan,
        bots=others(plan.bots),
        names=others(plan.names) if plan.names else None,
        partners=others(plan.partners) if len(plan.partners) > 1 else plan.partners,
        added=min(added, spare),
        match_numbers=tuple(map(plan.match_number, left)),
    )
    return smaller, left
