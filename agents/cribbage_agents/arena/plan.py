"""What is to be played: one match, or a round robin when there are more bots than sides."""

import dataclasses
import itertools
import math
from typing import Any

from cribbage_env import position
from cribbage_env.errors import CribbageError, choose, quoted, whole_number
from cribbage_env.kernel.state import TASKS, Games
from cribbage_env.rules import Rules

MAX_BOTS = 32
MAX_GAMES = 10**11
MATCH_STRIDE = 1 << 40  # Each match of a round robin has deals of its own.


@dataclasses.dataclass(frozen=True)
class Plan:
    """Everything that decides the results. docs/arena.md explains each field."""

    bots: tuple[str, ...]
    games: int = 20_000
    seed: int = 0
    rules: Rules = dataclasses.field(default_factory=Rules)
    task: str = "game"
    scores: tuple[int, ...] | None = None
    dealer: int | None = None
    discarder: str | None = None
    sprt: float | None = None
    luck: bool = True
    forfeit: bool = False
    time_limit: float = 10.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "task", TASKS[choose("task", self.task, TASKS)])
        whole_number("games", self.games, 1, MAX_GAMES)
        whole_number("seed", self.seed, 0, position.MAX_SEED)
        self.blank()
        sides = self.rules.sides
        if len(self.bots) < sides:
            hint = "; a bot may be named twice" if sides == 3 else ""
            raise CribbageError(f"this game needs {sides} bots, not {len(self.bots)}{hint}")
        if len(self.bots) > MAX_BOTS:
            raise CribbageError(f"the limit is {MAX_BOTS} bots, not {len(self.bots)}")
        if self.discarder is not None and self.task != "pegging":
            raise CribbageError("a discarder is only for the pegging task")
        if self.sprt is not None and len(self.bots) > sides:
            raise CribbageError("the sequential test is for one match, not a round robin")
        if self.sprt is not None and not 0 < self.sprt < 0.5:
            raise CribbageError(
                f"the sequential test's margin must be between 0 and 0.5, not {quoted(self.sprt)}"
            )
        if not 0 < self.time_limit <= 86_400:
            raise CribbageError(
                f"the time limit must be over 0 and at most 86400 seconds, not {self.time_limit}"
            )

    def blank(self) -> Games:
        games = position.blank(self.rules, self.task, dealer=self.dealer, scores=self.scores)
        games["blind_discards"] &= self.discarder is None
        return games

    @property
    def matches(self) -> list[tuple[int, ...]]:
        return list(itertools.combinations(range(len(self.bots)), self.rules.sides))

    @property
    def games_per_set(self) -> int:
        return math.factorial(self.rules.sides)

    @property
    def sets(self) -> int:
        """How many each match has: the games, rounded up to whole sets."""
        return -(-self.games // self.games_per_set)

    @property
    def measures_luck(self) -> bool:
        return self.luck and self.task == "game"

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Plan":
        fields = dict(data)
        fields["bots"] = tuple(data["bots"])
        fields["rules"] = Rules(**data["rules"])
        fields["scores"] = data["scores"] and tuple(data["scores"])
        return cls(**fields)
