"""The code that a run's config names, which a checkpoint may start only if it is trusted."""

import json
from collections.abc import Collection
from pathlib import Path

from cribbage_agents.bots.code import code_in
from cribbage_agents.learn.config import Config
from cribbage_agents.util import trust


def _actions_by_key(config: Config) -> dict[str, list[str]]:
    code = {f"learner.{key}": [name] for key, name in config.outside_classes.items()}
    code["opponent"] = code_in(*config.opponents)
    code["evaluation.opponents"] = code_in(*config.evaluation.opponents)
    if not config.outside_learner:
        code["learner.teacher"] = code_in(getattr(config.learner, "teacher", ""))
    actions = {key: trust.running(names) for key, names in code.items() if names}
    if config.outside_learner and config.learner.model_extra:
        arguments = json.dumps(config.learner.model_extra, sort_keys=True)
        actions["learner.name"].append(f"give that learner {arguments}")
    return actions


def sign(folder: Path, config: Config) -> None:
    trust.sign(folder, [action for found in _actions_by_key(config).values() for action in found])


def check(folder: Path, config: Config, given: Collection[str]) -> None:
    """`given` are the keys that the user has set again, and so has asked for."""
    stored = {key: found for key, found in _actions_by_key(config).items() if key not in given}
    actions = [action for found in stored.values() for action in found]
    trust.check(folder, actions, f"name it again with --set, as {' and '.join(stored)}")
