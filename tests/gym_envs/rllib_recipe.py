"""The recipe for RLlib. Only `make test-rllib` runs this file, since RLlib needs other packages."""

import importlib
import sys

import pytest
import torch

from cribbage_agents import evaluate
from helpers import ROOT

EXAMPLES = ROOT / "examples" / "trainers"


@pytest.fixture
def recipe(monkeypatch, tmp_path):
    # If a later RLlib asked for a cluster, it would get an error, and Ray would start nothing.
    monkeypatch.setenv("RAY_ENABLE_AUTO_CONNECT", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # On Linux too, only loopback.
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    return importlib.import_module("train_rllib")


def test_each_seat_is_paid_the_points_that_fall_off_turn(recipe):
    runner = recipe.MultiAgentEnvRunner(recipe.configure(seed=0))
    deals = runner.sample(num_episodes=64)
    assert len(deals) >= 64
    for deal in deals:
        assert set(deal.agent_episodes) == {"player_0", "player_1"}
        for seat in deal.agent_episodes.values():
            last = seat.get_infos(-1)
            lead = last["score"] - last["opponent_score"]
            assert seat.get_return() / recipe.REWARD_SCALE == pytest.approx(lead, abs=1e-4)


def test_it_learns_by_self_play_and_is_seated_in_the_arena(recipe, monkeypatch):
    def wins(model):
        monkeypatch.setenv("MODEL", str(model))
        seated = f"{EXAMPLES / 'model.py'}:Model"
        return evaluate(seated, "random", games=400, seed=0, luck=False, threads=1)["bots"][0]

    torch.manual_seed(0)
    recipe.save(recipe.network(), "untrained.safetensors")
    monkeypatch.setattr(sys, "argv", ["train_rllib.py", "--steps", "40000"])
    recipe.main()  # The environment raises on an illegal action.
    assert not importlib.import_module("ray").is_initialized()
    before, after = wins("untrained.safetensors"), wins("runs/rllib.safetensors")
    assert after["win_rate_ci95"][0] > before["win_rate_ci95"][1]
