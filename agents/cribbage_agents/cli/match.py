"""What `evaluate` does: play, save as it goes, and keep what is finished whatever happens."""

import contextlib
import copy
import dataclasses
import json
import time
from pathlib import Path

import typer

from cribbage_agents.arena import packing, resuming, wording
from cribbage_agents.arena.plan import Plan, fresh_seed, usual_games
from cribbage_agents.arena.progress import FILE_NAME, OWN_FILES, MatchProgress, write_reports
from cribbage_agents.arena.resuming import Settings
from cribbage_agents.arena.runner import Runner, seated
from cribbage_agents.arena.summary import Results, sequential_test, share_done, summarise
from cribbage_agents.bots.process.subprocess_policy import BotFault
from cribbage_agents.cli.output import terminal
from cribbage_agents.cli.output.match import print_results
from cribbage_agents.util import outputs, trust
from cribbage_agents.util.processes import cores, joined_ranks, stop_requests
from cribbage_agents.util.signals import Stopped
from cribbage_env.errors import CribbageError

_SAVE_SECONDS = 2
FAULT = 1
GATE_FAILED = 3


@dataclasses.dataclass(frozen=True)
class Options:
    """Those of the command that do not decide the results."""

    threads: int | None
    json: bool
    records: Path | None
    out: Path | None
    resume: bool
    gate: bool
    trust: bool


def _check_paths(options: Options) -> None:
    out, records = options.out, options.records
    if options.resume and out is None:
        raise CribbageError("--resume needs --out, the folder of the match to carry on")
    if out and records and records.resolve() in [(out / name).resolve() for name in OWN_FILES]:
        raise CribbageError(f"--records cannot be {records}: --out writes that file itself")


def _claim_records(path: Path, resume: bool, stack: contextlib.ExitStack) -> None:
    advice = "choose another file for the records"
    stack.enter_context(outputs.claim(path, resume=resume, advice=advice))


def _begin(settings: Settings, options: Options, stack: contextlib.ExitStack) -> MatchProgress:
    for key in ("add", "remove"):
        if key in settings:
            raise CribbageError(f"--{key} needs --resume, and a stored league's folder as --out")
    if options.out is not None:
        stack.enter_context(outputs.claim(options.out, folder=True))
    games = usual_games(settings.get("sprt"), settings.get("minutes"), "aivat" in settings)
    usual: Settings = {"bots": (), "games": games, "seed": fresh_seed()}
    plan = Plan(**usual | settings)
    if options.records is not None:
        _claim_records(options.records, False, stack)
    return MatchProgress.new(plan, options.records)


def _carry_on(
    settings: Settings, options: Options, out: Path, stack: contextlib.ExitStack
) -> MatchProgress:
    stack.enter_context(outputs.claim(out, folder=True, resume=True))
    stored = MatchProgress.load(out)
    progress = resuming.changed(stored, settings, options.records, out)
    if not options.trust:
        resuming.check_trust(progress, settings, options.records, out)
    if stored.records is not None:
        _claim_records(stored.records.path, True, stack)
        stored.rewind_records()
        progress.records = copy.copy(stored.records)
    return progress


def _open(settings: Settings, options: Options, stack: contextlib.ExitStack) -> MatchProgress:
    """Claim the outputs, and return the progress so far."""
    out = options.out
    # A command that names its bots can start the match as well as carry it on.
    if options.resume and out and ((out / FILE_NAME).exists() or "bots" not in settings):
        progress = _carry_on(settings, options, out, stack)
    else:
        progress = _begin(settings, options, stack)
    if options.gate and progress.plan.sprt is None:
        raise CribbageError("--gate needs a sequential test, such as --sprt=-0.01,0")
    progress.pin_bots()
    return progress


def _save_and_sign(progress: MatchProgress, out: Path, playing: bool) -> None:
    progress.save(out, playing)
    trust.sign(out, progress.actions(out))


def _remark(progress: MatchProgress) -> str:
    games = f"{progress.games:,} games"
    test = sequential_test(progress.plan, progress.tallies[0])
    return f"{games}, {wording.ratio(test)}" if test else games


def _play(runner: Runner, progress: MatchProgress, out: Path | None) -> CribbageError | None:
    """Returns what cut the match short: a bot's fault, or a failure to write."""
    saved_at = time.monotonic()
    failure = None
    with terminal.progress("playing", runner.ranks.leads) as show:
        try:
            for lines in runner.run(progress.tallies):
                if not runner.ranks.leads or failure:
                    continue
                show(share_done(progress.plan, progress.tallies), _remark(progress))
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
        _save_and_sign(progress, out, playing=False)
        write_reports(out, results)
    if results["complete"]:
        terminal.note(f"The report is {out / 'report.html'}")
    else:
        terminal.note(f"{progress.games:,} games are kept. {terminal.how_to_resume(out)}")


def _go_back(league: MatchProgress, out: Path) -> None:
    """Leave the league as it was before this command added to it."""
    if league.records is not None:
        league.records.drop_the_rest()
    _save_and_sign(league, out, playing=False)
    terminal.note(f"Nothing was added: the league in {out} is as it was.")


def _report(progress: MatchProgress, error: CribbageError | None, options: Options) -> bool:
    """Print the results, and keep them even if that fails. Returns whether they are complete."""
    undone = progress.before_adding if isinstance(error, BotFault) else None
    shown = undone or progress
    results = summarise(shown.plan, shown.tallies)
    if error is not None:
        results["error"] = str(error)
    try:
        if options.json:
            print(json.dumps(results))
        else:
            print_results(results)
    finally:
        if error is not None and not isinstance(error, BotFault):
            raise error  # The records may lack games, so the last save is the one to resume from.
        if undone and options.out:
            _go_back(undone, options.out)
        else:
            _keep(progress, results, options.out)
    return bool(results["complete"])


def _passes(progress: MatchProgress) -> bool:
    test = sequential_test(progress.plan, progress.tallies[0])
    return test is not None and test["accepted"] == "upper"


def run(settings: Settings, options: Options) -> None:
    _check_paths(options)
    out = options.out
    with joined_ranks() as ranks, stop_requests() as stop, contextlib.ExitStack() as stack:
        progress = ranks.lead(lambda: _open(settings, options, stack), packing.START)
        try:
            players = stack.enter_context(seated(progress.plan, stop))
        except Stopped:
            raise typer.Exit(terminal.INTERRUPTED) from None
        threads = options.threads or cores()
        runner = Runner(progress.plan, players, threads, ranks, stop, bool(progress.records))
        if out is not None:
            ranks.lead(lambda: _save_and_sign(progress, out, playing=True))
        fault = _play(runner, progress, out)
        complete = ranks.lead(lambda: _report(progress, fault, options))
    if fault is not None:
        if ranks.leads:
            terminal.note(f"error: {fault}")
        raise typer.Exit(FAULT)
    if not complete:
        raise typer.Exit(terminal.INTERRUPTED)
    if options.gate and not _passes(progress):
        raise typer.Exit(GATE_FAILED)
