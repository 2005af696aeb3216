"""Reading a run's settings from a TOML file and overrides, with a clear error for a bad one."""

import contextlib
import dataclasses
import pkgutil
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from cribbage_agents.learn import learners, migrations
from cribbage_agents.learn.config import FORMAT, Config, Evaluation, OutsideSettings, Section
from cribbage_agents.util import plugins
from cribbage_env import files, position
from cribbage_env.errors import CribbageError, quoted, unknown, whole_number
from cribbage_env.rules import Rules

MAX_CHARACTERS = 65_536
MAX_NESTING = 16
SECTIONS = ("rules", "learner", "evaluation")
Table = dict[str, Any]
Override = str | tuple[str, Any]  # KEY=VALUE as it is typed, or a key with its value.
S = TypeVar("S", bound=Section)


def presets() -> dict[str, Path]:
    """The configs that come with the package: in the wheel, or beside the source."""
    package = Path(__file__).parent.parent
    folder = package / "configs"
    if not folder.is_dir():
        folder = package.parents[1] / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def locate(name: str) -> Path:
    """The file that `--config` means: a path, or a preset's name."""
    path = Path(name)
    known = presets()
    with files.explained("read", path):
        if name.lower() in known and (path.is_dir() or not path.exists()):
            return known[name.lower()]
        if path.exists():
            return path
        nearby = [str(other) for other in path.parent.glob("*.toml")]
    raise CribbageError(unknown("config", name, [*nearby, *known]))


def _parse(text: str) -> Table:
    # Deeply dotted keys take the parser quadratic time, and deep lists exhaust its stack.
    if re.search(rf"(?m)^[\s\[]{{0,99}}(?:[^.=#\n]*\.){{{MAX_NESTING}}}", text):
        raise ValueError(f"keys are nested past the limit of {MAX_NESTING}")
    try:
        return _lower_keys(tomllib.loads(text), 0)
    except RecursionError:
        raise ValueError(f"nested past the limit of {MAX_NESTING}") from None


def _lower_keys(value: Any, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, list):
        return [_lower_keys(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    table = {key.lower(): _lower_keys(item, depth + 1) for key, item in value.items()}
    if len(table) < len(value):
        raise ValueError("a key is given twice, in different letter case")
    return table


def flag_overrides(
    seed: int | None,
    minutes: float | None,
    steps: int | None,
    threads: int | None,
    device: str | None,
) -> list[Override]:
    """For the keys that have a flag or an argument of their own."""
    if minutes is not None and steps is None:
        steps = 0  # Or a config's budget in steps would stand.
    flags = {"seed": seed, "minutes": minutes, "steps": steps, "threads": threads, "device": device}
    return [(key, value) for key, value in flags.items() if value is not None]


def read_override(override: Override) -> tuple[str, Any]:
    if not isinstance(override, str):
        return override[0].strip().lower(), override[1]
    key, equals, text = override.partition("=")
    if not equals:
        raise CribbageError(f"--set takes KEY=VALUE, not {quoted(override)}")
    value = text.strip()  # Words need no quotes on the command line.
    with contextlib.suppress(ValueError):
        value = _parse(f"value = {text}")["value"]
    return key.strip().lower(), value


def _override(table: Table, key: str, value: Any) -> None:
    *sections, last = key.split(".")
    for section in sections:
        table = table.setdefault(section, {})
        if not isinstance(table, dict):
            raise CribbageError(f"--set {quoted(key)}: {section} is not a section")
    table[last] = value


def _section(table: Table, name: str) -> Table:
    section = table.pop(name, {})
    if not isinstance(section, dict):
        raise CribbageError(f"{name} must be a section, as in [{name}], not {quoted(section)}")
    return section


def _checked(model: type[S], table: Mapping[str, Any], prefix: str, keys: Sequence[str]) -> S:
    for key in table:
        if key not in model.model_fields and model is not OutsideSettings:
            # A key in the wrong section is nearest to itself in the right one.
            moved = [known for known in keys if known.rpartition(".")[2] == key]
            if moved:
                raise CribbageError(f"unknown key {prefix + key!r}; did you mean {moved[0]!r}?")
            raise CribbageError(unknown("key", prefix + key, keys))
    try:
        return model(**table)
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
    name, *inner = error["loc"]  # The rest are places in a list, or the members of a union.
    key = ".".join([f"{prefix}{name}", *(str(place) for place in inner if isinstance(place, int))])
    if error["type"] == "literal_error":
        raise CribbageError(unknown(key, error["input"], re.findall(r"'(\w+)'", error["msg"])))
    why = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    raise CribbageError(f"{key} cannot be {quoted(error['input'])}: {why}")


def _check_keys_are_its_own(section: Table, settings: type[Section]) -> None:
    """Say so if a key belongs to another of our learners."""
    for key in section:
        if key in settings.model_fields:
            continue
        owners = [
            module.name
            for module in pkgutil.iter_modules(learners.__path__)
            if key in plugins.find(learners, "learner", module.name).Settings.model_fields
        ]
        if owners:
            raise CribbageError(
                f"learner.{key} is only for the learner {' or '.join(owners)}; take it out, or set "
                f'learner.name = "{owners[-1]}"'
            )


def _validate(table: Table) -> Config:
    if whole_number("format", table.get("format", FORMAT), 1, 2**63) != FORMAT:
        raise CribbageError(
            f"format {quoted(table['format'])} is not 1 or {FORMAT}, which this version reads"
        )
    rules = _section(table, "rules")
    learner = _section(table, "learner")
    if plugins.names_a_class(str(learner.get("name"))):
        settings = OutsideSettings
    else:
        settings = plugins.find(learners, "learner", learner.pop("name", "rollout")).Settings
        _check_keys_are_its_own(learner, settings)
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
    _check_task(config)
    return config


def _check_task(config: Config) -> None:
    if config.task != "game" and config.reward != "points":
        raise CribbageError(f'task "{config.task}" has no board to win on: set reward = "points"')
    if config.task != "ranks" and config.evaluation.exploit_times:
        raise CribbageError('evaluation.exploit_times is only for task = "ranks"')
    position.blank(config.rules, config.task, ranks=config.ranks or None)


def _is_for_another_learner(section: object, chosen: object) -> bool:
    """Whether a file's `[learner]` names one of our learners, and an override chooses another."""
    if chosen is None or not isinstance(section, dict) or "name" not in section:
        return False
    named = str(section["name"])
    return not plugins.names_a_class(named) and named.lower() != str(chosen).lower()


def parse(text: str, source: object, overrides: Sequence[Override] = ()) -> Config:
    try:
        table = _parse(text)
    except ValueError as error:
        hint = "; it has a no-break space, so retype the spaces there" if "\xa0" in text else ""
        raise CribbageError(f"{source} is not valid TOML: {error}{hint}") from None
    migrations.upgrade_config(table)
    changes = [read_override(override) for override in overrides]
    if _is_for_another_learner(table.get("learner"), dict(changes).get("learner.name")):
        del table["learner"]
    for key, value in changes:
        _override(table, key, value)
    try:
        return _validate(table)
    except CribbageError as error:
        where = f"{source} with overrides" if overrides else source
        raise CribbageError(f"{where}: {error}") from None


def load(path: Path, overrides: Sequence[Override] = ()) -> Config:
    return parse(files.read_text(path, MAX_CHARACTERS), path.name, overrides)
