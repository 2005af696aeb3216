"""The house rules and their presets."""

import dataclasses
from typing import Any

from cribbage_env.errors import CribbageError, choose, quoted, switch, unknown, whole_number
from cribbage_env.kernel.state import HEELS

MAX_TARGET = 255  # A score must fit in one byte of the observation.
MAX_MATCH_POINTS = 100

PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "short": {"target": 61},
    "kitty": {
        "target": 120,
        "heels": "black",
        "flushes": False,
        "ordered_runs": True,
        "go_on_call": True,
        "last_card": False,
        "go_scorer_leads": True,
    },
}


def _pegging_rule(default: bool) -> bool:
    """A rule that changes the play, so that a solved strategy holds for one setting of it."""
    return dataclasses.field(default=default, metadata={"pegging": True})


@dataclasses.dataclass(frozen=True)
class Rules:
    """The rules of a game. The defaults are the standard ones; docs/rules.md explains each."""

    players: int = 2
    target: int = 121
    heels: str = "any"
    flushes: bool = True
    ordered_runs: bool = _pegging_rule(False)
    go_on_call: bool = _pegging_rule(False)
    last_card: bool = _pegging_rule(True)
    go_scorer_leads: bool = _pegging_rule(False)
    match_points: tuple[int, int, int] = (1, 2, 3)
    muggins: bool = False
    overclaim_penalty: bool = False

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if field.type is bool:
                object.__setattr__(self, field.name, switch(field.name, getattr(self, field.name)))
        if not isinstance(self.match_points, tuple | list) or len(self.match_points) != 3:
            raise CribbageError(
                "match_points must be three numbers, for a win, a skunk and a double skunk, "
                f"not {quoted(self.match_points)}"
            )
        checked = {
            "players": whole_number("players", self.players, 2, 4),
            "target": whole_number("target", self.target, 1, MAX_TARGET),
            "heels": HEELS[choose("heels rule", self.heels, HEELS)],
            "match_points": tuple(
                whole_number("match_points", points, 1, MAX_MATCH_POINTS)
                for points in self.match_points
            ),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @classmethod
    def preset(cls, name: str, /, **changes: Any) -> "Rules":
        """The rules called `standard`, `short` or `kitty`, with any fields changed."""
        preset = list(PRESETS.values())[choose("preset", name, tuple(PRESETS))]
        known = [field.name for field in dataclasses.fields(cls)]
        for key in changes:
            if key not in known:
                raise CribbageError(unknown("rule", key, known))
        return cls(**preset | changes)

    @property
    def sides(self) -> int:
        """How many scores there are. Seat s scores for side s % sides."""
        return 3 if self.players == 3 else 2

    @property
    def hand_size(self) -> int:
        """How many cards each seat is dealt."""
        return 6 if self.players == 2 else 5


PEGGING_RULES = tuple(rule.name for rule in dataclasses.fields(Rules) if "pegging" in rule.metadata)
CLAIM_RULES = ("muggins", "overclaim_penalty")  # They change nothing for a bot that counts right.
_STANDARD = Rules()


def as_rules(rules: Rules | str | None, players: int | None = None) -> Rules:
    """Rules from a `Rules`, a preset's name or nothing, for so many players if that is given."""
    if not isinstance(rules, Rules):
        rules = _STANDARD if rules is None else Rules.preset(rules)
    return rules if players is None else dataclasses.replace(rules, players=players)
