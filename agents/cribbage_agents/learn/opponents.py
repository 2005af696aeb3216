"""The bots that a run learns against, and those that it is only watched against."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cribbage_agents.bots.fingerprint import fingerprint, same_bot
from cribbage_agents.bots.loading import load_pegging_policy, load_policy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.bots.specs import Spec, bot_name
from cribbage_agents.engine.policy import Policy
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
    name, number = f"<{bot_name(bots)}>", 1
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


def seat_opponents(
    config: Config,
    objects: Mapping[str, Spec],
    known: Sequence[str | None] | None,
    stack: contextlib.ExitStack,
) -> Opponents:
    """`known` has the fingerprints in the checkpoint, if the run is being resumed."""
    options = BotOptions(config.rules, discards=config.has_discards)

    def seat(name: str) -> Policy:
        spec, ranks = _spec(name, objects), read_ranks(config.ranks or None)
        if config.task == "ranks":
            return stack.enter_context(
                contextlib.closing(load_pegging_policy(spec, options, ranks))
            )
        return stack.enter_context(contextlib.closing(load_policy(spec, options)))

    specs = {name: name for name in config.evaluation.opponents}
    fingerprints = [SELF] * len(config.opponents)
    for place, name in enumerate(config.opponents):
        if name.lower() != SELF:
            specs[name] = same_bot(name, config.rules.players, known[place]) if known else name
            fingerprints[place] = fingerprint(specs[name], config.rules.players)
    seated = {name: seat(spec) for name, spec in specs.items()}
    return Opponents(
        trained_against=[
            None if name.lower() == SELF else seated[name] for name in config.opponents
        ],
        fingerprints=fingerprints,
        watched=seated,
    )
