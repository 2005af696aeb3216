"""The forms in which a bot is given: a name, an object, or parts that are bots themselves."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from cribbage_agents.agent import champions, snapshots
from cribbage_agents.agent.champions import CHAMPION
from cribbage_agents.bots.batched_policy import Batched
from cribbage_agents.util import plugins
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.rules import Rules

Spec = str | os.PathLike[str] | Batched | Mapping[str, "Spec"]

MAX_LENGTH = 4096
MAX_DEPTH = 8  # Of bots inside bots. Each level is a call, so there must be a limit.
_WRAPPERS = ("search", "solver")  # Each is written as search:BOT.
WRAPPED = re.compile(rf"({'|'.join(_WRAPPERS)}):(.*)", re.IGNORECASE | re.DOTALL | re.ASCII)
_PARTS = re.compile(r"(?:^|,)\s*(discard|pegging)\s*=", re.IGNORECASE)
USUAL_PARTS = {"discard": "expert", "pegging": "expert"}


class HasSpec:
    """Stands for the bot that its `spec` names."""

    spec: Spec


def spec_text(spec: Spec) -> str:
    text = os.fspath(spec) if isinstance(spec, os.PathLike) else spec
    if not isinstance(text, str) or len(text) > MAX_LENGTH or "\0" in text:
        raise CribbageError(
            f"a bot is named by text of at most {MAX_LENGTH} characters, not {quoted(text)}"
        )
    return text


def wrapper_of(parts: Mapping[str, Spec]) -> str | None:
    return next((key for key in parts if key in _WRAPPERS), None)


def checked_spec(spec: Spec) -> str | Batched | Mapping[str, Spec]:
    """The spec as text, an object or a mapping of parts."""
    checked = _checked_outside(spec)
    level = [checked]
    for _ in range(MAX_DEPTH + 1):
        level = [_checked_outside(part) for bot in level for part in _parts(bot).values()]
        if not level:
            return checked
    raise CribbageError(f"a bot may be nested {MAX_DEPTH} deep at most, not as {quoted(spec)} is")


def _checked_outside(spec: Spec) -> str | Batched | Mapping[str, Spec]:
    """Check a spec, but not the parts inside it."""
    while isinstance(spec, HasSpec):
        spec = spec.spec
    if isinstance(spec, str | os.PathLike):
        return spec_text(spec).strip()
    if isinstance(spec, Mapping):
        if spec and (spec.keys() <= USUAL_PARTS.keys() or (len(spec) == 1 and wrapper_of(spec))):
            return spec
        raise CribbageError(
            "a bot's parts are 'discard' and 'pegging', or 'search' or 'solver' alone, "
            f"not {quoted([*spec])}"
        )
    if not callable(getattr(spec, "probabilities", None)):
        raise CribbageError(
            "a bot is named by text or a path, or is an object with the method "
            f"probabilities(observation, action_mask), not {quoted(spec)}"
        )
    if isinstance(spec, type):
        raise CribbageError(f"give an object, such as {spec.__name__}(), and not its class")
    return spec


def bot_name(spec: Spec) -> str:
    """What results call it. An object goes by its `name`, or else by its class's."""
    if isinstance(spec, str | os.PathLike):
        return spec_text(spec)
    bot = checked_spec(spec)
    if isinstance(bot, Mapping):
        if wrapper := wrapper_of(bot):
            return f"{wrapper}:{bot_name(bot[wrapper])}"
        return ",".join(f"{key}={bot_name(part)}" for key, part in bot.items())
    name = bot if isinstance(bot, str) else getattr(bot, "name", None)
    return name if isinstance(name, str) and name else type(bot).__name__


def usual_bot(rules: Rules) -> str:
    return CHAMPION if champions.learned(rules) else "expert"


def parts_of(spec: Spec) -> Mapping[str, Spec]:
    """The bots inside a composite, a search or a solver. A plain bot has none."""
    return _parts(checked_spec(spec))


def _parts(spec: str | Batched | Mapping[str, Spec]) -> Mapping[str, Spec]:
    if isinstance(spec, Mapping):
        return spec
    if isinstance(spec, str) and (wrapped := WRAPPED.match(spec)):
        return {wrapped[1].lower(): wrapped[2].strip()}
    if not isinstance(spec, str) or not _PARTS.match(spec):
        return {}
    _, *pieces = _PARTS.split(spec)
    parts = {key.lower(): bot for key, bot in zip(pieces[::2], pieces[1::2], strict=True)}
    if 2 * len(parts) < len(pieces):
        raise CribbageError(f"bot {quoted(spec)} names a part twice; write discard=BOT,pegging=BOT")
    return parts


def with_each_bot(spec: Spec, change: Callable[[str], str]) -> str:
    """The spec, with the change made to the name of each plain bot inside it."""
    if parts := parts_of(spec):
        return bot_name({key: with_each_bot(part, change) for key, part in parts.items()})
    return change(bot_name(spec).strip())


def as_path(spec: str) -> Path:
    return Path(os.path.expanduser(spec))  # noqa: PTH111  Path's own raises for an unknown user.


def is_stored(spec: str) -> bool:
    """Whether it names a file, a folder or a run's snapshot."""
    path = as_path(spec)
    return may_be_a_path(spec) and (path.exists() or snapshots.named(path) is not None)


def may_be_a_path(spec: str) -> bool:
    """A class's arguments may be longer than the system lets us look up."""
    return bool(spec) and not (spec.endswith(")") and plugins.names_a_class(spec))
