"""From the name of a bot, in any of its forms, to a policy."""

import dataclasses
import os
import re
import shlex
import sys
from pathlib import Path

from cribbage_agents.baselines.choose import BASELINES
from cribbage_agents.bots.subprocess_policy import BotOptions, SubprocessPolicy
from cribbage_agents.engine.policy import Baseline, Composite, Policy
from cribbage_agents.neural.weights import SHIPPED, Weights
from cribbage_agents.rank_game import tabular
from cribbage_agents.search.policy import SearchPolicy
from cribbage_agents.util import tensor_files
from cribbage_agents.util.outputs import RUNS
from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.files import explained
from cribbage_env.position import WHOLE_DECK
from cribbage_env.rules import Rules

Spec = str | os.PathLike[str]

MAX_LENGTH = 4096
_SEARCH = "search:"
_PARTS = re.compile(r"(?:^|,)\s*(discard|pegging)\s*=", re.IGNORECASE)
_PYTHON = re.compile(r"(?:.+\.py|[^\W\d][\w.]*):[^\W\d]\w*")
_USUAL_PART = "expert"


def spec_text(spec: Spec) -> str:
    text = os.fspath(spec) if isinstance(spec, os.PathLike) else spec
    if not isinstance(text, str) or len(text) > MAX_LENGTH or "\0" in text:
        raise CribbageError(
            f"a bot is named by text of at most {MAX_LENGTH} characters, not {quoted(text)}"
        )
    return text


def usual_bot(rules: Rules) -> str:
    """The champion learned the standard game, which muggins and match points do not change."""
    standard = Rules(
        muggins=rules.muggins,
        overclaim_penalty=rules.overclaim_penalty,
        match_points=rules.match_points,
    )
    return "champion" if rules == standard else "expert"


def _parts(spec: str) -> dict[str, str]:
    _, *pieces = _PARTS.split(spec)
    parts = {key.lower(): bot for key, bot in zip(pieces[::2], pieces[1::2], strict=True)}
    if 2 * len(parts) < len(pieces):
        raise CribbageError(f"bot {quoted(spec)} names a part twice; write discard=BOT,pegging=BOT")
    return {"discard": _USUAL_PART, "pegging": _USUAL_PART} | parts


def _composite(spec: str, options: BotOptions) -> Policy:
    parts = _parts(spec)
    discard = load_policy(parts["discard"], options)
    try:
        return Composite(discard, load_pegging_policy(parts["pegging"], options))
    except BaseException:
        discard.close()
        raise


def _program(spec: str, options: BotOptions) -> Policy:
    words = shlex.shlex(spec[len("cmd:") :], posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.escape = words.escape.replace(os.sep, "")  # On Windows, a backslash is part of a path.
    try:
        command = list(words)
    except ValueError as error:
        raise CribbageError(f"bot {quoted(spec)}: {str(error).lower()}") from None
    if not command:
        raise CribbageError("cmd: needs a command, as in 'cmd:node bot.js'")
    return SubprocessPolicy(spec, command, options, hosted=False)


def _trained(spec: str, path: Path, options: BotOptions) -> Policy:
    weights = Weights.load(path)
    weights.check_fit(spec, options.rules, options.discards)
    return weights.policy()


def _not_found(spec: str, path: Path) -> CribbageError:
    if os.sep not in spec and not path.suffix:
        if spec and (RUNS / spec).is_dir():
            return CribbageError(f"unknown bot {quoted(spec)}; did you mean {str(RUNS / spec)!r}?")
        return CribbageError(unknown("bot", spec, [*BASELINES, *SHIPPED]))
    beside = [str(other) for other in path.parent.glob("*")]
    return CribbageError(unknown("run folder or weights file", spec, beside, listed=False))


def _path(spec: str) -> Path:
    return Path(os.path.expanduser(spec))  # noqa: PTH111  Path's own raises for an unknown user.


def _is_strategy(spec: str) -> bool:
    if not spec or spec.lower() in (*BASELINES, *SHIPPED):
        return False
    path = _path(spec)
    if os.path.lexists(path / tabular.FILE_NAME):
        return True
    return tensor_files.peek(path).get("kind") == tabular.KIND


def load_pegging_policy(
    spec: str, options: BotOptions, ranks: tuple[int, ...] = WHOLE_DECK
) -> Policy:
    """The part of a bot that plays, which may be a strategy for a deck of these ranks."""
    spec = spec_text(spec).strip()
    if _PARTS.match(spec):
        return load_pegging_policy(_parts(spec)["pegging"], options, ranks)
    if not _is_strategy(spec):
        return load_policy(spec, dataclasses.replace(options, discards=False))
    strategy = tabular.TabularPolicy.load(_path(spec))
    strategy.check_fit(spec, options.rules, ranks)
    return strategy


def _search(spec: str, options: BotOptions) -> Policy:
    inner = spec[len(_SEARCH) :].strip()
    if _SEARCH in inner.lower():
        raise CribbageError(f"bot {quoted(spec)} would search inside a search; name a plain bot")
    if not inner:
        raise CribbageError("search: needs a bot, as in 'search:champion'")
    return SearchPolicy(load_policy(inner, options), options.rules)


def load_policy(spec: Spec, options: BotOptions) -> Policy:
    spec = spec_text(spec).strip()
    if spec.lower() in BASELINES:
        return Baseline(spec.lower())
    if spec.lower() in SHIPPED:
        return _trained(spec, SHIPPED[spec.lower()], options)
    if spec.lower().startswith("cmd:"):
        return _program(spec, options)
    if _PARTS.match(spec):
        return _composite(spec, options)
    if spec.lower().startswith(_SEARCH):
        return _search(spec, options)
    if _is_strategy(spec):
        raise CribbageError(f"{quoted(spec)} only pegs; seat it as {quoted('pegging=' + spec)}")
    path = _path(spec)
    with explained("read", path):
        if spec and path.exists():
            if path.suffix == ".py":
                raise CribbageError(f"name the bot's class too, as in '{spec}:MyBot'")
            return _trained(spec, path, options)
        if not _PYTHON.fullmatch(spec):
            raise _not_found(spec, path)
    host = [sys.executable, "-P", "-m", "cribbage_agents.bots.host", spec]
    return SubprocessPolicy(spec, host, options, hosted=True)
