"""Telling whether a name still means the bot that it meant when a match or a run began."""

import hashlib
import os
import sys
from pathlib import Path

from cribbage_agents.agent import champions, weights
from cribbage_agents.baselines.choose import BASELINES
from cribbage_agents.bots.specs import as_path, may_be_a_path, with_each_bot
from cribbage_agents.bots.trained import split_classes
from cribbage_agents.rank_game import tabular
from cribbage_agents.util import plugins, tensor_files
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.files import explained


def _source_files(module: str) -> list[Path]:
    """Where a Python bot's file may be. Asking the import system would run its packages."""
    if module.endswith(".py"):
        return [as_path(module)]
    stem, endings = module.replace(".", "/"), ("/__init__.py", ".py")
    return [Path(root, stem + ending) for root in (".", *sys.path) for ending in endings]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _class_digest(spec: str) -> str:
    """Of its file, and of any file that an argument names, such as a checkpoint."""
    module, _, args, kwargs = plugins.parse(spec)
    sources = [path for path in _source_files(module) if path.is_file()]
    named = [as_path(value) for value in (*args, *kwargs.values()) if isinstance(value, str)]
    return " ".join(map(_sha256, filter(os.path.isfile, sources[:1] + named))) or spec


def _digest(spec: str, players: int) -> str:
    if spec.lower() in BASELINES or spec.lower().startswith("cmd:"):
        return spec
    path = champions.find(spec, players) or as_path(spec)
    with explained("read", path):
        for stored in (path / tabular.FILE_NAME, path / weights.FILE_NAME, path):
            if may_be_a_path(spec) and stored.is_file():
                return tensor_files.checksum(stored)
        run, classes = split_classes(spec)
        if classes and may_be_a_path(run) and as_path(run).exists():
            return " ".join(_digest(part, players) for part in (run, *classes))
        return _class_digest(spec) if plugins.names_a_class(spec) else spec


def fingerprint(spec: str, players: int) -> str:
    """The spec, with a digest in place of each weights file, strategy and Python file."""
    return with_each_bot(spec, lambda bot: _digest(bot, players))


def same_bot(spec: str, players: int, before: str | None) -> str:
    """A spec for the bot that had this fingerprint. Release 0.1.0 kept none."""
    if before is not None and fingerprint(spec, players) == before:
        return spec
    first = with_each_bot(
        spec, lambda bot: champions.FIRST if bot.lower() == champions.CHAMPION else bot
    )
    if before is None or fingerprint(first, players) == before:
        return first
    raise CribbageError(
        f"--resume cannot go on with {quoted(spec)}: its file has changed or gone since it last "
        "played. Put the file back, or start again with another --out"
    )
