"""Seating a trained agent. A run that was made with a user's classes is `RUN+file.py:Class`."""

import re

from cribbage_agents.agent.task import InOwnTask
from cribbage_agents.agent.weights import Weights
from cribbage_agents.bots.batched_policy import BatchedPolicy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.engine.policy import Policy
from cribbage_agents.util import imports, plugins

_BEFORE_A_CLASS = re.compile(r"\+(?=[^+]*:[^\W\d]\w*\s*(?:[+(]|$))")


def split_classes(spec: str) -> tuple[str, list[str]]:
    """The run, and the classes that are named after it."""
    run, *classes = (part.strip() for part in _BEFORE_A_CLASS.split(spec))
    return run, classes


def trained_policy(name: str, weights: Weights, options: BotOptions) -> Policy:
    if not weights.learner:
        return weights.policy()
    from cribbage_agents.util.nested_state import unflatten

    with plugins.blamed("learner", weights.learner):
        bot = weights.classes[weights.learner](**weights.settings)
        imports.call(bot, bot.load_state_dict, unflatten(weights.tensors))
    return InOwnTask(BatchedPolicy(name, bot, options, quiet=True), weights.trained_task())
