"""What `evaluate` does: play, save as it goes, and keep what is finished whatever happens."""

import contextlib
import dataclasses
import json
import time
from pathlib import Path
from typing import Any

import typer

from cribbage_agents.arena.plan import Plan, usual_games
from cribbage_agents.arena.progress import OWN_FILES, MatchProgress, write_reports
from cribbage_agents.arena.runner import Runner, seated
from cribbage_agents.arena.summary import summarise
from cribbage_agents.bots.child import Stopped
from cribbage_agents.bots.subprocess_policy import BotFault
from cribbage_agents.cli.output import terminal
from cribbage_agents.cli.output.match import print_results
from cribbage_agents.util import folders
from cribbage_agents.util.processes import cores, joined_ranks, stop_requests
from cribbage_env.errors import CribbageError

_SAVE_SECONDS = 2
_FREE_TO_CHANGE = ("games", "time_limit", "forfeit")


def _ledger(settings: dict[str, Any], records: Path | None, resumed: Path | None) -> MatchProgress:
    if resumed is None:
        usual: dict[str, Any] = {"bots": (), "games": usual_games(settings.get("sprt"))}
        return MatchProgress.new(Plan(**usual | settings), records)
    ledger = MatchProgress.load(resumed)
    plan = dataclasses.replace(ledger.plan, **settings)
    for key, value in vars(plan).items():
        if key not in _FREE_TO_CHANGE and value != getattr(ledger.plan, key):
            raise CribbageError(f"--resume cannot change the {key} of the match in {resumed}")
    if plan.sets < max(tally.sets for tally in ledger.tallies):
        raise CribbageError(
            f"the match in {resumed} has already played more than --games {plan.games}"
        )
    if records and not (ledger.records and records.resolve() == ledger.records.resolve()):
        raise CribbageError(f"--resume cannot change the records file of the match in {resumed}")
    return dataclasses.replace(ledger, plan=plan)


def _play(runner: Runner, ledger: MatchProgress, out: Path | None) -> BotFault | None:
    plan, leads, saved_at = ledger.plan, runner.ranks.leads, time.monotonic()
    total = plan.sets * plan.games_per_set * len(plan.matches)
    with terminal.progress("playing", leads) as show:
        try:
            for lines in runner.run(ledger.tallies):
                if leads:
                    ledger.record(lines)
                    show(ledger.games / total, f"{ledger.games:,} games")
                if leads and out and time.monotonic() - saved_at >= _SAVE_SECONDS:
                    ledger.save(out)
                    saved_at = time.monotonic()
        except BotFault as fault:
            return fault
    return None


def _report(ledger: MatchProgress, fault: BotFault | None, out: Path | None, as_json: bool) -> bool:
    """Print and keep the results. Returns whether they are complete."""
    results = summarise(ledger.plan, ledger.tallies)
    if fault is not None:
        results["error"] = str(fault)
    if ledger.records and not ledger.games:
        ledger.records.unlink(missing_ok=True)  # It is empty, and would stand in a retry's way.
    with contextlib.ExitStack() as stack:
        if out is None and ledger.games and not results["complete"]:
            out = folders.fresh_name("match")
            stack.enter_context(folders.claimed(out, resume=False))
        try:
            if out is not None:
                ledger.save(out)
                write_reports(out, results)
        finally:
            print(json.dumps(results)) if as_json else print_results(results)
    if out is not None and results["complete"]:
        terminal.note(f"The report is {out / 'report.html'}")
    elif out is not None:
        terminal.note(f"{ledger.games:,} games are kept. {terminal.how_to_resume(out)}")
    return bool(results["complete"])


def run(
    settings: dict[str, Any],
    threads: int | None,
    as_json: bool,
    records: Path | None,
    out: Path | None,
    resume: bool,
) -> None:
    if resume and out is None:
        raise CribbageError("--resume needs --out, the folder of the match to carry on")
    if out and records and records.resolve() in [(out / name).resolve() for name in OWN_FILES]:
        raise CribbageError(f"--records cannot be {records}: --out writes that file itself")
    with joined_ranks() as ranks, stop_requests() as stop, contextlib.ExitStack() as stack:
        ledger = ranks.lead(lambda: _ledger(settings, records, out if resume else None))
        try:
            players = stack.enter_context(seated(ledger.plan, stop))
        except Stopped:
            raise typer.Exit(terminal.INTERRUPTED) from None
        if out is not None:
            ranks.lead(lambda: stack.enter_context(folders.claimed(out, resume)))
        ranks.lead(ledger.open_records)
        if out is not None:
            ranks.lead(lambda: ledger.save(out))
        runner = Runner(ledger.plan, players, threads or cores(), ranks, stop, bool(ledger.records))
        fault = _play(runner, ledger, out)
        complete = ranks.lead(lambda: _report(ledger, fault, out, as_json))
    if fault is not None and ranks.leads:
        terminal.note(f"error: {fault}")
    if not complete:
        raise typer.Exit(terminal.INTERRUPTED if fault is None else 1)
