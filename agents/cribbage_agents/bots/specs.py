"""From the name of a bot, in any of its forms, to a player."""

import dataclasses
import os
import re
import shlex
import sys
from pathlib import Path

from cribbage_agents.agent.weights import SHIPPED, Weights
from cribbage_agents.baselines.choose import BASELINES
from cribbage_agents.bots.outside import Outside, Terms
from cribbage_agents.bots.player import Baseline, Composite, Player
from cribbage_agents.folders import RUNS
from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.files import explained

MAX_LENGTH = 4096
_PARTS = re.compile(r"(?:^|,)\s*(discard|pegging)\s*=", re.IGNORECASE)
_PYTHON = re.compile(r"(?:.+\.py|[^\W\d][\w.]*):[^\W\d]\w*")
_USUAL_PART = "expert"


def _composite(spec: str, terms: Terms) -> Player:
    _, *pieces = _PARTS.split(spec)
    parts = {key.lower(): bot for key, bot in zip(pieces[::2], pieces[1::2], strict=True)}
    if 2 * len(parts) < len(pieces):
        raise CribbageError(f"bot {quoted(spec)} names a part twice; write discard=BOT,pegging=BOT")
    discard = load_player(parts.get("discard", _USUAL_PART), terms)
    try:
        pegging = parts.get("pegging", _USUAL_PART)
        return Composite(discard, load_player(pegging, dataclasses.replace(terms, discards=False)))
    except BaseException:
        discard.close()
        raise


def _program(spec: str, terms: Terms) -> Player:
    try:
        command = shlex.split(spec[len("cmd:") :])
    except ValueError as error:
        raise CribbageError(f"bot {quoted(spec)}: {str(error).lower()}") from None
    if not command:
        raise CribbageError("cmd: needs a command, as in 'cmd:node bot.js'")
    return Outside(spec, command, terms, hosted=False)


def _trained(spec: str, path: Path, terms: Terms) -> Player:
    weights = Weights.load(path)
    weights.check_fit(spec, terms.rules, terms.discards)
    return weights.agent()


def _not_found(spec: str, path: Path) -> CribbageError:
    if os.sep not in spec and not path.suffix:
        if spec and (RUNS / spec).is_dir():
            return CribbageError(f"unknown bot {quoted(spec)}; did you mean {str(RUNS / spec)!r}?")
        return CribbageError(unknown("bot", spec, [*BASELINES, *SHIPPED]))
    beside = [str(other) for other in path.parent.glob("*")]
    return CribbageError(unknown("run folder or weights file", spec, beside, listed=False))


def load_player(spec: str, terms: Terms) -> Player:
    if not isinstance(spec, str) or len(spec) > MAX_LENGTH or "\0" in spec:
        raise CribbageError(
            f"a bot is named by text of at most {MAX_LENGTH} characters, not {quoted(spec)}"
        )
    spec = spec.strip()
    if spec.lower() in BASELINES:
        return Baseline(spec.lower())
    if spec.lower() in SHIPPED:
        return _trained(spec, SHIPPED[spec.lower()], terms)
    if spec.lower().startswith("cmd:"):
        return _program(spec, terms)
    if _PARTS.match(spec):
        return _composite(spec, terms)
    path = Path(os.path.expanduser(spec))  # noqa: PTH111  Path's own raises for an unknown user.
    with explained("read", path):
        if spec and path.exists():
            if path.suffix == ".py":
                raise CribbageError(f"name the bot's class too, as in '{spec}:MyBot'")
            return _trained(spec, path, terms)
        if not _PYTHON.fullmatch(spec):
            raise _not_found(spec, path)
    host = [sys.executable, "-P", "-m", "cribbage_agents.bots.host", spec]
    return Outside(spec, host, terms, hosted=True)
