"""A run keeps the champion that it began with, and a name typed today means today's."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
import tomli_w

import cribbage_agents as ca
from cribbage_agents.agent import champions
from cribbage_agents.bots.fingerprint import fingerprint
from cribbage_agents.util import tensor_files
from helpers import DATA

pytestmark = pytest.mark.filterwarnings("ignore:.*other rules")
QUICK = {"evaluation.times": 0, "evaluation.final_games": 2}


def old_run(key, **added):
    """The first release's run, with `champion` under this key of its config."""
    path = shutil.copytree(DATA / "run-1", Path("run")) / "checkpoint.safetensors"
    header, tensors = tensor_files.load(path, "checkpoint")
    table = tomllib.loads(header["config"])
    table["opponent"] = "champion" if key == "opponent" else "self"
    table["evaluation"]["opponents"] = ["champion"] if key == "opponents" else []
    header |= added | {"config": tomli_w.dumps(table)}
    tensor_files.save(path, "checkpoint", header, tensors)


def resumed_against(steps, **settings):
    ca.train(out="run", resume=True, steps=steps, set=QUICK | settings)
    against = json.loads(Path("run/evaluation.json").read_text())["against"]
    return [results["plan"]["champion"] or name for name, results in against.items()]


@pytest.mark.parametrize("key", ["opponent", "opponents"])
def test_a_run_of_the_first_release_keeps_its_champion(cli, key):
    old_run(key)
    assert resumed_against(21) == resumed_against(22) == ["champion-v1"]
    assert champions.LATEST[2] in resumed_against(22, **{"evaluation.opponents": ["champion"]})


@pytest.mark.parametrize("key", ["opponent", "opponents"])
def test_a_run_of_the_second_release_keeps_its_champion(cli, monkeypatch, key):
    old_run(key, opponents=[fingerprint("champion-v2", 2) if key == "opponent" else "self"])
    monkeypatch.setitem(champions.LATEST, 2, "champion-v1")  # As if there were a newer one.
    assert resumed_against(21) == ["champion-v2"]
