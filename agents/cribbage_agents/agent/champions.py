"""The trained agents that ship with the package. A numbered name keeps its weights for good."""

import dataclasses
from pathlib import Path

from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.board_values import BoardValues
from cribbage_env.rules import CLAIM_RULES, Rules

CHAMPION = "champion"  # The latest for the number of players.
FIRST = "champion-v1"
SECOND = "champion-v2"
LATEST = {2: "champion-v3", 3: "champion-3p-v1", 4: "champion-4p-v1"}
ZERO = "zero-v1"  # It learned from nothing, and is a baseline for other learners.
NAMES = (CHAMPION, FIRST, SECOND, *LATEST.values(), ZERO)
_FOLDER = Path(__file__).parent.parent / "weights"


def file_of(numbered_name: str) -> Path:
    return _FOLDER / f"{numbered_name}.safetensors"


def find(name: str, players: int) -> Path | None:
    """The weights file, if this is the name of an agent that ships."""
    name = LATEST[players] if name.lower() == CHAMPION else name.lower()
    return file_of(name) if name in NAMES else None


def learned(rules: Rules) -> bool:
    """The champions learned the standard game, which muggins and match points do not change."""
    aside = {rule: getattr(rules, rule) for rule in (*CLAIM_RULES, "match_points")}
    return rules == dataclasses.replace(Rules(rules.players), **aside)


def board(rules: Rules) -> BoardValues | None:
    """The latest champion's board table, if it has one and these are the rules that it learned."""
    if not learned(rules):
        return None
    return Weights.load(file_of(LATEST[rules.players])).board()
