"""What is to be played: one match, or a round robin when there are more bots than sides."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any

from cribbage_env import position
from cribbage_env.errors import CribbageError, number_between, quoted, switch, whole_number
from cribbage_env.kernel.state import TASKS, Games
from cribbage_env.rules import Rules

MAX_BOTS = 32
MAX_GAMES = 10**11
MAX_SECONDS = 100_000
MATCH_STRIDE = 1 << 40  # Each match of a round robin has deals of its own.


def usual_games(sprt: float | None) -> int:
    """A sequential test stops itself, so it gets a high cap."""
    return 20_000 if sprt is None else 1_000_000


@dataclasses.dataclass(frozen=True)
class Plan:
    """Everything that decides the results. docs/arena.md explains each field."""

    bots: tuple[str, ...]
    games: int
    seed: int = 0
    rules: Rules = dataclasses.field(default_factory=Rules)
    task: str = "game"
    scores: Sequence[int] | None = None
    dealer: int | None = None
    discarder: str | None = None
    sprt: float | None = None
    luck: bool | None = None
    forfeit: bool = False
    time_limit: float = 10.0

    def __post_init__(self) -> None:
        for bot in (*self.bots, self.discarder or ""):
            if not isinstance(bot, str):
                raise CribbageError(f"a bot is named by text or a path, not {quoted(bot)}")
        g = self.blank()[0]
        checked = {
            "games": whole_number("games", self.games, 1, MAX_GAMES),
            "seed": whole_number("seed", self.seed, 0, position.MAX_SEED),
            "task": TASKS[g["task"]],
            "scores": tuple(g["scores"][: self.rules.sides].tolist()),
            "dealer": int(g["dealer"]),
            "forfeit": switch("forfeit", self.forfeit),
            "time_limit": number_between("the time limit", self.time_limit, 0, MAX_SECONDS),
        }
        if self.sprt is not None:
            checked["sprt"] = number_between("the sprt margin", self.sprt, 0, 0.5)
        if self.luck is None:
            # Against `random` the cards hardly decide a game, and adjusting for them adds noise.
            usual = "random" not in [bot.strip().lower() for bot in self.bots]
            object.__setattr__(self, "luck", usual)
        checked["luck"] = switch("luck", self.luck)
        for name, value in checked.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, value)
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
        return bool(self.luck) and self.task == "game"

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Plan":
        fields = dict(data)
        fields["bots"], fields["rules"] = tuple(data["bots"]), Rules(**data["rules"])
        return cls(**fields)
