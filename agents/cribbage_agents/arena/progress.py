"""What a match leaves on disk: enough to resume it, its game records and its reports."""

import dataclasses
import json
import os
from pathlib import Path

from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.summary import Results
from cribbage_agents.arena.tally import Tally
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted, whole_number

FORMAT = 1
FILE_NAME = "progress.json"
_REPORTS = ("results.json", "results.csv", "report.html")
OWN_FILES = (FILE_NAME, *_REPORTS)
_MAX_CHARACTERS = 64_000_000
_RECORD_START = b'{"format": '


@dataclasses.dataclass
class MatchProgress:
    plan: Plan
    tallies: list[Tally]
    records: Path | None = None
    recorded_bytes: int = 0  # How much of the records file the tallies account for.

    @classmethod
    def new(cls, plan: Plan, records: Path | None) -> "MatchProgress":
        if records is not None and os.path.lexists(records):
            raise CribbageError(f"{records} already exists; choose another file for the records")
        tallies = [Tally.empty(plan.rules.sides) for _ in plan.matches]
        return cls(plan, tallies, records and records.absolute())

    @classmethod
    def load(cls, folder: Path) -> "MatchProgress":
        path = folder / FILE_NAME
        text = files.read_text(path, _MAX_CHARACTERS)
        try:
            data = json.loads(text)
            if data["format"] != FORMAT:
                raise ValueError(f"it has format {quoted(data['format'])}, not {FORMAT}")
            plan = Plan.from_json(data["plan"])
            tallies = [
                Tally.from_json(tally, len(seated))
                for seated, tally in zip(plan.matches, data["tallies"], strict=True)
            ]
            length = whole_number("recorded_bytes", data["recorded_bytes"], 0, 2**63)
            return cls(plan, tallies, data["records"] and folder / data["records"], length)
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise CribbageError(
                f"{path} is damaged, or is not a match's progress: {error}"
            ) from None

    @property
    def games(self) -> int:
        return sum(tally.sets for tally in self.tallies) * self.plan.games_per_set

    def open_records(self) -> None:
        """Create the records file, or drop the games that came after the last save."""
        if self.records is None:
            return
        with files.explained("write", self.records):
            self.records.parent.mkdir(parents=True, exist_ok=True)
            with self.records.open("a+b") as file:
                file.seek(max(self.recorded_bytes - 1, 0))
                ours = not self.recorded_bytes or file.read(1) == b"\n"
                if not ours or not _RECORD_START.startswith(file.read(len(_RECORD_START))):
                    raise CribbageError(f"{self.records} is not as this match left it")
                file.truncate(self.recorded_bytes)

    def record(self, lines: str) -> None:
        if self.records is not None:
            with files.explained("write", self.records), self.records.open("ab") as file:
                written = file.write(lines.encode())
            self.recorded_bytes += written

    def save(self, folder: Path) -> None:
        data = {
            "format": FORMAT,
            "plan": dataclasses.asdict(self.plan),
            "records": self.records and os.path.relpath(self.records.resolve(), folder.resolve()),
            "recorded_bytes": self.recorded_bytes,
            "tallies": [tally.to_json() for tally in self.tallies],
        }
        files.write(folder / FILE_NAME, json.dumps(data) + "\n")


def write_reports(folder: Path, results: Results) -> None:
    from cribbage_agents.arena import report

    texts = (json.dumps(results, indent=2) + "\n", report.to_csv(results), report.to_html(results))
    for name, text in zip(_REPORTS, texts, strict=True):
        files.write(folder / name, text)
