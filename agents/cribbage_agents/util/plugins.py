"""Learners and networks are found by the names of their files, so adding one edits nothing."""

import importlib
import pkgutil
from types import ModuleType

from cribbage_env.errors import choose


def find(package: ModuleType, what: str, name: object) -> ModuleType:
    """The module of this name in a package. Nothing outside the package can be named."""
    names = tuple(module.name for module in pkgutil.iter_modules(package.__path__))
    return importlib.import_module(f"{package.__name__}.{names[choose(what, name, names)]}")
