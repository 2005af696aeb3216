"""Everything that plays, learns or measures. Only the names in `__all__` are public."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cribbage_agents.arena.api import evaluate
    from cribbage_agents.bots.bot import Bot
    from cribbage_agents.bots.process.subprocess_policy import BotFault
    from cribbage_agents.lab.advise.api import advise
    from cribbage_agents.lab.advise.result import Advice
    from cribbage_agents.lab.export.agents import export_onnx
    from cribbage_agents.lab.export.decisions import decision_rows
    from cribbage_agents.lab.review.api import Review, review
    from cribbage_agents.lab.solve.api import Solution, solve
    from cribbage_agents.lab.solve.exploit import Exploit, exploit
    from cribbage_agents.lab.solve.strategy import Strategy
    from cribbage_agents.lab.tables.api import tables
    from cribbage_agents.lab.tables.rows import Tables
    from cribbage_agents.lab.whole_game import WholeGameExploit, exploit_whole_game
    from cribbage_agents.learn.api import train
    from cribbage_agents.learn.compare.api import compare
    from cribbage_agents.learn.compare.result import Comparison

__all__ = [
    "Advice",
    "Bot",
    "BotFault",
    "Comparison",
    "Exploit",
    "Review",
    "Solution",
    "Strategy",
    "Tables",
    "WholeGameExploit",
    "advise",
    "compare",
    "decision_rows",
    "evaluate",
    "exploit",
    "exploit_whole_game",
    "export_onnx",
    "review",
    "solve",
    "tables",
    "train",
]

_HOMES = {
    "arena.api": ("evaluate",),
    "lab.export.agents": ("export_onnx",),
    "lab.export.decisions": ("decision_rows",),
    "bots.bot": ("Bot",),
    "bots.process.subprocess_policy": ("BotFault",),
    "lab.advise.api": ("advise",),
    "lab.advise.result": ("Advice",),
    "lab.solve.exploit": ("Exploit", "exploit"),
    "lab.review.api": ("Review", "review"),
    "lab.solve.api": ("Solution", "solve"),
    "lab.solve.strategy": ("Strategy",),
    "lab.tables.rows": ("Tables",),
    "lab.tables.api": ("tables",),
    "lab.whole_game": ("WholeGameExploit", "exploit_whole_game"),
    "learn.api": ("train",),
    "learn.compare.api": ("compare",),
    "learn.compare.result": ("Comparison",),
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command's help need not wait for the engine.
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
