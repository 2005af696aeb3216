"""What `train` does: find the config and the folder, show progress and print the result."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import typer

from cribbage_agents.arena import wording
from cribbage_agents.arena.summary import Results
from cribbage_agents.cli.output import terminal
from cribbage_agents.learn import config_file
from cribbage_agents.learn.checkpoint import FILE_NAME, KIND, Checkpoint
from cribbage_agents.util import outputs, tensor_files
from cribbage_agents.util.processes import joined_ranks, stop_requests
from cribbage_env.errors import CribbageError


def _latest_run() -> Path:
    # `solve` has a checkpoint of the same name. One that is damaged is a run's, to be reported.
    paths = outputs.RUNS.glob(f"*/{FILE_NAME}")
    found = [path for path in paths if tensor_files.peek(path).get("kind", KIND) == KIND]
    if not found:
        raise CribbageError(f"there is no run in {outputs.RUNS}/ to resume; name one with --out")
    return max(found, key=lambda path: path.stat().st_mtime).parent


def _open(
    config: Path | None, out: Path | None, resume: bool, stack: contextlib.ExitStack
) -> tuple[Path, Checkpoint | None]:
    """Claim the run's folder. Returns it, and its checkpoint if there is one to carry on from."""
    if out is None and not resume:
        return stack.enter_context(
            outputs.claim_in_runs(config.stem if config else "default")
        ), None
    folder, advice = out or _latest_run(), "choose another --out, or add --resume"
    if resume and not (folder / FILE_NAME).exists():
        if config is None:
            raise CribbageError(
                f"{folder} has no {FILE_NAME} to resume; add --config to start a run there"
            )
        resume, advice = False, f"it has no {FILE_NAME} to resume"
    stack.enter_context(outputs.claim(folder, folder=True, resume=resume, advice=advice))
    return folder, Checkpoint.load(folder) if resume else None


def _print_results(against: dict[str, Results], folder: Path) -> None:
    if against:
        print(f"{wording.headline(next(iter(against.values())))}; 95% intervals in brackets\n")
        rows = (wording.WIN_RATE, wording.SPREAD)
        terminal.print_table(
            ["Against", *(row.label for row in rows)],
            [
                [name, *(wording.figure(found["bots"][0], row) for row in rows)]
                for name, found in against.items()
            ],
        )
    terminal.note(f"The agent is in {folder}. Give that folder to evaluate as a bot.")


def run(source: str | None, out: Path | None, overrides: Sequence[str], resume: bool) -> None:
    with joined_ranks() as ranks, contextlib.ExitStack() as stack:
        path = config_file.locate(source or "default")
        folder, checkpoint = ranks.lead(lambda: _open(path if source else None, out, resume, stack))
        if checkpoint is not None and source is None:
            config = config_file.parse(checkpoint.config.to_toml(), FILE_NAME, overrides)
        else:
            config = config_file.load(path, overrides)
        if checkpoint is not None:
            checkpoint.check_continues(config, ranks.size)

        from cribbage_agents.learn.run import opened

        with stop_requests() as stop, opened(config, folder, checkpoint, ranks, stop) as training:
            budget = f"{config.steps} steps" if config.steps else f"{config.minutes:g} minutes"
            if ranks.leads:
                terminal.note(f"{'Resuming' if checkpoint else 'Training'} {folder}, for {budget}.")
            with terminal.progress("training", ranks.leads) as show:
                finished = training.train(show)
            against = training.finish() if finished else None
        if against is None:
            terminal.note(f"Saved. {terminal.how_to_resume(folder)}")
            raise typer.Exit(terminal.INTERRUPTED)
        if ranks.leads:
            _print_results(against, folder)
