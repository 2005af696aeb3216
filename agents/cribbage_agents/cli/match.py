"""What `evaluate` does: play, save as it goes, and keep what is finished whatever happens."""

import contextlib
import dataclasses
import json
import time
from pathlib import Path
from typing import Any

import typer

from cribbage_agents.arena import packing, wording
from cribbage_agents.arena.league import with_added
from cribbage_agents.arena.plan import Plan, usual_games
from cribbage_agents.arena.progress import (
    FILE_NAME,
    OWN_FILES,
    MatchProgress,
    write_reports,
    writing,
)
from cribbage_agents.arena.runner import Runner, seated
from cribbage_agents.arena.summary import Results, sequential_test, summarise
from cribbage_agents.bots.code import code_in
from cribbage_agents.bots.process.subprocess_policy import BotFault
from cribbage_agents.cli.output import terminal
from cribbage_agents.cli.output.match import print_results
from cribbage_agents.util import outputs, trust
from cribbage_agents.util.processes import cores, joined_ranks, stop_requests
from cribbage_agents.util.signals import Stopped
from cribbage_env.errors import CribbageError

_SAVE_SECONDS = 2
_FREE_TO_CHANGE = ("games", "time_limit", "forfeit", "names")
GATE_FAILED = 3


def _changed(
    stored: MatchProgress, settings: dict[str, Any], records: Path | None, out: Path
) -> Plan:
    """The stored plan with the settings that `--resume` may change."""
    kept, settings = stored.plan, dict(settings)
    if settings.get("bots") == kept.bots[: len(kept.bots) - kept.added]:
        del settings["bots"]  # The command that began a league still carries it on.
    if added := settings.pop("add", None):
        kept = with_added(kept, added, settings.pop("names", None), settings.pop("partners", ()))
    plan = dataclasses.replace(kept, **settings)
    for key in settings:
        if key not in _FREE_TO_CHANGE and getattr(plan, key) != getattr(kept, key):
            what = key.replace("_", " ")
            raise CribbageError(f"--resume cannot change the {what} of the match in {out}")
    if plan.sets < max(tally.sets for tally in stored.tallies):
        raise CribbageError(f"the match in {out} has already played more than --games {plan.games}")
    if records and not (stored.records and records.resolve() == stored.records.path.resolve()):
        raise CribbageError(f"--resume cannot change the records file of the match in {out}")
    return plan


def _check_trust(
    stored: MatchProgress, settings: dict[str, Any], records: Path | None, out: Path
) -> None:
    """What the command names again, the user has asked for."""
    named = [bot for key in ("bots", "partners", "add") for bot in settings.get(key, ())]
    asked = trust.running(code_in(*named, settings.get("discarder", "")))
    if records is not None:
        asked.append(writing(records))
    actions = [action for action in stored.actions_to_trust(out) if action not in asked]
    trust.check(out, actions, "name the same in the command again")


def _open(
    settings: dict[str, Any],
    records: Path | None,
    out: Path | None,
    resume: bool,
    gate: bool,
    trusted: bool,
    stack: contextlib.ExitStack,
) -> tuple[MatchProgress, Plan]:
    """Claim the outputs. Returns the progress so far, and the plan whose bots are to be seated."""
    # A command that names its bots can start the match as well as carry it on.
    resume = resume and out is not None and ((out / FILE_NAME).exists() or "bots" not in settings)
    if "add" in settings and not resume:
        raise CribbageError("--add needs --resume, and the folder of a stored league as --out")
    if out is not None:
        stack.enter_context(outputs.claim(out, folder=True, resume=resume))
    if out is not None and resume:
        progress = MatchProgress.load(out)
        plan = _changed(progress, settings, records, out)
        if not trusted:
            _check_trust(progress, settings, records, out)
    else:
        usual: dict[str, Any] = {"bots": (), "games": usual_games(settings.get("sprt"))}
        plan = Plan(**usual | settings)
        progress = MatchProgress.new(plan, records)
    if gate and plan.sprt is None:
        raise CribbageError("--gate needs a sequential test, such as --sprt=-0.01,0")
    if progress.records is not None:
        advice = "choose another file for the records"
        stack.enter_context(outputs.claim(progress.records.path, resume=resume, advice=advice))
        progress.rewind_records()
    progress.change_plan(plan)
    return progress, progress.pin_bots()


def _remark(progress: MatchProgress) -> str:
    test = sequential_test(progress.plan, progress.tallies[0])
    return f"{progress.games:,} games" + (f", {wording.ratio(test)}" if test else "")


def _play(runner: Runner, progress: MatchProgress, out: Path | None) -> CribbageError | None:
    """Returns what cut the match short: a bot's fault, or a failure to write."""
    plan, leads, saved_at = progress.plan, runner.ranks.leads, time.monotonic()
    total, failure = plan.sets * plan.games_per_set * len(plan.matches), None
    with terminal.progress("playing", leads) as show:
        try:
            for lines in runner.run(progress.tallies):
                if not leads or failure:
                    continue
                show(progress.games / total, _remark(progress))
                try:
                    if progress.records is not None:
                        progress.records.append(lines)
                    if out and time.monotonic() - saved_at >= _SAVE_SECONDS:
                        progress.save(out, playing=True)
                        saved_at = time.monotonic()
                except CribbageError as error:
                    failure = error
                    runner.stop.set()  # So that every rank leaves the loop together.
        except BotFault as fault:
            return failure or fault
    return failure


def _keep(progress: MatchProgress, results: Results, out: Path | None) -> None:
    with contextlib.ExitStack() as stack:
        if out is None:
            if results["complete"] or not progress.games:
                return
            out = stack.enter_context(outputs.claim_in_runs("match"))
            trust.sign(out, progress.actions_to_trust(out))
        progress.save(out, playing=False)
        write_reports(out, results)
    if results["complete"]:
        terminal.note(f"The report is {out / 'report.html'}")
    else:
        terminal.note(f"{progress.games:,} games are kept. {terminal.how_to_resume(out)}")


def _report(
    progress: MatchProgress, error: CribbageError | None, out: Path | None, as_json: bool
) -> bool:
    """Print the results, and then keep them. Returns whether they are complete."""
    results = summarise(progress.plan, progress.tallies)
    if error is not None:
        results["error"] = str(error)
    try:
        print(json.dumps(results)) if as_json else print_results(results)
    finally:
        if error is not None and not isinstance(error, BotFault):
            raise error  # The records may lack games, so the last save is the one to resume from.
        _keep(progress, results, out)
    return bool(results["complete"])


def run(
    settings: dict[str, Any],
    threads: int | None,
    as_json: bool,
    records: Path | None,
    out: Path | None,
    resume: bool,
    gate: bool,
    trusted: bool,
) -> None:
    if resume and out is None:
        raise CribbageError("--resume needs --out, the folder of the match to carry on")
    if out and records and records.resolve() in [(out / name).resolve() for name in OWN_FILES]:
        raise CribbageError(f"--records cannot be {records}: --out writes that file itself")
    with joined_ranks() as ranks, stop_requests() as stop, contextlib.ExitStack() as stack:
        progress, to_seat = ranks.lead(
            lambda: _open(settings, records, out, resume, gate, trusted, stack), packing.START
        )
        try:
            players = stack.enter_context(seated(to_seat, stop))
        except Stopped:
            raise typer.Exit(terminal.INTERRUPTED) from None
        if out is not None:
            ranks.lead(lambda: progress.save(out, playing=True))
            ranks.lead(lambda: trust.sign(out, progress.actions_to_trust(out)))
        runner = Runner(
            progress.plan, players, threads or cores(), ranks, stop, bool(progress.records)
        )
        fault = _play(runner, progress, out)
        complete = ranks.lead(lambda: _report(progress, fault, out, as_json))
    if fault is not None and ranks.leads:
        terminal.note(f"error: {fault}")
    if not complete:
        raise typer.Exit(terminal.INTERRUPTED if fault is None else 1)
    if gate and (sequential_test(progress.plan, progress.tallies[0]) or {})["accepted"] != "upper":
        raise typer.Exit(GATE_FAILED)
