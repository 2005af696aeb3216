"""Every public name, parameter and flag of release 0.1.0 is still there. More may be added."""

import functools
import importlib
import inspect
import json
import re

import pytest

from helpers import DATA

INTERFACE = json.loads((DATA / "golden/interface.json").read_text())


def find(path):
    package, *names = path.split(".")
    return functools.reduce(getattr, names, importlib.import_module(package))


def keywords(function):
    every = inspect.signature(function).parameters.values()
    return {p.name for p in every if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def members(kind):
    return {*dir(kind), *(name for base in kind.__mro__ for name in inspect.get_annotations(base))}


def flags(cli, command):
    done = cli(command, "--help")
    assert done.status == 0, done.err
    # Only the options' own column: a description may name a flag that has gone.
    columns = re.findall(r"^  (-\S+(?: \S+)*)", done.out.partition("Options:")[2], re.MULTILINE)
    return set(re.findall(r"(?<!\S)--?[a-z][\w-]*", " ".join(columns)))


@pytest.mark.parametrize("package", INTERFACE["names"])
def test_names(package):
    for name in INTERFACE["names"][package]:
        assert name in find(package).__all__
        assert callable(find(f"{package}.{name}"))


def test_parameters():
    for path, names in INTERFACE["parameters"].items():
        assert set(names) <= keywords(find(path)), path


def test_fields_and_properties():
    for path, names in INTERFACE["members"].items():
        assert set(names) <= members(find(path)), path


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_flags(cli, command):
    assert set(INTERFACE["flags"][command]) <= flags(cli, command)
