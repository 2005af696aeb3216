"""From a bot in any of its forms, a name or an object, to a policy."""

import dataclasses
import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from cribbage_agents.baselines.choose import BASELINES
from cribbage_agents.bots.batched_policy import Batched, BatchedPolicy
from cribbage_agents.bots.subprocess_policy import BotOptions, SubprocessPolicy
from cribbage_agents.bots.trained import split_classes, trained_policy
from cribbage_agents.engine.policy import Baseline, Composite, Policy
from cribbage_agents.neural.weights import SHIPPED, Weights
from cribbage_agents.rank_game import tabular
from cribbage_agents.search.policy import SearchPolicy
from cribbage_agents.search.solver_policy import SolverPolicy
from cribbage_agents.util import plugins, tensor_files
from cribbage_agents.util.outputs import RUNS
from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.files import explained
from cribbage_env.position import WHOLE_DECK
from cribbage_env.rules import Rules

Spec = str | os.PathLike[str] | Batched | Mapping[str, "Spec"]

MAX_LENGTH = 4096
_WRAPPERS = {"search": SearchPolicy, "solver": SolverPolicy}  # Each is written as search:BOT.
_WRAPPED = re.compile(rf"({'|'.join(_WRAPPERS)}):(.*)", re.IGNORECASE | re.DOTALL | re.ASCII)
_PARTS = re.compile(r"(?:^|,)\s*(discard|pegging)\s*=", re.IGNORECASE)
_USUAL_PARTS = {"discard": "expert", "pegging": "expert"}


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


def _wrapper(parts: Mapping[str, Spec]) -> str | None:
    return next((key for key in parts if key in _WRAPPERS), None)


def _checked(spec: Spec) -> str | Batched | Mapping[str, Spec]:
    if isinstance(spec, HasSpec):
        return _checked(spec.spec)
    if isinstance(spec, str | os.PathLike):
        return spec_text(spec).strip()
    if isinstance(spec, Mapping):
        if spec and (spec.keys() <= _USUAL_PARTS.keys() or (len(spec) == 1 and _wrapper(spec))):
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
    bot = _checked(spec)
    if isinstance(bot, Mapping):
        if wrapper := _wrapper(bot):
            return f"{wrapper}:{bot_name(bot[wrapper])}"
        return ",".join(f"{key}={bot_name(part)}" for key, part in bot.items())
    name = bot if isinstance(bot, str) else getattr(bot, "name", None)
    return name if isinstance(name, str) and name else type(bot).__name__


def usual_bot(rules: Rules) -> str:
    """The champion learned the standard game, which muggins and match points do not change."""
    standard = Rules(
        muggins=rules.muggins,
        overclaim_penalty=rules.overclaim_penalty,
        match_points=rules.match_points,
    )
    return "champion" if rules == standard else "expert"


def _parts(spec: Spec) -> Mapping[str, Spec]:
    """The bots inside a composite, a search or a solver. A plain bot has none."""
    spec = _checked(spec)
    if isinstance(spec, Mapping):
        return spec
    if isinstance(spec, str) and (wrapped := _WRAPPED.match(spec)):
        return {wrapped[1].lower(): wrapped[2].strip()}
    if not isinstance(spec, str) or not _PARTS.match(spec):
        return {}
    _, *pieces = _PARTS.split(spec)
    parts = {key.lower(): bot for key, bot in zip(pieces[::2], pieces[1::2], strict=True)}
    if 2 * len(parts) < len(pieces):
        raise CribbageError(f"bot {quoted(spec)} names a part twice; write discard=BOT,pegging=BOT")
    return parts


def _composite(parts: Mapping[str, Spec], options: BotOptions) -> Policy:
    parts = {**_USUAL_PARTS, **parts}
    discard = load_policy(parts["discard"], options)
    try:
        return Composite(discard, load_pegging_policy(parts["pegging"], options))
    except BaseException:
        discard.close()
        raise


def _python_class(spec: str, options: BotOptions) -> Policy:
    """A host looks at the class first, so that a `View` bot's code never runs in this process."""
    plugins.parse(spec)
    host = [sys.executable, "-P", "-m", "cribbage_agents.bots.host", spec]
    hosted = SubprocessPolicy(spec, host, options, hosted=True)
    if not hosted.batched:
        return hosted
    hosted.close()
    return BatchedPolicy.load(spec, options)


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


def _trained(spec: str, path: Path, options: BotOptions, classes: Sequence[str] = ()) -> Policy:
    weights = Weights.load(path, classes)
    weights.check_fit(spec, options.rules, options.discards)
    return trained_policy(spec, weights, options)


def _not_found(spec: str, path: Path) -> CribbageError:
    if os.sep not in spec and not path.suffix:
        if spec and (RUNS / spec).is_dir():
            return CribbageError(f"unknown bot {quoted(spec)}; did you mean {str(RUNS / spec)!r}?")
        return CribbageError(unknown("bot", spec, [*BASELINES, *SHIPPED]))
    beside = [str(other) for other in path.parent.glob("*")]
    return CribbageError(unknown("run folder or weights file", spec, beside, listed=False))


def _path(spec: str) -> Path:
    return Path(os.path.expanduser(spec))  # noqa: PTH111  Path's own raises for an unknown user.


def _may_be_a_path(spec: str) -> bool:
    """A class's arguments may be longer than the system lets us look up."""
    return bool(spec) and not (spec.endswith(")") and plugins.names_a_class(spec))


def _is_strategy(spec: str) -> bool:
    if not spec or spec.lower() in (*BASELINES, *SHIPPED):
        return False
    path = _path(spec)
    if os.path.lexists(path / tabular.FILE_NAME):
        return True
    return tensor_files.peek(path).get("kind") == tabular.KIND


def load_pegging_policy(
    spec: Spec, options: BotOptions, ranks: tuple[int, ...] = WHOLE_DECK
) -> Policy:
    """The part of a bot that plays, which may be a strategy for a deck of these ranks."""
    spec = _checked(spec)
    if (parts := _parts(spec)) and not _wrapper(parts):
        return load_pegging_policy({**_USUAL_PARTS, **parts}["pegging"], options, ranks)
    if not isinstance(spec, str) or not _is_strategy(spec):
        return load_policy(spec, dataclasses.replace(options, discards=False))
    strategy = tabular.TabularPolicy.load(_path(spec))
    strategy.check_fit(spec, options.rules, ranks)
    return strategy


def _wrapped(wrapper: str, inner: Spec, options: BotOptions) -> Policy:
    name = bot_name(inner)
    if nested := _WRAPPED.search(name):
        raise CribbageError(
            f"bot {quoted(f'{wrapper}:{name}')} would put a {nested[1].lower()} inside a "
            f"{wrapper}; name a plain bot"
        )
    if not name:
        raise CribbageError(f"{wrapper}: needs a bot, as in '{wrapper}:champion'")
    if wrapper == "solver" and options.rules.players != 2:
        raise CribbageError(f"solver: is for 2 players, not {options.rules.players}")
    return _WRAPPERS[wrapper](load_policy(inner, options), options.rules)


def _named(spec: str, options: BotOptions) -> Policy:
    if spec.lower() in BASELINES:
        return Baseline(spec.lower())
    if spec.lower() in SHIPPED:
        return _trained(spec, SHIPPED[spec.lower()], options)
    if spec.lower().startswith("cmd:"):
        return _program(spec, options)
    if _is_strategy(spec):
        raise CribbageError(f"{quoted(spec)} only pegs; seat it as {quoted('pegging=' + spec)}")
    path = _path(spec)
    with explained("read", path):
        if _may_be_a_path(spec) and path.exists():
            if path.suffix == ".py":
                raise CribbageError(f"name the bot's class too, as in '{spec}:MyBot'")
            return _trained(spec, path, options)
        run, classes = split_classes(spec)
        if classes and _may_be_a_path(run) and _path(run).exists():
            return _trained(spec, _path(run), options, classes)
        if not plugins.names_a_class(spec):
            raise _not_found(spec, path)
    return _python_class(spec, options)


def load_policy(spec: Spec, options: BotOptions) -> Policy:
    spec = _checked(spec)
    if isinstance(spec, Policy):  # An agent that is being trained.
        return spec
    if wrapper := _wrapper(parts := _parts(spec)):
        return _wrapped(wrapper, parts[wrapper], options)
    if parts or isinstance(spec, Mapping):
        return _composite(parts, options)
    if isinstance(spec, str):
        return _named(spec, options)
    return BatchedPolicy(bot_name(spec), spec, options)
