"""What `train` prints: its progress and its result."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import typer

from cribbage_agents.arena import wording
from cribbage_agents.cli.output import terminal
from cribbage_agents.learn.config_file import Override
from cribbage_agents.learn.launch import Launch, launched
from cribbage_agents.util.processes import stop_requests


def _print_matches(after: Mapping[str, Any], before: Mapping[str, Any]) -> None:
    """Each holds the results against each opponent. A run of 0.1.0 has none from `before`."""
    print(f"{wording.headline(next(iter(after.values())))}; 95% intervals in brackets\n")
    figures = (wording.WIN_RATE, wording.SPREAD)
    rows = []
    for name in after:
        for when, against in (("before", before), ("after", after)):
            if name in against:
                agent = against[name]["bots"][0]
                rows.append([name, when, *(wording.figure(agent, figure) for figure in figures)])
    terminal.print_table(["Against", "Training", *(figure.label for figure in figures)], rows)


def _print_results(final: Mapping[str, Any], launch: Launch) -> None:
    before = final["before"]
    if final["against"]:
        _print_matches(final["against"], before["against"])
    if "exploitability" in final:
        line = f"Exploitability: {final['exploitability']:.4f} points a deal"
        if "exploitability" in before:
            line += f", from {before['exploitability']:.4f} before training"
        print(line)
    bot = "+".join([str(launch.folder), *launch.config.outside_classes.values()])
    how = repr(bot) if launch.config.outside_classes else "that folder"
    terminal.note(f"The agent is in {launch.folder}. Give {how} to evaluate as a bot.")


def run(
    source: str | None, out: Path | None, overrides: Sequence[Override], resume: bool, trust: bool
) -> None:
    with launched(source, out, overrides, resume, trust) as launch:
        from cribbage_agents.learn.run import opened

        config = launch.config
        folder = launch.folder
        leads = launch.ranks.leads
        with stop_requests() as stop, opened(launch, {}, stop) as training:
            budget = f"{config.steps} steps" if config.steps else f"{config.minutes:g} minutes"
            if leads:
                verb = "Resuming" if launch.checkpoint else "Training"
                terminal.note(f"{verb} {folder}, for {budget}.")
            with terminal.progress("training", leads) as show:
                finished = training.train(show)
            final = training.finish() if finished else None
        if final is None:
            terminal.note(f"Saved. {terminal.how_to_resume(folder)}")
            raise typer.Exit(terminal.INTERRUPTED)
        if leads:
            _print_results(final, launch)
