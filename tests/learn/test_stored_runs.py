"""Runs of the two releases called 0.1.0: run-1 is of the first, and run-2 of the second."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from cribbage_agents.agent.weights import Weights
from cribbage_agents.learn import config_file
from cribbage_agents.learn.checkpoint import Checkpoint
from cribbage_agents.util import tensor_files
from helpers import DATA

RESUME = ("train", "--resume", "--out", "run")
TEMPERATURES = {"run-1": (0, 0), "run-2": (0, 0.05)}


@pytest.mark.parametrize("name", TEMPERATURES)
def test_resuming_a_finished_run_leaves_its_weights_as_they_are(cli, name):
    shutil.copytree(DATA / name, "run")
    assert cli(*RESUME).status == 0
    stored = (DATA / name / "weights.safetensors").read_bytes()
    assert Path("run/weights.safetensors").read_bytes() == stored


@pytest.mark.parametrize("name", TEMPERATURES)
def test_a_run_that_is_trained_further_mixes_its_plays_as_it_did(cli, name):
    shutil.copytree(DATA / name, "run")
    assert cli(*RESUME, "--steps", 21, "--config", DATA / name / "config.toml").status == 0
    assert Checkpoint.load(Path("run")).step == 21
    assert Weights.load(Path("run")).temperatures == TEMPERATURES[name]


def test_weights_that_a_kill_left_behind_the_checkpoint_are_written_again(cli):
    shutil.copytree(DATA / "run-1", "run")
    cli(*RESUME, "--steps", 21)
    latest = tensor_files.checksum(Path("run/weights.safetensors"))
    shutil.copy(DATA / "run-1/weights.safetensors", "run")
    cli(*RESUME)
    assert tensor_files.checksum(Path("run/weights.safetensors")) == latest


def test_soap_carries_on_from_all_that_it_stored(cli):
    shutil.copytree(DATA / "run-2", "run")
    before = load_file("run/checkpoint.safetensors")
    cli(*RESUME)
    after = load_file("run/checkpoint.safetensors")
    assert any(".Q." in name for name in before)
    # Hands are numbered in another order now. The weights' own migration gives the same one.
    kept = before.pop("rank0.lookahead.kept")
    assert np.array_equal(np.sort(after["rank0.lookahead.kept"]), np.sort(kept))
    migrated = Weights.load(DATA / "run-2").tensors["lookahead.kept"]
    assert np.array_equal(after["rank0.lookahead.kept"], migrated)
    for name, tensor in before.items():
        assert np.array_equal(after[name], tensor), name


@pytest.mark.parametrize(
    ("text", "optimiser"),
    [
        ("format = 1", "soap"),
        ("format = 1\nlearner.network = 'mlp'", "adamw"),
        ("format = 1\nlearner.network = 'mlp'\nlearner.optimiser = 'soap'", "soap"),
        ("format = 1\nlearner.name = 'ppo'", "adamw"),
        ("learner.optimiser = ''", "soap"),
        ("learner.optimiser = ''\nlearner.network = 'MLP'", "adamw"),
        ("learner.network = 'mlp'", "soap"),
    ],
)
def test_format_1_left_the_optimiser_to_the_network(text, optimiser):
    config = config_file.parse(text, "c.toml")
    assert (config.format, config.learner.optimiser) == (2, optimiser)


def test_only_a_whole_config_of_the_first_release_gets_what_that_release_did():
    first = config_file.load(DATA / "run-1/config.toml").learner
    assert (first.temperature, first.first_card_share) == (0, 1)
    short = config_file.parse("format = 1\nlearner.network = 'mlp'", "c.toml").learner
    assert (short.temperature, short.first_card_share) == (0.05, 0.4)


def test_an_old_default_is_not_kept_against_the_users_word(cli):
    shutil.copytree(DATA / "run-1", "run")
    again = ("--config", DATA / "run-1/config.toml", "--set", "learner.temperature=0.05")
    cli(*RESUME, *again).refused("cannot change learner.temperature")
