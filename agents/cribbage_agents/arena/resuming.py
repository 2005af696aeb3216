"""Carrying on a stored match: what may be changed, and what must first be trusted."""

import copy
import dataclasses
from pathlib import Path
from typing import Any

from cribbage_agents.arena.league import with_added
from cribbage_agents.arena.progress import MatchProgress, writing
from cribbage_agents.bots.code import code_in
from cribbage_agents.util import trust
from cribbage_env.errors import CribbageError

_FREE_TO_CHANGE = ("games", "minutes", "time_limit", "forfeit", "names")

Settings = dict[str, Any]  # Those fields of a plan that the command gave, and `add` and `remove`.


def _as_stored(stored: MatchProgress, settings: Settings) -> Settings:
    """The command that began a match still carries it on, whatever has happened to it since."""
    settings = dict(settings)
    if "bots" in settings:
        settings["bots"] = tuple(map(stored.name_now, settings["bots"]))
        founders = len(stored.plan.bots) - stored.plan.added
        if settings["bots"] == stored.plan.bots[:founders]:
            del settings["bots"]
    if "partners" in settings and "add" not in settings:
        settings["partners"] = tuple(map(stored.name_now, settings["partners"]))
    if "discarder" in settings:
        settings["discarder"] = stored.name_now(settings["discarder"])
    return settings


def changed(
    stored: MatchProgress, settings: Settings, records: Path | None, folder: Path
) -> MatchProgress:
    """The progress under the settings that `--resume` may change."""
    settings = _as_stored(stored, settings)
    progress = copy.deepcopy(stored)
    for name in settings.pop("remove", ()):
        progress.remove(name)
    kept = progress.plan
    if "add" in settings:
        names = settings.pop("names", None)
        partners = settings.pop("partners", ())
        kept = with_added(kept, settings.pop("add"), names, partners)
    if len(kept.bots) > len(progress.plan.bots):
        progress.before_adding = stored

    if "games" in settings or "minutes" in settings:  # They replace both of the stored limits.
        settings = {"games": None, "minutes": None} | settings
    elif kept.minutes is not None and len(kept.matches) != len(stored.plan.matches):
        settings["minutes"] = stored.plan.match_seconds / 60 * len(kept.matches)
    plan = dataclasses.replace(kept, **settings)
    for key in settings:
        if key not in _FREE_TO_CHANGE and getattr(plan, key) != getattr(kept, key):
            what = key.replace("_", " ")
            raise CribbageError(f"--resume cannot change the {what} of the match in {folder}")
    if plan.sets < max(tally.sets for tally in progress.tallies):
        raise CribbageError(
            f"the match in {folder} has already played more than --games {plan.games}"
        )
    if records and not (stored.records and records.resolve() == stored.records.path.resolve()):
        raise CribbageError(f"--resume cannot change the records file of the match in {folder}")
    progress.change_plan(plan)
    return progress


def check_trust(
    progress: MatchProgress, settings: Settings, records: Path | None, folder: Path
) -> None:
    """What the command names, the user has asked for. The rest must be signed."""
    named = [bot for key in ("bots", "partners", "add") for bot in settings.get(key, ())]
    asked = trust.running(code_in(*named, settings.get("discarder", "")))
    # Records that have begun are checked against their file. Others could name any path.
    if progress.records and (records or progress.records.size):
        asked.append(writing(progress.records.path))
    actions = progress.actions(folder)
    if progress.before_adding is not None:  # Going back to it would sign a bot that was removed.
        actions += progress.before_adding.actions(folder)
    unasked = [action for action in actions if action not in asked]
    trust.check(folder, unasked, "name the same in the command again")
