"""Learners and networks are found by the names of their files, so adding one edits nothing."""

import importlib
import pkgutil
from types import ModuleType

from cribbage_env.errors import choose

_PACKAGES = {
    "learner": "cribbage_agents.learn.learners",
    "network": "cribbage_agents.agent.networks",
}


def find(what: str, name: object) -> ModuleType:
    """The module of a `learner` or a `network`. Only this package's own files can be named."""
    package = importlib.import_module(_PACKAGES[what])
    names = tuple(module.name for module in pkgutil.iter_modules(package.__path__))
    return importlib.import_module(f"{package.__name__}.{names[choose(what, name, names)]}")
