"""Under torchrun. tests/support/unlike_ranks.py refuses pickles, and makes the ranks differ."""

import json

import numpy as np
import pytest

from cribbage_agents import evaluate
from cribbage_agents.learn.checkpoint import Checkpoint
from helpers import DATA, figures, torchrun

pytestmark = pytest.mark.slow


def on_unlike_ranks(tmp_path, *args):
    printed = torchrun("tests/support/unlike_ranks", tmp_path / "listened", *args)
    for rank in (0, 1):
        assert set((tmp_path / f"listened.{rank}").read_text().split()) == {"127.0.0.1"}
    return printed


def test_unlike_ranks_train_and_resume_as_one_model(tmp_path):
    run = ("train", "--config", DATA / "run-2/config.toml", "--out", tmp_path / "run", "--resume")
    watched = ("--set=evaluation.final_games=20", "--set=evaluation.opponents=['random']")
    on_unlike_ranks(tmp_path, *run, "--steps", 2)
    assert "after" in on_unlike_ranks(tmp_path, *run, "--steps", 4, *watched)
    checkpoint = Checkpoint.load(tmp_path / "run")
    first, second = checkpoint.states
    assert checkpoint.step == 4
    assert first["play.network.out.weight"].any()
    for name in first:
        if ".network." in name:
            assert np.array_equal(first[name], second[name]), name


def test_ranks_share_a_match_and_its_records(tmp_path):
    records = tmp_path / "games.jsonl"
    match = ("evaluate", "greedy", "random", "--games", 40, "--seed", 1, "--records", records)
    results = json.loads(on_unlike_ranks(tmp_path, *match, "--json"))
    assert figures(results) == figures(evaluate("greedy", "random", games=40, seed=1))
    assert len(records.read_text().splitlines()) == 40
