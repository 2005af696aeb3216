"""Everything that plays, learns or measures. Only the names in `__all__` are public."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cribbage_agents.api import Bot, evaluate
    from cribbage_agents.arena.decisions import decision_rows
    from cribbage_agents.bots.outside import BotFault

__all__ = ["Bot", "BotFault", "decision_rows", "evaluate"]

_HOMES = {
    "Bot": "api",
    "evaluate": "api",
    "BotFault": "bots.outside",
    "decision_rows": "arena.decisions",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command's help need not wait for the engine.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
