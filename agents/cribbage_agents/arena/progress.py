"""What a match leaves on disk: enough to resume it, its game records and its reports."""

import dataclasses
import json
import os
from pathlib import Path

from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.records_file import RecordsFile, games_to_come
from cribbage_agents.arena.summary import Results
from cribbage_agents.arena.tally import Tally
from cribbage_agents.bots.code import code_in
from cribbage_agents.bots.fingerprint import fingerprint, same_bot
from cribbage_agents.util import trust
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted, whole_number

FORMAT = 2  # Format 1 had no names, partners, added bots or paired differences.
FILE_NAME = "progress.json"
_REPORTS = ("results.json", "results.csv", "report.html")
OWN_FILES = (FILE_NAME, trust.FILE_NAME, *_REPORTS)
_MAX_CHARACTERS = 64_000_000


@dataclasses.dataclass
class MatchProgress:
    plan: Plan
    tallies: list[Tally]
    records: RecordsFile | None = None
    fingerprints: dict[str, str] = dataclasses.field(default_factory=dict)  # By the bots' names.
    playing: bool = True  # At the last save. If so, the records may have run on past it.

    @classmethod
    def new(cls, plan: Plan, records: Path | None) -> "MatchProgress":
        tallies = [Tally.empty(plan.rules.sides) for _ in plan.matches]
        return cls(plan, tallies, RecordsFile(records) if records else None)

    @classmethod
    def load(cls, folder: Path) -> "MatchProgress":
        path = folder / FILE_NAME
        text = files.read_text(path, _MAX_CHARACTERS)
        try:
            data = json.loads(text)
            if data["format"] not in (1, FORMAT):
                raise ValueError(f"it has format {quoted(data['format'])}, not 1 or {FORMAT}")
            plan = Plan.from_json(data["plan"])
            tallies = [
                Tally.from_json(tally, len(seated))
                for seated, tally in zip(plan.matches, data["tallies"], strict=True)
            ]
            if plan.same_deals and any(tally.sets and not tally.groups for tally in tallies):
                raise ValueError("it lacks the wins of each group of deals")
            found = cls(plan, tallies, None, dict(data.get("fingerprints", {})))
            found.playing = bool(data.get("playing", True))
            if data["records"]:
                size = whole_number("recorded_bytes", data["recorded_bytes"], 0, 2**63)
                found.records = RecordsFile(
                    folder / data["records"], size, data.get("records_crc32")
                )
            return found
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise CribbageError(
                f"{path} is damaged, or is not a match's progress: {error}"
            ) from None

    @property
    def games(self) -> int:
        return sum(tally.sets for tally in self.tallies) * self.plan.games_per_set

    def change_plan(self, plan: Plan) -> None:
        """Go on under a plan that starts with the same matches."""
        self.plan = plan
        self.tallies += [Tally.empty(plan.rules.sides) for _ in plan.matches[len(self.tallies) :]]

    def pin_bots(self) -> Plan:
        """Note each bot's fingerprint. Returns a plan that seats the bots who played so far."""
        plan, players = self.plan, self.plan.rules.players
        discarders = [plan.discarder] if plan.discarder else []
        played = set(discarders) if self.games else set()
        for match, tally in enumerate(self.tallies):
            played |= {plan.seated_bots[bot] for bot in plan.seatings(match)[0] if tally.sets}
        specs = {
            name: same_bot(name, players, self.fingerprints.get(name)) if name in played else name
            for name in (*plan.seated_bots, *discarders)
        }
        self.fingerprints = {name: fingerprint(spec, players) for name, spec in specs.items()}
        return dataclasses.replace(
            plan,
            bots=tuple(specs[name] for name in plan.bots),
            partners=tuple(specs[name] for name in plan.partners),
            discarder=plan.discarder and specs[plan.discarder],
        )

    def actions_to_trust(self, folder: Path) -> list[str]:
        """What carrying on would do, beyond playing bots that are only data."""
        actions = trust.running(code_in(*self.plan.all_bots))
        # Records that have begun are checked against their file. Others could name any path.
        if self.records is not None and not self.records.size:
            path = self.records.path.resolve()
            if path.parent != folder.resolve():
                actions.append(writing(path))
        return actions

    def rewind_records(self) -> None:
        if self.records is not None:
            unsaved = games_to_come(self.plan, self.tallies) if self.playing else iter(())
            self.records.rewind(self.games, unsaved)

    def save(self, folder: Path, playing: bool) -> None:
        records = self.records
        data = {
            "format": FORMAT,
            "plan": dataclasses.asdict(self.plan),
            "fingerprints": self.fingerprints,
            "playing": playing,
            "records": records and _relative(records.path, folder),
            "recorded_bytes": records.size if records else 0,
            "records_crc32": records and records.crc32,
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
