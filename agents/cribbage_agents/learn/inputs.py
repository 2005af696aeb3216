"""The files that a run reads afresh when it resumes: its teacher, and the user's classes."""

from collections.abc import Mapping
from pathlib import Path

from cribbage_agents.agent.weights import CODE_FOLDER
from cribbage_agents.bots.fingerprint import fingerprint
from cribbage_agents.learn.config import Config
from cribbage_agents.util import user_code
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted


def digests(config: Config) -> dict[str, str]:
    """By their keys in `[learner]`."""
    found = {key: user_code.digest(name) for key, name in config.outside_classes.items()}
    teacher = "" if config.outside_learner else getattr(config.learner, "teacher", "")
    if teacher:
        found["teacher"] = fingerprint(teacher, config.rules.players)
    return found


def check_unchanged(config: Config, before: Mapping[str, str], folder: Path) -> None:
    """`before` are the `digests` in the checkpoint. Release 0.1.0 kept none."""
    for key, digest in digests(config).items():
        if not digest or not before.get(key) or digest == before[key]:
            continue
        name = quoted(getattr(config.learner, key))
        if key == "teacher":
            raise CribbageError(
                f"--resume cannot go on with the teacher {name}: its file has changed or gone "
                "since the run began. Put it back, or start a new run with --set start_from=RUN"
            )
        raise CribbageError(
            f"--resume cannot go on with {name}: its file, or one that it imports, has changed "
            f"since the run began. The files as they were are in {folder / CODE_FOLDER}"
        )


def keep_code(config: Config, folder: Path) -> None:
    """Copy the user's classes into the run, whose weights play only with those very files."""
    for key, name in config.outside_classes.items():
        role = "learner" if key == "name" else key
        for path, source in user_code.sources(name).items():
            copy = folder / CODE_FOLDER / role / path
            with files.explained("write", copy):
                copy.parent.mkdir(parents=True, exist_ok=True)
            if not copy.exists():
                files.write(copy, source)
