"""A run's settings. configs/default.toml explains each."""

from typing import Annotated, Any, Literal

import pydantic
import tomli_w
from pydantic import Field

from cribbage_agents.util import plugins
from cribbage_env.rules import Rules

FORMAT = 2  # migrations.py reads format 1.
TASKS_WITH_DISCARDS = ("game", "deal")


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False
    )


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _lower_unless_a_class(value: Any) -> Any:
    return value if isinstance(value, str) and plugins.names_a_class(value) else _lower(value)


AnyCase = pydantic.BeforeValidator(_lower)
NameOrClass = Annotated[str, pydantic.BeforeValidator(_lower_unless_a_class)]


class OutsideSettings(Section):
    """The `[learner]` section of a user's learner. The other keys are its keyword arguments."""

    model_config = pydantic.ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, pydantic.JsonValue]
    name: str


class Evaluation(Section):
    opponents: list[str] = Field(["random", "greedy", "expert"])
    times: int = Field(8, ge=0, le=10_000)
    games: int = Field(2_000, ge=1, le=10**9)
    final_games: int = Field(20_000, ge=0, le=10**9)
    exploit_times: int = Field(0, ge=0, le=10_000)


class Config(Section):
    """configs/default.toml explains each key."""

    format: int = FORMAT
    seed: int = Field(0, ge=0, lt=2**63)
    minutes: float = Field(3.0, gt=0, le=10**6)
    steps: int = Field(0, ge=0, lt=2**63)
    threads: int = Field(0, ge=0, le=1024)
    device: Annotated[str, AnyCase] = "cpu"
    task: Annotated[Literal["game", "deal", "pegging", "ranks"], AnyCase] = "game"
    ranks: str = ""
    reward: Annotated[Literal["win", "match", "points"], AnyCase] = "win"
    opponent: str | Annotated[list[str], Field(min_length=1, max_length=256)] = "self"
    start_from: str = ""
    checkpoint_seconds: float = Field(30.0, ge=0, le=60)
    snapshot_every: int = Field(0, ge=0, lt=2**63)
    rules: Rules = Rules()
    evaluation: Evaluation = Evaluation()
    learner: pydantic.SerializeAsAny[Section]

    @property
    def has_discards(self) -> bool:
        return self.task in TASKS_WITH_DISCARDS

    @property
    def opponents(self) -> list[str]:
        return [self.opponent] if isinstance(self.opponent, str) else self.opponent

    @property
    def outside_learner(self) -> bool:
        return isinstance(self.learner, OutsideSettings)

    @property
    def outside_classes(self) -> dict[str, str]:
        """The keys of `[learner]` that name a user's class."""
        keys = ("name",) if self.outside_learner else ("network", "encoding")
        names = {key: getattr(self.learner, key) for key in keys}
        return {key: name for key, name in names.items() if plugins.names_a_class(name)}

    @property
    def learner_name(self) -> str:
        if isinstance(self.learner, OutsideSettings):
            return self.learner.name
        return type(self.learner).__module__.split(".")[-2]  # Its folder.

    def to_toml(self) -> str:
        table = self.model_dump(mode="json")
        table["learner"] = {"name": self.learner_name, **table["learner"]}
        return tomli_w.dumps(table)
