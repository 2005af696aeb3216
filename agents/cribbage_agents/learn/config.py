"""A run's settings: a TOML file, with overrides, checked before anything starts."""

import contextlib
import dataclasses
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import pydantic
import tomli_w
from pydantic import Field

from cribbage_agents import plugins
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.rules import Rules

FORMAT = 1
MAX_CHARACTERS = 65_536
MAX_NESTING = 16
Table = dict[str, Any]


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False
    )


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


AnyCase = pydantic.BeforeValidator(_lower)
S = TypeVar("S", bound=Section)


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
        return type(self.learner).__module__.rpartition(".")[2]

    def to_toml(self) -> str:
        table = self.model_dump(mode="json")
        table["learner"] = {"name": self.learner_name, **table["learner"]}
        return tomli_w.dumps(table)


def presets() -> dict[str, Path]:
    """The configs that come with the package: in the wheel, or beside the source."""
    package = Path(__file__).parent.parent
    folder = (
        package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    )
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(name: str) -> Path:
    """The file that `--config` means: a path, or a preset's name."""
    path, known = Path(name), presets()
    with files.explained("read", path):
        if path.exists():
            return path
        if name.lower() in known:
            return known[name.lower()]
        nearby = [str(other) for other in path.parent.glob("*.toml")]
    raise CribbageError(unknown("config", name, [*nearby, *known]))


def _parse(text: str) -> Table:
    # Deeply dotted keys take the parser quadratic time, and deep lists exhaust its stack.
    if re.search(rf"(?m)^[\s\[]{{0,99}}(?:[^.=#\n]*\.){{{MAX_NESTING}}}", text):
        raise tomllib.TOMLDecodeError(f"keys are nested past the limit of {MAX_NESTING}")
    try:
        return _lower_keys(tomllib.loads(text), 0)
    except RecursionError:
        raise tomllib.TOMLDecodeError(f"nested past the limit of {MAX_NESTING}") from None


def _lower_keys(value: Any, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, list):
        return [_lower_keys(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    table = {key.lower(): _lower_keys(item, depth + 1) for key, item in value.items()}
    if len(table) < len(value):
        raise tomllib.TOMLDecodeError("a key is given twice, in different letter case")
    return table


def _override(table: Table, setting: str) -> None:
    key, equals, text = setting.partition("=")
    if not equals:
        raise CribbageError(f"--set takes KEY=VALUE, not {quoted(setting)}")
    *sections, last = key.strip().lower().split(".")
    for section in sections:
        table = table.setdefault(section, {})
        if not isinstance(table, dict):
            raise CribbageError(f"--set {quoted(key)}: {section} is not a section")
    table[last] = text.strip()  # Words need no quotes on the command line.
    with contextlib.suppress(ValueError):
        table[last] = _parse(f"value = {text}")["value"]


def _section(table: Table, name: str) -> Table:
    section = table.pop(name, {})
    if not isinstance(section, dict):
        raise CribbageError(f"{name} must be a section, as in [{name}], not {quoted(section)}")
    return section


def _checked(model: type[S], table: Mapping[str, Any], prefix: str, keys: Sequence[str]) -> S:
    for key in table:
        if key not in model.model_fields:
            # A key in the wrong section is nearest to itself in the right one.
            moved = [known for known in keys if known.rpartition(".")[2] == key]
            hint = f"unknown key {prefix + key!r}; did you mean {moved[0]!r}?" if moved else ""
            raise CribbageError(hint or unknown("key", prefix + key, keys))
    try:
        return model(**table)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
    key = prefix + ".".join(map(str, error["loc"]))
    if error["type"] == "literal_error":
        raise CribbageError(unknown(key, error["input"], re.findall(r"'(\w+)'", error["msg"])))
    why = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    raise CribbageError(f"{key} cannot be {quoted(error['input'])}: {why}")


def _validate(table: Table) -> Config:
    if table.get("format", FORMAT) != FORMAT:
        raise CribbageError(
            f"format {quoted(table['format'])} is not {FORMAT}, which this version reads"
        )
    rules, learner = _section(table, "rules"), _section(table, "learner")
    settings = plugins.find("learner", learner.pop("name", "rollout")).Settings
    keys = [*Config.model_fields, "rules.preset", "learner.name"]
    keys += [f"rules.{field.name}" for field in dataclasses.fields(Rules)]
    keys += [f"learner.{key}" for key in settings.model_fields]
    keys += [f"evaluation.{key}" for key in Evaluation.model_fields]
    table |= {
        "rules": Rules.preset(rules.pop("preset", "standard"), **rules),
        "evaluation": _checked(Evaluation, _section(table, "evaluation"), "evaluation.", keys),
        "learner": _checked(settings, learner, "learner.", keys),
    }
    config = _checked(Config, table, "", keys)
    if config.task != "game" and config.reward != "points":
        raise CribbageError(f'task "{config.task}" has no board to win on: set reward = "points"')
    return config


def parse(text: str, source: object, overrides: Sequence[str] = ()) -> Config:
    try:
        table = _parse(text)
    except ValueError as error:
        raise CribbageError(f"{source} is not valid TOML: {error}") from None
    for setting in overrides:
        _override(table, setting)
    try:
        return _validate(table)
    except CribbageError as error:
        raise CribbageError(f"{source}{' with overrides' * bool(overrides)}: {error}") from None


def load(path: Path, overrides: Sequence[str] = ()) -> Config:
    return parse(files.read_text(path, MAX_CHARACTERS), path.name, overrides)
