"""From what the user asked for to a run: its folder, its config and its checkpoint."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cribbage_agents.agent.weights import Weights
from cribbage_agents.learn import config_file, migrations, stored_code
from cribbage_agents.learn.checkpoint import FILE_NAME, KIND, Checkpoint
from cribbage_agents.learn.config import Config
from cribbage_agents.learn.config_file import Override
from cribbage_agents.learn.opponents import champions_to_seat
from cribbage_agents.learn.start_from import as_started, starting_weights
from cribbage_agents.util import outputs, tensor_files
from cribbage_agents.util.processes import Packing, ProcessGroup, joined_ranks
from cribbage_env.errors import CribbageError

_Claimed = tuple[Path, Checkpoint | None]


@dataclasses.dataclass(frozen=True)
class Launch:
    config: Config
    folder: Path
    ranks: ProcessGroup
    checkpoint: Checkpoint | None  # To carry on from.
    start_from: Weights | None
    champions: dict[str, str]  # As a checkpoint's origin holds them.


def _latest_run() -> Path:
    # `solve` has a checkpoint of the same name. One that is damaged is a run's, to be reported.
    paths = outputs.RUNS.glob(f"*/{FILE_NAME}")
    found = [path for path in paths if tensor_files.peek(path).get("kind", KIND) == KIND]
    if not found:
        raise CribbageError(f"there is no run in {outputs.RUNS}/ to resume; name one with --out")
    return max(found, key=lambda path: path.stat().st_mtime).parent


def _claim(
    config: Path | None, out: Path | None, resume: bool, stack: contextlib.ExitStack
) -> _Claimed:
    """Claim the run's folder. Returns it, and its checkpoint if there is one to carry on from."""
    if out is None and not resume:
        stem = config.stem if config else "default"
        return stack.enter_context(outputs.claim_in_runs(stem)), None
    folder = out or _latest_run()
    advice = "choose another --out, or add --resume"
    if resume and not (folder / FILE_NAME).exists():
        if config is None:
            raise CribbageError(
                f"{folder} has no {FILE_NAME} to resume; add --config to start a run there"
            )
        resume = False
        advice = f"it has no {FILE_NAME} to resume"
    stack.enter_context(outputs.claim(folder, folder=True, resume=resume, advice=advice))
    return folder, Checkpoint.load(folder) if resume else None


def _pack(claimed: _Claimed) -> dict[str, Any]:
    folder, checkpoint = claimed
    return {"folder": str(folder), "checkpoint": checkpoint.pack() if checkpoint else None}


def _unpack(data: dict[str, Any]) -> _Claimed:
    checkpoint = Checkpoint.unpack(*data["checkpoint"]) if data["checkpoint"] else None
    return Path(data["folder"]), checkpoint


def _with_first_defaults(config: Config, checkpoint: Checkpoint, given: Sequence[str]) -> Config:
    """A run keeps the defaults that it began with, though a later release has changed them."""
    first = checkpoint.config
    both_rollout = config.learner_name == first.learner_name == "rollout"
    if checkpoint.origin.config_format != 1 or not both_rollout:
        return config
    defaults = type(config.learner)()
    kept: list[Override] = []
    for key, value in migrations.FORMAT_1_DEFAULTS.items():
        began_with_it = getattr(first.learner, key) == value
        is_default = getattr(config.learner, key) == getattr(defaults, key)
        if began_with_it and is_default and f"learner.{key}" not in given:
            kept.append((f"learner.{key}", value))
    return config_file.parse(config.to_toml(), FILE_NAME, kept)


@contextlib.contextmanager
def launched(
    source: str | None, out: Path | None, overrides: Sequence[Override], resume: bool, trust: bool
) -> Iterator[Launch]:
    """Hold the run's folder. `source` is a config's path or a preset's name."""
    with joined_ranks() as ranks, contextlib.ExitStack() as stack:
        path = config_file.locate(source or "default")
        folder, checkpoint = ranks.lead(
            lambda: _claim(path if source else None, out, resume, stack), Packing(_pack, _unpack)
        )
        start = None
        given = [config_file.read_override(override)[0] for override in overrides]
        if checkpoint is None:
            config = config_file.load(path, overrides)
            if config.start_from:
                config, start = starting_weights(config)
        else:
            if source is None:
                config = config_file.parse(checkpoint.config.to_toml(), FILE_NAME, overrides)
                if not trust:
                    ranks.lead(lambda: stored_code.check(folder, config, given))
            else:
                config = as_started(config_file.load(path, overrides), checkpoint.config)
                config = _with_first_defaults(config, checkpoint, given)
            checkpoint.check_continues(config, ranks.size)
        champions = champions_to_seat(config, checkpoint, given)
        yield Launch(config, folder, ranks, checkpoint, start, champions)
