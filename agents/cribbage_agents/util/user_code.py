"""The source of a user's class, read without running it, to tell whether it has changed."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path

from cribbage_agents.util import plugins
from cribbage_env.files import explained

_OUR_PACKAGES = ("cribbage_env", "cribbage_agents")
_INSTALLED = ("site-packages", "dist-packages")


def _file_of(module: str, root: Path) -> Path | None:
    stem = module.replace(".", "/")
    candidates = (root / stem / "__init__.py", root / f"{stem}.py")
    return next((path for path in candidates if path.is_file()), None)


def _locate(module: str) -> tuple[Path, Path] | None:
    """The folder that the module imports its neighbours from, and its file."""
    if module.endswith(".py"):
        path = Path(module).expanduser().resolve()
        return (path.parent, path) if path.is_file() else None
    for entry in (".", *sys.path):
        root = Path(entry).resolve()
        if file := _file_of(module, root):
            return root, file
    return None


def _imported(source: bytes, package: tuple[str, ...]) -> Iterator[str]:
    """The names in the import statements of a file of this package. Some may not be modules."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # Importing it will say what is wrong.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = list(package[: len(package) + 1 - node.level]) if node.level else []
            if node.module:
                parts.append(node.module)
            yield ".".join(parts) or "__init__"
            yield from (".".join([*parts, alias.name]) for alias in node.names)


def sources(spec: str) -> dict[Path, bytes]:
    """The class's file and the user's files that it imports, by their paths from its folder."""
    located = _locate(plugins.parse(spec).module)
    if located is None:
        return {}
    root, first = located
    own_package = first.relative_to(root).parts[0]
    found: dict[Path, bytes] = {}
    waiting = [first]
    while waiting:
        path = waiting.pop().relative_to(root)
        top = path.parts[0]
        is_a_library = top in _OUR_PACKAGES or (root.name in _INSTALLED and top != own_package)
        if path in found or is_a_library:
            continue
        with explained("read", root / path):
            found[path] = (root / path).read_bytes()
        for module in _imported(found[path], path.parent.parts):
            if file := _file_of(module, root):
                waiting.append(file)
    return found


def digest(spec: str) -> str:
    """Of the class's name, arguments and sources, wherever they lie. Empty if it has no source."""
    texts = sources(spec).values()
    if not texts:
        return ""
    _, name, args, kwargs = plugins.parse(spec)
    call = json.dumps([name, args, sorted(kwargs.items())], default=repr)
    hashed = hashlib.sha256(call.encode())
    for text in texts:
        hashed.update(text.replace(b"\r\n", b"\n"))  # Git changes line ends on Windows.
    return hashed.hexdigest()


def has_changed(spec: str, before: object) -> bool:
    """Whether the class differs from the one with that digest. Release 0.1.0 kept none."""
    now = digest(spec)
    return bool(before) and bool(now) and now != before
