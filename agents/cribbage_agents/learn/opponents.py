"""The bots that a run learns against, and those that it is only watched against."""

import contextlib
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from cribbage_agents.agent.champions import LATEST
from cribbage_agents.bots.fingerprint import (
    check_unchanged,
    fingerprint,
    names_the_champion,
    with_champion,
)
from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.bots.specs import Spec, bot_name
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn.checkpoint import Checkpoint
from cribbage_agents.learn.config import Config
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.position import read_ranks

SELF = "self"


class Opponents(NamedTuple):
    trained_against: list[Policy | None]  # None is the agent itself.
    fingerprints: list[str]  # One for each of those.
    watched: dict[str, Policy]  # By name. They include the bots that it is trained against.


def stand_ins(bots: Any, objects: dict[str, Spec]) -> Any:
    """A bot or a list of bots as a config holds it: each object is `<Name>`, a key of `objects`."""
    if isinstance(bots, list | tuple):
        return [stand_ins(bot, objects) for bot in bots]
    if isinstance(bots, str | os.PathLike):
        return os.fspath(bots)
    name = f"<{bot_name(bots)}>"
    number = 1
    while objects.setdefault(name, bots) is not bots:
        number += 1
        name = f"<{bot_name(bots)} {number}>"
    return name


def _spec(name: str, objects: Mapping[str, Spec]) -> Spec:
    if name.startswith("<") and name.endswith(">") and name not in objects:
        raise CribbageError(
            f"the opponent {quoted(name)} was a Python object; give it to ca.train() again"
        )
    return objects.get(name, name)


def champions_to_seat(
    config: Config, checkpoint: Checkpoint | None, given: Collection[str]
) -> dict[str, str]:
    """A run keeps the champion that it has met. One that is named today is today's.

    `given` are the keys that the command has set.
    """
    latest = LATEST[config.rules.players]
    meant = {"opponent": latest, "evaluation.opponents": latest}
    if checkpoint is not None:
        kept = checkpoint.origin.champions
        meant["opponent"] = kept["opponent"]
        was_watched = any(map(names_the_champion, checkpoint.config.evaluation.opponents))
        if was_watched and "evaluation.opponents" not in given:
            meant["evaluation.opponents"] = kept["evaluation.opponents"]
    return meant


def seat_opponents(
    config: Config,
    objects: Mapping[str, Spec],
    known: Sequence[str | None] | None,
    champions: Mapping[str, str],
    stack: contextlib.ExitStack,
) -> Opponents:
    """`known` has the fingerprints in the checkpoint, if the run is being resumed."""
    ranks = read_ranks(config.ranks or None)
    options = BotOptions(config.rules, discards=config.has_discards, task=config.task, ranks=ranks)

    def seat(name: str) -> Policy:
        return stack.enter_context(contextlib.closing(load_policy(_spec(name, objects), options)))

    players = config.rules.players
    watched = [
        with_champion(name, players, champions["evaluation.opponents"])
        for name in config.evaluation.opponents
    ]
    trained = [with_champion(name, players, champions["opponent"]) for name in config.opponents]
    fingerprints = [SELF] * len(trained)
    for place, name in enumerate(trained):
        if name.lower() != SELF:
            check_unchanged(name, players, known[place] if known else None)
            fingerprints[place] = fingerprint(name, players)
            watched.append(name)
    seated = {name: seat(name) for name in dict.fromkeys(watched)}
    return Opponents(
        trained_against=[None if name.lower() == SELF else seated[name] for name in trained],
        fingerprints=fingerprints,
        watched=seated,
    )
