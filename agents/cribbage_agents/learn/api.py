"""The trainer, from Python."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cribbage_agents.bots.specs import Spec
from cribbage_agents.learn.config_file import SECTIONS, Override, flag_overrides
from cribbage_agents.learn.launch import launched
from cribbage_agents.learn.opponents import stand_ins
from cribbage_agents.learn.run import opened
from cribbage_agents.util.processes import stop_requests
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.errors import CribbageError, as_path, quoted, switch

_BOTS = ("opponent", "evaluation.opponents")


def _overrides(settings: Mapping[str, Any], objects: dict[str, Spec]) -> list[Override]:
    """The settings as a config file would hold them. Bots that are objects go into `objects`."""
    overrides: list[Override] = []
    for key, value in settings.items():
        if not isinstance(key, str) or key.lower() in SECTIONS:
            raise CribbageError(f"set takes keys such as 'rules.players', not {quoted(key)}")
        if key.lower() in _BOTS:
            value = stand_ins(value, objects)
        elif isinstance(value, os.PathLike):
            value = os.fspath(value)
        overrides.append((key, list(value) if isinstance(value, tuple) else value))
    return overrides


def train(
    config: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    threads: int | None = None,
    device: str | None = None,
    set: Mapping[str, Any] | None = None,
    resume: bool = False,
    trust: bool = False,
    progress: Progress = quiet,
) -> Path:
    """Do what `cribbage-rl train` does, and return the run's folder."""
    if not isinstance(set or {}, Mapping):
        raise CribbageError(
            f"set must be a dict, such as {{'rules.players': 4}}, not {quoted(set)}"
        )
    objects: dict[str, Spec] = {}
    overrides = flag_overrides(seed, minutes, steps, threads, device) + _overrides(
        set or {}, objects
    )
    source = None if config is None else str(as_path(config))
    folder = None if out is None else as_path(out)
    progress = checked(progress)
    with (
        launched(
            source, folder, overrides, switch("resume", resume), switch("trust", trust)
        ) as launch,
        stop_requests() as stop,
        opened(launch, objects, stop) as run,
    ):
        if not run.train(progress) or run.finish() is None:
            raise KeyboardInterrupt  # The run has been saved.
    return launch.folder
