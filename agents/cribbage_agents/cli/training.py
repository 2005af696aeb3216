"""What `train` does: find the config and the folder, show progress and print the result."""

from collections.abc import Sequence
from pathlib import Path

import typer

from cribbage_agents.arena import wording
from cribbage_agents.arena.summary import Results
from cribbage_agents.cli.output import terminal
from cribbage_agents.cli.output.match import figure
from cribbage_agents.learn import config_file
from cribbage_agents.learn.checkpoint import FILE_NAME, Checkpoint
from cribbage_agents.util import folders
from cribbage_agents.util.processes import joined_ranks, stop_requests
from cribbage_env.errors import CribbageError


def _latest_run() -> Path:
    found = list(folders.RUNS.glob(f"*/{FILE_NAME}"))
    if not found:
        raise CribbageError(f"there is no run in {folders.RUNS}/ to resume; name one with --out")
    return max(found, key=lambda path: path.stat().st_mtime).parent


def _print_results(against: dict[str, Results], folder: Path) -> None:
    if against:
        print(f"{wording.headline(next(iter(against.values())))}; 95% intervals in brackets\n")
        rows = (wording.WIN_RATE, wording.SPREAD)
        terminal.print_table(
            ["Against", *(row.label for row in rows)],
            [
                [name, *(figure(found["bots"][0], row) for row in rows)]
                for name, found in against.items()
            ],
        )
    terminal.note(f"The agent is in {folder}. Give that folder to evaluate as a bot.")


def run(source: str | None, out: Path | None, overrides: Sequence[str], resume: bool) -> None:
    with joined_ranks() as ranks:
        path = config_file.locate(source or "default")
        folder = out or ranks.lead(_latest_run if resume else lambda: folders.fresh_name(path.stem))
        checkpoint = ranks.lead(lambda: Checkpoint.load(folder)) if resume else None
        if checkpoint is not None and source is None:
            config = config_file.parse(checkpoint.config.to_toml(), FILE_NAME, overrides)
        else:
            config = config_file.load(path, overrides)

        from cribbage_agents.learn.run import opened

        with stop_requests() as stop, opened(config, folder, checkpoint, ranks, stop) as training:
            budget = f"{config.steps} steps" if config.steps else f"{config.minutes:g} minutes"
            if ranks.leads:
                terminal.note(f"{'Resuming' if resume else 'Training'} {folder}, for {budget}.")
            with terminal.progress("training", ranks.leads) as show:
                finished = training.train(show)
            against = training.finish() if finished else None
        if against is None:
            terminal.note(f"Saved. {terminal.how_to_resume(folder)}")
            raise typer.Exit(terminal.INTERRUPTED)
        if ranks.leads:
            _print_results(against, folder)
