"""Whether a stored match or run may start the code that it names.

As Jupyter does for notebooks, we sign that code with a secret that only this user has.
"""

import contextlib
import hmac
import json
import secrets
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from cribbage_env import files
from cribbage_env.errors import CribbageError

FILE_NAME = "signatures.json"
_FORMAT = 1
_MAX_CHARACTERS = 1_000_000


def _secret_file() -> Path:
    return platformdirs.user_data_path("cribbage-rl", appauthor=False) / "secret"


def _make_secret() -> None:
    import filelock

    path = _secret_file()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with filelock.FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with files.replacing_by_name(path) as partial:
                partial.chmod(0o600)
                partial.write_text(secrets.token_hex(32))


def _signatures(folder: Path, action: str) -> set[str]:
    """One ties the action to this folder, and one to the working directory. Either will do.

    So a folder may be moved, or resumed from elsewhere. But a copy that comes back inside someone
    else's project is not trusted, since `bot.py` there is another file.
    """
    secret = _secret_file().read_bytes()
    places = {"folder": folder.resolve(), "working directory": Path.cwd()}
    messages = [json.dumps([kind, str(place), action]) for kind, place in places.items()]
    return {hmac.new(secret, message.encode(), "sha256").hexdigest() for message in messages}


def _is_signed(folder: Path, action: str) -> bool:
    try:
        stored = json.loads(files.read_text(folder / FILE_NAME, _MAX_CHARACTERS))
        return not _signatures(folder, action).isdisjoint(stored["signatures"])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return False


def running(code: Iterable[str]) -> list[str]:
    """The action of running each of these commands and classes."""
    return [f"run {name!r}" for name in code]


def sign(folder: Path, actions: Iterable[str]) -> None:
    """Note in the folder that this user has asked for these actions."""
    actions = list(actions)
    # Where no secret can be kept, the work still goes on, and a resume will ask for --trust.
    with contextlib.suppress(OSError, CribbageError):
        if not actions:
            (folder / FILE_NAME).unlink(missing_ok=True)
            return
        _make_secret()
        signatures = {signature for action in actions for signature in _signatures(folder, action)}
        stored = {"format": _FORMAT, "signatures": sorted(signatures)}
        files.write(folder / FILE_NAME, json.dumps(stored) + "\n")


def check(folder: Path, actions: Iterable[str], name_again: str) -> None:
    """Refuse actions that this user has not signed. `name_again` says how else to ask for them."""
    unsigned = [action for action in dict.fromkeys(actions) if not _is_signed(folder, action)]
    if unsigned:
        raise CribbageError(
            f"resuming {folder} would {' and '.join(unsigned)}, and nothing shows that you asked "
            f"for that on this machine. If you trust it, add --trust, or {name_again}"
        )
