"""Giving each of a user's classes its own imports, though they share one process.

Python keeps one module for each name, so two checkouts of a bot would both get the `model.py` that
was imported first. Here a class's folders are in `sys.path`, and its modules in `sys.modules`, only
while its code runs. That holds however it imports: in a method, by `importlib` or by unpickling.
"""

import contextlib
import contextvars
import importlib.machinery
import importlib.util
import pkgutil
import sys
import sysconfig
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from cribbage_env.errors import CribbageError

# A second copy of these would not work, so every class gets the one that is loaded.
_SHARED = sys.stdlib_module_names | {
    "__main__",
    "cribbage_agents",
    "cribbage_env",
    "numba",
    "numpy",
    "torch",
}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_PROJECT_FILES = (".git", "pyproject.toml", "setup.py")


def folders_of(file: Path) -> list[str]:
    """Where a file's own code is: beside it, above its package, and at the top of its project."""
    above_package = next(
        (folder for folder in file.parents if not (folder / "__init__.py").exists()), file.parent
    )
    folders = [file.parent, Path(_STANDARD_LIBRARY), above_package]
    for folder in file.parents:
        if any((folder / name).exists() for name in _PROJECT_FILES):
            folders += [folder, folder / "src"]
            break
    return [str(folder) for folder in dict.fromkeys(folders)]


def _is_library(folder: str) -> bool:
    installed = "site-packages" in folder or "dist-packages" in folder
    return installed or folder == _STANDARD_LIBRARY


def _top(name: str) -> str:
    return name.partition(".")[0]


def _source(spec: importlib.machinery.ModuleSpec | None) -> Path | None:
    """The file of a module. A namespace package has none."""
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _take(names: Sequence[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in names if name in sys.modules}


def _module_names(folders: Sequence[str]) -> set[str]:
    return {module.name for module in pkgutil.iter_modules(folders)}


def _passed_over(folders: Sequence[str]) -> dict[str, ModuleType]:
    """As packages, the bare folders in these that look like another checkout's package.

    Python prefers a package with an `__init__.py` to one without, wherever it is in the path.
    """
    packages: dict[str, ModuleType] = {}
    for folder in filter(Path.is_dir, map(Path, folders)):
        for bare in folder.glob("*/"):
            if bare.name in _SHARED or not bare.name.isidentifier():
                continue
            own = importlib.machinery.PathFinder.find_spec(bare.name, folders)
            other = importlib.machinery.PathFinder.find_spec(bare.name)
            if own is None or own.origin or other is None or not other.origin:
                continue
            if _module_names([str(bare)]) & _module_names(other.submodule_search_locations or []):
                spec = importlib.machinery.ModuleSpec(bare.name, None)
                spec.submodule_search_locations = [str(bare)]
                packages.setdefault(bare.name, importlib.util.module_from_spec(spec))
    return packages


class Imports:
    """The folders that one class imports from, and the modules that it has found in them."""

    def __init__(self, folders: Sequence[str] = ()) -> None:
        self._folders = list(folders)
        self._folders_checked = True
        self._own = _passed_over([folder for folder in folders if folder != _STANDARD_LIBRARY])
        self._to_hide: list[str] = []  # The program's modules that have the name of one of its own.
        self._others: set[str] = set()  # Every name in `sys.modules` that is not its own.
        self._hidden: dict[str, ModuleType] = {}
        self._outer_path: list[str] = []
        # The size of `sys.modules` when last searched, with and without these imports.
        self._modules_inside = 0
        self._modules_outside = 0

    def _find(self, name: str) -> importlib.machinery.ModuleSpec | None:
        folders = [folder for folder in self._folders if folder != _STANDARD_LIBRARY]
        return importlib.machinery.PathFinder.find_spec(name, folders)

    def _differs(self, name: str) -> bool:
        """Whether its folders have other code for this name than the module that is loaded."""
        if name in _SHARED or (found := self._find(name)) is None:
            return False
        loaded = _source(getattr(sys.modules[name], "__spec__", None))
        if found.origin is None:  # A bare folder, which Python takes only if there is no package.
            return loaded is None
        return _source(found) != loaded

    def _is_own(self, name: str) -> bool:
        """Whether a module that has just been imported came from its folders."""
        if (found := self._find(name)) is None:
            return False
        return _source(found) == _source(getattr(sys.modules.get(name), "__spec__", None))

    def put_in(self) -> None:
        """Make its folders and modules the ones that an import finds."""
        if not self._folders:
            return
        if len(sys.modules) != self._modules_outside:
            loaded = list(sys.modules)
            clashing = {name for name in loaded if "." not in name and self._differs(name)}
            clashing |= self._own.keys()
            self._to_hide = [name for name in loaded if _top(name) in clashing]
            self._others = set(loaded).difference(self._to_hide)
        self._hidden = _take(self._to_hide)
        sys.modules.update(self._own)
        self._modules_inside = len(sys.modules)
        self._outer_path = sys.path.copy()
        sys.path[:0] = self._folders

    def take_out(self) -> None:
        """Undo `put_in`, and keep whatever it has imported from its folders since."""
        if not self._folders:
            return
        self._restore_path()
        own = list(self._own)
        if len(sys.modules) != self._modules_inside:
            new = sys.modules.keys() - self._others
            tops = {name for name in new if "." not in name and self._is_own(name)}
            tops |= self._own.keys()
            own = [name for name in new if _top(name) in tops]
            self._others |= new.difference(own)
        self._own = _take(own)
        sys.modules.update(self._hidden)
        self._modules_outside = len(sys.modules)

    def _restore_path(self) -> None:
        """A folder that the class added becomes its own. One that a library added stays."""
        outer = self._outer_path
        if sys.path != self._folders + outer:
            added = sys.path.copy()
            for folder in self._folders + outer:
                if folder in added:
                    added.remove(folder)
            libraries = [folder for folder in added if _is_library(str(folder))]
            self._folders[:0] = [str(folder) for folder in added if folder not in libraries]
            self._folders_checked = False
            outer = outer + libraries
        sys.path[:] = outer

    def _check_folders(self) -> None:
        """Refuse a class that added a folder too late for its modules to be the ones it got."""
        for name in [name for name in self._others.copy() if "." not in name]:
            found = self._find(name)
            if found and found.origin and name in sys.modules and self._differs(name):
                raise CribbageError(
                    f"needs {found.origin}, but another module called {name!r} is already "
                    "imported; rename one, or keep it beside the class's file"
                )
        self._folders_checked = True

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Run its code. Threads may share one `Imports`, but wait their turn for another."""
        outer = _held.get()
        if outer is not None:  # One user's class is calling another.
            _turns.leave()
        try:
            _turns.enter(self)
            token = _held.set(self)
            try:
                yield
            finally:
                _held.reset(token)
                _turns.leave()
        finally:
            if outer is not None:
                _turns.enter(outer)
        if not self._folders_checked:
            self._check_folders()

    @contextlib.contextmanager
    def by_default(self) -> Iterator[None]:
        """Run code that may itself play matches, and so must let other classes take turns."""
        before = _turns.set_default(self)
        try:
            yield
        finally:
            _turns.set_default(before)


PROGRAM = Imports()
"""Those of the program itself, and of the objects that it hands us."""


class _Turns:
    """Whose imports are in place."""

    def __init__(self) -> None:
        self._free = threading.Condition()
        self._current = self._default = PROGRAM
        self._users = 0

    def _switch(self, imports: Imports) -> None:
        if imports is not self._current:
            self._current.take_out()
            self._current = imports
            imports.put_in()

    def enter(self, imports: Imports) -> None:
        with self._free:
            while self._users and imports is not self._current:
                self._free.wait()
            self._switch(imports)
            self._users += 1

    def leave(self) -> None:
        with self._free:
            self._users -= 1
            if not self._users:
                self._switch(self._default)
                self._free.notify_all()

    def set_default(self, imports: Imports) -> Imports:
        """Choose those that are in place between turns. Returns the last choice."""
        with self._free:
            before = self._default
            self._default = imports
            if not self._users:
                self._switch(imports)
            return before


_turns = _Turns()
_held = contextvars.ContextVar[Imports | None]("held", default=None)
_by_class = weakref.WeakKeyDictionary[type, Imports]()


def register(built: object, imports: Imports) -> None:
    _by_class[type(built)] = imports


def of(built: object) -> Imports:
    """The imports of an object that was made from a user's class."""
    return _by_class.get(type(built), PROGRAM)


def call(built: object, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call one of an object's methods with its imports."""
    with of(built).in_use():
        return method(*args, **kwargs)
