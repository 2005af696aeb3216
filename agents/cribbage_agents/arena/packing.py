"""What the ranks of a match send each other, as plain data."""

from pathlib import Path
from typing import Any

from cribbage_agents.arena.plan import Plan
from cribbage_agents.arena.progress import MatchProgress
from cribbage_agents.arena.records_file import RecordsFile
from cribbage_agents.arena.tally import Tally
from cribbage_agents.bots.process.subprocess_policy import BotFault, StatefulBot
from cribbage_agents.util.processes import Packing
from cribbage_agents.util.signals import Stopped

Played = tuple[Tally, str] | BotFault | StatefulBot | Stopped  # A block, with its records.
_TROUBLES: tuple[Any, ...] = (BotFault, StatefulBot, Stopped)


def _pack_tally(tally: Tally) -> dict[str, Any]:
    return {"data": tally.to_json(), "bots": len(tally.forfeits)}


def _pack_block(played: Played) -> dict[str, Any]:
    if isinstance(played, BaseException):
        kinds = [isinstance(played, trouble) for trouble in _TROUBLES]
        return {"trouble": kinds.index(True), "message": str(played)}
    tally, records = played
    return {"tally": _pack_tally(tally), "records": records}


def _unpack_block(data: dict[str, Any]) -> Played:
    if "trouble" in data:
        return _TROUBLES[data["trouble"]](data["message"])
    return Tally.from_json(**data["tally"]), data["records"]


def _pack_start(progress: MatchProgress) -> dict[str, Any]:
    return {
        "plan": progress.plan.to_json(),
        "tallies": [_pack_tally(tally) for tally in progress.tallies],
        "records": str(progress.records.path) if progress.records else None,
    }


def _unpack_start(data: dict[str, Any]) -> MatchProgress:
    return MatchProgress(
        plan=Plan.from_json(data["plan"]),
        tallies=[Tally.from_json(**tally) for tally in data["tallies"]],
        records=RecordsFile(Path(data["records"])) if data["records"] else None,
    )


BLOCKS: Packing[list[Played]] = Packing(
    pack=lambda blocks: [_pack_block(block) for block in blocks],
    unpack=lambda blocks: [_unpack_block(block) for block in blocks],
)
START = Packing(_pack_start, _unpack_start)  # The progress so far.
