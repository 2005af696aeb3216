"""A run's settings. configs/default.toml explains each."""

from typing import Annotated, Any, Literal

import pydantic
import tomli_w
from pydantic import Field

from cribbage_env.rules import Rules

FORMAT = 1


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False
    )


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


AnyCase = pydantic.BeforeValidator(_lower)


class Evaluation(Section):
    opponents: list[str] = Field(["random", "greedy", "expert"])
    times: int = Field(8, ge=0, le=10_000)
    games: int = Field(2_000, ge=1, le=10**9)
    final_games: int = Field(20_000, ge=0, le=10**9)


class Config(Section):
    """configs/default.toml explains each key."""

    format: int = FORMAT
    seed: int = Field(0, ge=0, lt=2**63)
    minutes: float = Field(3.0, gt=0, le=10**6)
    steps: int = Field(0, ge=0, lt=2**63)
    threads: int = Field(0, ge=0, le=1024)
    device: Annotated[str, AnyCase] = "cpu"
    task: Annotated[Literal["game", "deal", "pegging"], AnyCase] = "game"
    reward: Annotated[Literal["win", "match", "points"], AnyCase] = "win"
    opponent: str = "self"
    start_from: str = ""
    checkpoint_seconds: float = Field(30.0, ge=0, le=60)
    rules: Rules = Rules()
    evaluation: Evaluation = Evaluation()
    learner: pydantic.SerializeAsAny[Section]

    @property
    def learner_name(self) -> str:
        return type(self.learner).__module__.split(".")[-2]  # Its folder.

    def to_toml(self) -> str:
        table = self.model_dump(mode="json")
        table["learner"] = {"name": self.learner_name, **table["learner"]}
        return tomli_w.dumps(table)
