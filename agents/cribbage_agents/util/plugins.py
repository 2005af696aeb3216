"""Finding code by name: a module of one of our packages, or a user's `file.py:Class(arguments)`."""

import ast
import contextlib
import functools
import hashlib
import importlib
import importlib.util
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from cribbage_agents.util import imports
from cribbage_agents.util.imports import Imports
from cribbage_env.errors import CribbageError, choose, quoted, unknown

_CLASS = re.compile(r"(.+?\.py|[^\W\d][\w.]*):([^\W\d]\w*)\s*(\(.*)?", re.DOTALL)


class ClassSpec(NamedTuple):
    module: str  # Its name, or the path of its file.
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


def find(package: ModuleType, what: str, name: object) -> ModuleType:
    """The module of this name in a package. Nothing outside the package can be named."""
    names = tuple(module.name for module in pkgutil.iter_modules(package.__path__))
    return importlib.import_module(f"{package.__name__}.{names[choose(what, name, names)]}")


def names_a_class(text: str) -> bool:
    return _CLASS.fullmatch(text) is not None


def _literals(arguments: str) -> tuple[tuple[Any, ...], dict[str, Any]]:
    call = ast.parse("f" + arguments, mode="eval").body
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise ValueError
    kwargs = {given.arg: ast.literal_eval(given.value) for given in call.keywords if given.arg}
    if len(kwargs) < len(call.keywords):
        raise ValueError
    return tuple(map(ast.literal_eval, call.args)), kwargs


def parse(text: str) -> ClassSpec:
    """The parts of `module:Class` or `file.py:Class`, with any arguments. Nothing is run."""
    if not (match := _CLASS.fullmatch(text)):
        raise CribbageError(f"{quoted(text)} does not name a class, as 'file.py:Class' does")
    module, name, arguments = match.groups("()")
    try:
        return ClassSpec(module, name, *_literals(arguments))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise CribbageError(
            f"cannot read the arguments in {quoted(text)}; they must be Python literals, with text "
            f"in quotes, as in {name}('last.pt', layers=2)"
        ) from None


class UserClass(functools.partial[Any]):
    """A user's class with its arguments. It is built with its own imports."""

    imports: Imports

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        with self.imports.in_use():
            built = super().__call__(*args, **kwargs)
        imports.register(built, self.imports)
        return built


def _run_file(path: Path) -> ModuleType:
    # Under a name of its own, since the file's may be taken, as random.py's is.
    own_name = "plugin_" + hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
    found = importlib.util.spec_from_file_location(own_name, path)
    assert found is not None and found.loader is not None
    module = importlib.util.module_from_spec(found)
    sys.modules[own_name] = module
    found.loader.exec_module(module)
    return module


def _import(name: str) -> tuple[ModuleType, Imports]:
    importlib.invalidate_caches()  # The file may have been written a moment ago.
    if name.endswith(".py"):
        path = Path(name).expanduser().resolve()
        own = Imports(imports.folders_of(path))
        with own.in_use():
            return _run_file(path), own
    own = Imports([str(Path.cwd())])
    with own.in_use():
        return importlib.import_module(name), own


def load(text: str) -> UserClass:
    """The class with its arguments. This runs the user's code, so it may raise anything."""
    spec = parse(text)
    module, own = _import(spec.module)
    if not hasattr(module, spec.name):
        classes = [name for name, value in vars(module).items() if isinstance(value, type)]
        raise ImportError(unknown("class", spec.name, classes))
    loaded = UserClass(getattr(module, spec.name), *spec.args, **spec.kwargs)
    loaded.imports = own
    return loaded


def describe(error: BaseException) -> str:
    """An error from a user's code in one line, with the last line that it ran outside a library."""
    ours = str(Path(__file__).parents[1])
    own = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(ours) and "importlib" not in frame.filename
    ]
    own = [frame for frame in own if "site-packages" not in frame.filename] or own
    where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {str(error)[:400]}{where}"


@contextlib.contextmanager
def blamed(what: str, name: str) -> Iterator[None]:
    """Turn an error in a user's class into one line that names it. The error stays as its cause."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise CribbageError(f"{what} {quoted(name)} failed: {describe(error)}") from error


def load_class(what: str, text: str) -> UserClass:
    """`load`, with any error in one line."""
    parse(text)
    with blamed(what, text):
        return load(text)
