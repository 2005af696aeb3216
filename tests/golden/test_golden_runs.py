"""Runs that release 0.1.0 stopped after 40 steps carry on from all that they stored.

What a step learns depends on the processor, so the new weights are only bounded.
"""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from helpers import DATA

GOLDEN = DATA / "golden"


def resume(cli, name):
    """The checkpoint's tensors before and after two more steps."""
    shutil.copytree(GOLDEN / name, "run")
    done = cli("train", "--resume", "--out", "run", "--steps", 42)
    assert done.status == 0, done.err
    return load_file(GOLDEN / name / "checkpoint.safetensors"), load_file(
        "run/checkpoint.safetensors"
    )


def named(tensors, part):
    names = [name for name in tensors if part in name]
    assert names
    return names


def settings(folder):
    flat = {}
    for key, value in tomllib.loads((folder / "config.toml").read_text()).items():
        flat |= {(key, k): v for k, v in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def check_networks(before, after):
    for name in named(before, ".network."):
        assert np.abs(after[name] - before[name]).max() < 0.01, name
    for name in named(before, ".step"):  # Both samples make two updates a step.
        assert (before[name], after[name]) == (80, 84), name
    for name in named(before, "exp_avg_sq"):  # Four updates leave 0.99 ** 4 of it, or more.
        assert (after[name] >= 0.95 * before[name]).all(), name


def check_folder(name):
    old, new = (
        load_file(GOLDEN / name / "weights.safetensors"),
        load_file("run/weights.safetensors"),
    )
    assert 0 < max(np.abs(new[key] - old[key]).max() for key in old) < 0.01
    expected, found = settings(GOLDEN / name) | {"steps": 42, "format": 2}, settings(Path("run"))
    assert {key: found[key] for key in expected} == expected


def test_a_rollout_run_keeps_its_networks_board_deals_and_games(cli):
    before, after = resume(cli, "rollout")
    check_networks(before, after)
    check_folder("rollout")
    for name in named(before, ".board."):
        assert np.array_equal(after[name], before[name]), name
    for name in named(before, ".deals."):  # Each step adds a deal for each of 8 games.
        assert np.array_equal(after[name][:-16], before[name][16:]), name
    unfinished = after["rank0.games.key"] == before["rank0.games.key"]
    assert set((after["rank0.games.deal"] - before["rank0.games.deal"])[unfinished]) == {2}


def test_a_ppo_run_keeps_its_networks_critic_and_pool(cli):
    before, after = resume(cli, "ppo")
    check_networks(before, after)
    check_folder("ppo")
    for name in named(before, ".pool."):
        assert np.array_equal(after[name], before[name]), name


@pytest.mark.parametrize("name", ["rollout", "ppo"])
def test_a_stored_config_starts_a_new_run(cli, name):
    done = cli("train", "--config", GOLDEN / name / "config.toml", "--steps", 1, "--out", "run")
    assert done.status == 0, done.err
    expected, found = settings(GOLDEN / name) | {"steps": 1, "format": 2}, settings(Path("run"))
    assert {key: found[key] for key in expected} == expected
