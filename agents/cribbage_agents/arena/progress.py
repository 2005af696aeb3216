"""What a match leaves on disk: enough to resume it, its game records and its reports."""

import dataclasses
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cribbage_agents.arena import league
from cribbage_agents.arena.plan import MAX_BOTS, Plan
from cribbage_agents.arena.records_file import RecordsFile, games_to_come
from cribbage_agents.arena.summary import Results
from cribbage_agents.arena.tally import Tally
from cribbage_agents.bots import fingerprint
from cribbage_agents.bots.code import code_in
from cribbage_agents.util import trust
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted, whole_number
from cribbage_env.kernel.state import MAX_SIDES

# Format 1 had no names, partners, added bots, fingerprints or paired differences. Format 2 had no
# numbered champion, no AIVAT and no budget of time, and no bot could leave its leagues.
FORMAT = 3
FILE_NAME = "progress.json"
_REPORTS = ("results.json", "results.csv", "report.html")
OWN_FILES = (FILE_NAME, trust.FILE_NAME, *_REPORTS)

_MAX_CHARACTERS = 64_000_000
_MOST_MATCHES = math.comb(MAX_BOTS, MAX_SIDES)
_MOST_VALUES_OF_A_PLAN = 1_000_000  # Any character of a bot's name may look like one.
_MOST_VALUES_OF_A_MATCH = 10_000


def _parse(text: str) -> Any:
    """Counting is far quicker than parsing, so a file too full for its matches is not parsed."""
    matches = text.count('"sets"')
    values = sum(map(text.count, ",[{"))
    if matches > _MOST_MATCHES:
        raise ValueError(f"it is past the limit of {_MOST_MATCHES:,} matches")
    if values > _MOST_VALUES_OF_A_PLAN + matches * _MOST_VALUES_OF_A_MATCH:
        raise ValueError("it is past the limit on size for its number of matches")
    return json.loads(text)


def _champions_meant(data: Mapping[str, Any], plan: Plan) -> dict[str, str]:
    """For each bot that names `champion`, the numbered one that it meant."""
    bots = filter(fingerprint.names_the_champion, plan.all_bots)
    if data["format"] == FORMAT:
        return dict.fromkeys(bots, data["plan"]["champion"])
    known = dict(data.get("fingerprints", {}))
    players = plan.rules.players
    return {bot: fingerprint.champion_that_played(bot, players, known.get(bot)) for bot in bots}


@dataclasses.dataclass
class MatchProgress:
    plan: Plan
    tallies: list[Tally]
    records: RecordsFile | None = None
    fingerprints: dict[str, str] = dataclasses.field(default_factory=dict)  # By the bots' names.
    playing: bool = True  # At the last save. If so, the records may have run on past it.
    # The names that were typed when `champion` meant an older one, and what they are now.
    renamed: dict[str, str] = dataclasses.field(default_factory=dict)
    before_adding: "MatchProgress | None" = None  # To go back to if an added bot fails. Not saved.

    @classmethod
    def new(cls, plan: Plan, records: Path | None) -> "MatchProgress":
        tallies = [Tally.empty(plan.rules.sides) for _ in plan.matches]
        return cls(plan, tallies, RecordsFile(records) if records else None)

    @classmethod
    def load(cls, folder: Path) -> "MatchProgress":
        path = folder / FILE_NAME
        text = files.read_text(path, _MAX_CHARACTERS)
        try:
            return cls._from_json(_parse(text), folder)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise CribbageError(
                f"{path} is damaged, or is not a match's progress: {error}"
            ) from None

    @classmethod
    def _from_json(cls, data: dict[str, Any], folder: Path) -> "MatchProgress":
        if data["format"] not in range(1, FORMAT + 1):
            raise ValueError(f"it has format {quoted(data['format'])}, not 1 to {FORMAT}")
        plan = Plan.from_json(data["plan"])
        if len(data["tallies"]) != len(plan.matches):
            raise ValueError("its tallies are not those of its matches")
        tallies = [Tally.from_json(tally, plan.rules.sides) for tally in data["tallies"]]
        if plan.same_deals and any(tally.sets and not tally.groups for tally in tallies):
            raise ValueError("it lacks the wins of each group of deals")
        if plan.aivat and any(tally.sets and "total" not in tally.aivat for tally in tallies):
            raise ValueError("it lacks the sums of AIVAT")
        progress = cls(
            plan=plan,
            tallies=tallies,
            fingerprints=dict(data.get("fingerprints", {})),
            playing=bool(data.get("playing", True)),
            renamed={typed: str(now) for typed, now in dict(data.get("renamed", {})).items()},
        )
        if data["records"]:
            games = data.get("recorded_games", progress.games)
            progress.records = RecordsFile(
                path=folder / data["records"],
                size=whole_number("recorded_bytes", data["recorded_bytes"], 0, 2**63),
                games=whole_number("recorded_games", games, 0, 2**63),
                crc32=data.get("records_crc32"),
            )
        progress._number_old_champions(_champions_meant(data, plan))
        return progress

    def _number_old_champions(self, meant: Mapping[str, str]) -> None:
        """Call an older champion by its number, so that `champion` always means today's."""
        plan = self.plan
        new_names = {}
        for name, numbered in meant.items():
            new_name = fingerprint.with_champion(name, plan.rules.players, numbered)
            if new_name != name:
                new_names[name] = new_name

        def rename(name: str) -> str:
            return new_names.get(name, name)

        self.plan = dataclasses.replace(
            plan,
            bots=tuple(map(rename, plan.bots)),
            partners=tuple(map(rename, plan.partners)),
            discarder=None if plan.discarder is None else rename(plan.discarder),
        )
        self.fingerprints = {rename(name): known for name, known in self.fingerprints.items()}
        self.renamed = new_names | self.renamed

    def name_now(self, typed: str) -> str:
        """What the plan calls a bot that was given this name when the match began."""
        return self.renamed.get(typed, typed)

    @property
    def games(self) -> int:
        return sum(tally.sets for tally in self.tallies) * self.plan.games_per_set

    def change_plan(self, plan: Plan) -> None:
        """Go on under a plan that starts with the same matches."""
        self.plan = plan
        self.tallies += [Tally.empty(plan.rules.sides) for _ in plan.matches[len(self.tallies) :]]

    def remove(self, name: str) -> None:
        """Take a bot and its matches out of the league. Its games stay in the records."""
        self.plan, matches_left = league.without(self.plan, name)
        self.tallies = [self.tallies[match] for match in matches_left]

    def _bots_that_have_played(self) -> set[str]:
        plan = self.plan
        played = set()
        for match, tally in enumerate(self.tallies):
            if tally.sets:
                played |= {plan.seated_bots[bot] for bot in plan.seatings(match)[0]}
        if played and plan.discarder is not None:
            played.add(plan.discarder)
        return played

    def pin_bots(self) -> None:
        """Note each bot's fingerprint, and refuse one that has changed since it played."""
        players = self.plan.rules.players
        for bot in sorted(self._bots_that_have_played()):
            fingerprint.check_unchanged(bot, players, self.fingerprints.get(bot))
        self.fingerprints = {
            bot: fingerprint.fingerprint(bot, players) for bot in self.plan.all_bots
        }

    def actions(self, folder: Path) -> list[str]:
        """What the match does beyond playing bots that are only data, and writing to its folder."""
        actions = trust.running(code_in(*self.plan.all_bots))
        if self.records and not self.records.path.resolve().is_relative_to(folder.resolve()):
            actions.append(writing(self.records.path))
        return actions

    def rewind_records(self) -> None:
        if self.records is not None:
            unsaved = games_to_come(self.plan, self.tallies) if self.playing else iter(())
            self.records.rewind(unsaved, self.name_now)

    def save(self, folder: Path, playing: bool) -> None:
        records = self.records
        data = {
            "format": FORMAT,
            "plan": self.plan.to_json(),
            "fingerprints": self.fingerprints,
            "renamed": self.renamed,
            "playing": playing,
            "records": _relative(records.path, folder) if records else None,
            "recorded_games": records.games if records else 0,
            "recorded_bytes": records.size if records else 0,
            "records_crc32": records.crc32 if records else None,
            "tallies": [tally.to_json() for tally in self.tallies],
        }
        files.write(folder / FILE_NAME, json.dumps(data) + "\n")


def writing(records: Path) -> str:
    return f"write to {str(records.resolve())!r}"


def _relative(path: Path, folder: Path) -> str:
    try:
        return os.path.relpath(path.resolve(), folder.resolve())
    except ValueError:  # On Windows they may be on different drives.
        return str(path.resolve())


def write_reports(folder: Path, results: Results) -> None:
    from cribbage_agents.arena import report

    texts = (json.dumps(results, indent=2) + "\n", report.to_csv(results), report.to_html(results))
    for name, text in zip(_REPORTS, texts, strict=True):
        files.write(folder / name, text)
