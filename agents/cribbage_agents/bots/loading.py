"""From a bot in any of its forms, a name or an object, to a policy."""

import dataclasses
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from cribbage_agents.agent import champions
from cribbage_agents.agent.models import model_like, model_of
from cribbage_agents.agent.weights import Weights
from cribbage_agents.baselines.choose import BASELINES
from cribbage_agents.bots.batched_policy import BatchedPolicy
from cribbage_agents.bots.process.subprocess_policy import BotOptions, SubprocessPolicy
from cribbage_agents.bots.specs import (
    USUAL_PARTS,
    WRAPPED,
    Spec,
    as_path,
    bot_name,
    checked_spec,
    is_stored,
    parts_of,
    wrapper_of,
)
from cribbage_agents.bots.trained import split_classes, trained_policy
from cribbage_agents.engine.policy import Baseline, Composite, Policy
from cribbage_agents.rank_game import tabular
from cribbage_agents.rank_game.start import Start
from cribbage_agents.search.search_policy import SearchPolicy
from cribbage_agents.search.solver_policy import SolverPolicy
from cribbage_agents.util import plugins, tensor_files
from cribbage_agents.util.outputs import RUNS
from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.files import explained
from cribbage_env.position import WHOLE_DECK
from cribbage_env.replay import located
from cribbage_env.rules import Rules


def _composite(parts: Mapping[str, Spec], options: BotOptions) -> Policy:
    parts = {**USUAL_PARTS, **parts}
    if options.task == "ranks":  # Nobody discards.
        return load_pegging_policy(parts["pegging"], options)
    discard = load_policy(parts["discard"], options)
    try:
        return Composite(discard, load_pegging_policy(parts["pegging"], options))
    except BaseException:
        discard.close()
        raise


def _python_class(spec: str, options: BotOptions) -> Policy:
    """A host looks at the class first, so that a `View` bot's code never runs in this process."""
    plugins.parse(spec)
    host = [sys.executable, "-P", "-m", "cribbage_agents.bots.process.host", spec]
    hosted = SubprocessPolicy(spec, host, options, hosted=True)
    if not hosted.batched:
        return hosted
    hosted.close()
    return BatchedPolicy.load(spec, options)


def _program(spec: str, options: BotOptions) -> Policy:
    words = shlex.shlex(spec[len("cmd:") :], posix=True)
    words.whitespace_split = True
    words.commenters = ""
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
    with located(quoted(spec)):
        if options.ranks is not None:
            weights.trained_task().check_deck(options.ranks)
        if options.task == "ranks":
            weights.trained_task().check_task("ranks")
    return trained_policy(spec, weights, options)


def _not_found(spec: str, path: Path) -> CribbageError:
    if os.sep not in spec and not path.suffix:
        if spec and is_stored(str(RUNS / spec)):
            return CribbageError(f"unknown bot {quoted(spec)}; did you mean {str(RUNS / spec)!r}?")
        return CribbageError(unknown("bot", spec, [*BASELINES, *champions.NAMES]))
    beside = [str(other) for other in path.parent.glob("*")]
    return CribbageError(unknown("run folder or weights file", spec, beside, listed=False))


def _is_strategy(spec: str) -> bool:
    if not spec or spec.lower() in (*BASELINES, *champions.NAMES):
        return False
    path = as_path(spec)
    if os.path.lexists(path / tabular.FILE_NAME):
        return True
    return tensor_files.peek(path).get("kind") == tabular.KIND


def load_pegging_policy(spec: Spec, options: BotOptions, every_deal: bool = True) -> Policy:
    """The part of a bot that plays, which may be a strategy.

    Without `every_deal`, the caller must check that a strategy was made for its game.
    """
    spec = checked_spec(spec)
    if (parts := parts_of(spec)) and not wrapper_of(parts):
        return load_pegging_policy({**USUAL_PARTS, **parts}["pegging"], options, every_deal)
    if not isinstance(spec, str) or not _is_strategy(spec):
        return load_policy(spec, dataclasses.replace(options, discards=False))
    ranks = options.ranks or WHOLE_DECK
    strategy = tabular.TabularPolicy.load(as_path(spec))
    strategy.check_fit(spec, options.rules, ranks)
    if every_deal:
        strategy.check_start(spec, Start(options.rules, ranks))
    return strategy


def _wrapped(wrapper: str, inner: Spec, options: BotOptions) -> Policy:
    name = bot_name(inner)
    if nested := WRAPPED.search(name):
        raise CribbageError(
            f"bot {quoted(f'{wrapper}:{name}')} would put a {nested[1].lower()} inside a "
            f"{wrapper}; name a plain bot"
        )
    if not name:
        raise CribbageError(f"{wrapper}: needs a bot, as in '{wrapper}:champion'")
    if wrapper == "solver" and options.rules.players != 2:
        raise CribbageError(f"solver: is for 2 players, not {options.rules.players}")
    bot = load_policy(inner, options)
    if wrapper == "solver":
        return SolverPolicy(bot, model_like(bot, options.rules))
    return SearchPolicy(model_of(bot, options.rules))


def weights_named(spec: str, rules: Rules) -> Weights:
    """Those of a trained agent that has been loaded by this name."""
    spec = spec.strip()
    if champion := champions.find(spec, rules.players):
        return Weights.load(champion)
    run, classes = (spec, []) if is_stored(spec) else split_classes(spec)
    return Weights.load(as_path(run), classes)


def _named(spec: str, options: BotOptions) -> Policy:
    if spec.lower() in BASELINES:
        return Baseline(spec.lower())
    if champion := champions.find(spec, options.rules.players):
        return _trained(spec, champion, options)
    if spec.lower().startswith("cmd:"):
        return _program(spec, options)
    if _is_strategy(spec):
        if options.task == "ranks":
            return load_pegging_policy(spec, options)
        raise CribbageError(f"{quoted(spec)} only pegs; seat it as {quoted('pegging=' + spec)}")
    path = as_path(spec)
    with explained("read", path):
        if is_stored(spec):
            if path.suffix == ".py":
                raise CribbageError(f"name the bot's class too, as in '{spec}:MyBot'")
            return _trained(spec, path, options)
        run, classes = split_classes(spec)
        if classes and is_stored(run):
            return _trained(spec, as_path(run), options, classes)
        if not plugins.names_a_class(spec):
            raise _not_found(spec, path)
    return _python_class(spec, options)


def load_policy(spec: Spec, options: BotOptions) -> Policy:
    spec = checked_spec(spec)
    if isinstance(spec, Policy):  # An agent that is being trained.
        return spec
    parts = parts_of(spec)
    if wrapper := wrapper_of(parts):
        return _wrapped(wrapper, parts[wrapper], options)
    if parts or isinstance(spec, Mapping):
        return _composite(parts, options)
    if isinstance(spec, str):
        return _named(spec, options)
    return BatchedPolicy(bot_name(spec), spec, options)
