"""What `start_from` and a teacher may bring from another game."""

import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pytest

from cribbage_agents.agent.weights import Weights
from helpers import DATA

TINY = ["learner.shards=1", "learner.games_per_shard=8", "learner.rounds=1", "steps=1"]
TINY += ["learner.board_deals=64", "evaluation.times=0", "evaluation.final_games=0"]
TINY += ["learner.discard_batches=1", "learner.play_batches=1", "rules.target=15", "threads=1"]
OTHER_GAMES = [
    ["rules.preset=kitty"],
    ["rules.ordered_runs=true"],
    ["rules.flushes=false"],
    ["reward=match"],
    ["task=pegging", "reward=points"],
]


def train(cli, *settings):
    return cli("train", "--out", "run", *(f"--set={setting}" for setting in [*TINY, *settings]))


@pytest.mark.parametrize("game", OTHER_GAMES, ids=str)
def test_no_book_or_table_is_carried_into_another_game(cli, game):
    done = train(cli, "start_from=champion", "snapshot_every=1", *game)
    assert "opening book" in done.err
    assert Weights.load(Path("run")).policy().book is None
    first = Weights.load(Path("run/snapshots/step-000000.safetensors"))
    assert first.policy().book is None


def test_the_book_holds_on_a_shorter_board_and_under_muggins(cli):
    train(cli, "start_from=champion", "rules.muggins=true")
    assert Weights.load(Path("run")).policy().book is not None


@pytest.mark.parametrize("game", [*OTHER_GAMES, ["rules.target=181"]], ids=str)
def test_a_teacher_of_another_game_is_refused(cli, game):
    train(cli, "learner.teacher=champion", *game).refused("learner.teacher", "start_from")
    assert not Path("run").exists()


def test_a_run_does_not_go_on_with_a_swapped_teacher(cli):
    teacher = Weights.load(shutil.copytree(DATA / "run-1", Path("teacher")))
    train(cli, "learner.teacher=teacher", "learner.network=mlp", "learner.optimiser=adamw")
    assert cli("train", "--resume", "--out", "run", "--steps", 2).status == 0
    tensors = {name: np.negative(tensor) for name, tensor in teacher.tensors.items()}
    dataclasses.replace(teacher, tensors=tensors).save(Path("teacher/weights.safetensors"))
    cli("train", "--resume", "--out", "run", "--steps", 3).refused("teacher", "changed")
