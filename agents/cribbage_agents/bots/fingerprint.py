"""Telling whether a name still means the bot that it meant when a match or a run began."""

import hashlib
import os
from pathlib import Path

from cribbage_agents.agent import champions, snapshots, weights
from cribbage_agents.baselines.choose import BASELINES
from cribbage_agents.bots.code import plain_bots
from cribbage_agents.bots.specs import as_path, is_stored, may_be_a_path, with_each_bot
from cribbage_agents.bots.trained import split_classes
from cribbage_agents.rank_game import tabular
from cribbage_agents.util import plugins, tensor_files, user_code
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.files import explained


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _class_digest(spec: str, with_imports: bool) -> str:
    """Of its file, the user's files that it imports, and any file that an argument names."""
    sources = list(user_code.sources(spec).values())  # Its own file comes first.
    if not with_imports:
        sources = sources[:1]
    digests = [hashlib.sha256(source).hexdigest() for source in sources]
    _, _, args, kwargs = plugins.parse(spec)
    for argument in (*args, *kwargs.values()):
        if isinstance(argument, str) and os.path.isfile(as_path(argument)):  # noqa: PTH113
            digests.append(_sha256(as_path(argument)))
    return " ".join(digests) or spec


def _digest(spec: str, players: int, with_imports: bool) -> str:
    if spec.lower() in BASELINES or spec.lower().startswith("cmd:"):
        return spec
    path = champions.find(spec, players) or as_path(spec)
    with explained("read", path):
        path = snapshots.named(path) or path
        for stored in (path / tabular.FILE_NAME, path / weights.FILE_NAME, path):
            if may_be_a_path(spec) and stored.is_file():
                return tensor_files.checksum(stored)
        run, classes = split_classes(spec)
        if classes and is_stored(run):
            return " ".join(_digest(part, players, with_imports) for part in (run, *classes))
        return _class_digest(spec, with_imports) if plugins.names_a_class(spec) else spec


def fingerprint(spec: str, players: int, with_imports: bool = True) -> str:
    """The spec, with a digest in place of each weights file, strategy and Python file."""
    return with_each_bot(spec, lambda bot: _digest(bot, players, with_imports))


def _fits(spec: str, players: int, before: str) -> bool:
    """Release 0.1.0 left a class's imports out of its fingerprint."""
    return any(fingerprint(spec, players, imports) == before for imports in (True, False))


def check_unchanged(spec: str, players: int, before: str | None) -> None:
    """Refuse a bot that no longer has its fingerprint. The oldest stored files hold none."""
    if before is not None and not _fits(spec, players, before):
        raise CribbageError(
            f"--resume cannot go on with {quoted(spec)}: its file, or one that it imports, has "
            "changed or gone since it last played. Put the file back, or start again with "
            "another --out"
        )


def names_the_champion(spec: str) -> bool:
    return any(bot.lower() == champions.CHAMPION for bot in plain_bots(spec))


def with_champion(spec: str, players: int, numbered: str) -> str:
    """Today's spec for a bot that was named when `champion` meant this numbered one."""
    if numbered not in champions.NAMES:
        raise CribbageError(f"this version has no champion {quoted(numbered)}; upgrade cribbage-rl")
    if numbered == champions.LATEST[players] or not names_the_champion(spec):
        return spec
    return with_each_bot(spec, lambda bot: numbered if bot.lower() == champions.CHAMPION else bot)


def released_champion(players: int, first_release: bool) -> str:
    """What `champion` meant in each of the two releases 0.1.0, which stored no numbered name."""
    if players != 2:
        return f"champion-{players}p-v1"
    return champions.FIRST if first_release else champions.SECOND


def champion_that_played(spec: str, players: int, before: str | None) -> str:
    """Which one they meant by this bot. The second also carried on the first one's matches."""
    first = released_champion(players, first_release=True)
    if before is None or _fits(with_champion(spec, players, first), players, before):
        return first
    return released_champion(players, first_release=False)
