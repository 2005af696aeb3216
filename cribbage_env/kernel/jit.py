"""The project's one way to compile a function.

numba's own `cache=True` goes stale when a callee in another file changes, serves unchecked code
under NUMBA_BOUNDSCHECK, and raises at import when no folder is writable. This cache does not.
"""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, types

F = TypeVar("F", bound=Callable[..., Any])

_PROJECT_IMPORT = re.compile(rb"^from (cribbage_[\w.]+) import (\([^)]*|.*)", re.MULTILINE)


@functools.cache
def _read_module(name: str) -> tuple[bytes, tuple[str, ...]]:
    """A project module's source, and the project modules that it may import."""
    package, *inner = name.split(".")
    path = Path(sys.modules[package].__file__ or "").parent.joinpath(*inner).with_suffix(".py")
    if not inner or not path.is_file():
        return b"", ()
    source = path.read_bytes()
    imports = []
    for module, names in _PROJECT_IMPORT.findall(source):
        imports.append(module.decode())
        imports += [f"{module.decode()}.{word}" for word in re.findall(r"\w+", names.decode())]
    return source, tuple(imports)


@functools.cache
def _source_stamp(module: str) -> str:
    """A hash of the module and of every project module that it imports, however indirectly."""
    seen, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += _read_module(name)[1]
    return hashlib.sha256(b"".join(_read_module(name)[0] for name in sorted(seen))).hexdigest()


@functools.cache
def _announce(outlook: str) -> None:
    print(f"cribbage-rl: compiling the engine, up to a minute; {outlook}.", file=sys.stderr)


class _CodeFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """One file for each source stamp and signature, and no index that could point at another."""

    def __init__(self, folder: str, function: str, stamp: str) -> None:
        super().__init__(folder, function, stamp)
        self._folder, self._function, self._stamp = Path(folder), function, stamp[:16]

    def _name(self, key: Any) -> str:
        signature = hashlib.sha256(f"{numba.__version__} {key}".encode()).hexdigest()[:16]
        return f"{self._function}-{self._stamp}-{signature}.nbc"

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            return self._load_data(self._name(key))

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)
        for path in self._folder.glob(f"{self._function}-*.nbc"):
            if self._stamp not in path.name:
                path.unlink()


class _SourceCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name = self._impl.filename_base + (".checked" if numba.config.BOUNDSCHECK else "")
        self._cache_file = _CodeFiles(self.cache_path, name, _source_stamp(function.__module__))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = super().load_overload(sig, target_context)
        if found is None:
            _announce("later runs reuse the result")
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # A full disk only costs the next run a compile.
            super().save_overload(sig, data)


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce("set NUMBA_CACHE_DIR to a writable folder to keep the result")


def _compile(function: F, **options: Any) -> F:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    try:
        dispatcher._cache = _SourceCache(function)
    except RuntimeError:
        dispatcher._cache = _NoCache()

    # Left alone, numba compiles a callee again for each constant and integer width it is given.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, keywords: resolve(
        [types.int64 if isinstance(arg, types.Integer) else types.unliteral(arg) for arg in args],
        keywords,
    )
    return dispatcher


def compiled(function: F) -> F:
    """Compile a function that allocates nothing, so that its arrays need no reference counts."""
    return _compile(function, _nrt=False)


def inlined(function: F) -> F:
    """Like `compiled`, for a small hot function that belongs inside its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def compiled_parallel(function: F) -> F:
    """Compile a function whose `prange` loop runs on numba's threads."""
    return _compile(function, parallel=True)
