"""`start_from`: the agent whose networks a run begins with, which decides their kind and sizes."""

import dataclasses
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.bots.trained import split_classes
from cribbage_agents.learn import config_file
from cribbage_agents.learn.config import Config
from cribbage_agents.learn.same_game import game_differences
from cribbage_env.errors import CribbageError

_DECIDED = ("network", "encoding", "discard_hidden", "play_hidden")


def _with(config: Config, settings: Mapping[str, Any]) -> Config:
    overrides = [(f"learner.{key}", value) for key, value in settings.items()]
    return config_file.parse(config.to_toml(), config.start_from, overrides)


def _without_other_games_tables(name: str, start: Weights, config: Config) -> Weights:
    """Networks go on learning, but a book or a table would stay as it was made."""
    differences = game_differences(start, config)
    if not differences:
        return start
    networks = {key: t for key, t in start.tensors.items() if key.partition(".")[0] in PHASES}
    if start.policy().book is not None:
        warnings.warn(
            f"the opening book of {name} is left out, since it was solved with "
            f"{', '.join(differences)}",
            stacklevel=2,
        )
    return dataclasses.replace(start, tensors=networks)


def starting_weights(config: Config) -> tuple[Config, Weights]:
    """The config with the networks' kind and sizes filled in, and their weights."""
    run, classes = split_classes(config.start_from)
    if config.outside_learner:
        raise CribbageError("start_from is for our own learners; yours can load what it likes")
    start = Weights.load(
        champions.find(run, config.rules.players) or Path(run),
        classes or list(config.outside_classes.values()),
        same_code=False,
    )
    if start.learner:
        raise CribbageError(f"{run} was trained by an outside learner, not by one of ours")
    start.check_fit(run, config.rules, discards=False)
    sizes = [start.hidden.get(phase) for phase in PHASES]
    settings = dict(zip(_DECIDED, (start.network, start.encoding, *sizes), strict=True))
    for key, value in settings.items():
        given = getattr(config.learner, key)
        if key in config.learner.model_fields_set and given and given != value:
            warnings.warn(
                f"learner.{key} is {value!r}, as in {run}, and not {given!r}", stacklevel=2
            )
    return _with(config, settings), _without_other_games_tables(run, start, config)


def as_started(config: Config, first: Config) -> Config:
    """For a resumed run: the config with what `start_from` decided when the run began."""
    if not config.start_from or type(config.learner) is not type(first.learner):
        return config
    # A class is never taken from the checkpoint: the user names it again.
    named = [*split_classes(config.start_from)[1], *config.outside_classes.values()]
    settings = {key: getattr(first.learner, key) for key in _DECIDED}
    if len(named) < len(first.outside_classes):
        return config
    return _with(config, settings | dict(zip(first.outside_classes, named, strict=False)))
