import contextlib
import dataclasses
import json
import re
import shutil
import signal
import time
import tomllib
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent.weights import Weights
from cribbage_agents.learn import config_file
from cribbage_agents.learn.checkpoint import Checkpoint
from cribbage_agents.learn.learners.rollout import Learner
from cribbage_agents.util.stopwatch import Stopwatch
from helpers import DATA

SMALL = ["--config", DATA / "run-1/config.toml", "--threads", 1, "--out", "run"]
RESUME = ("train", "--resume", "--out", "run")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).iterdir()}


def before_step(monkeypatch, number, happen):
    def improve(self, step, progress, improve=Learner.improve):
        if step + 1 == number:
            happen()
        return improve(self, step, progress)

    monkeypatch.setattr(Learner, "improve", improve)


@pytest.mark.parametrize("budget", [("--steps", 5), ("--minutes", 1e-6)])
def test_a_budget_that_is_already_overspent_changes_nothing(cli, budget):
    before = contents(shutil.copytree(DATA / "run-1", "run"))
    cli(*RESUME, *budget).refused("already")
    assert contents("run") == before


def test_a_released_run_resumes_with_a_config_that_left_out_what_has_a_new_default(cli):
    lines = (shutil.copytree(DATA / "run-1", Path("run")) / "config.toml").read_text().splitlines()
    short = [line for line in lines if not line.startswith("network") and "_batches" not in line]
    Path("mine.toml").write_text("\n".join(short))
    assert cli(*RESUME, "--config", "mine.toml", "--steps", 21).status == 0
    assert Checkpoint.load(Path("run")).config.learner.network == "mlp"


def test_new_weights_do_not_keep_the_old_evaluation(cli, monkeypatch):
    shutil.copytree(DATA / "run-1", "run")
    Path("run/evaluation.json").write_text("{}")
    before_step(monkeypatch, 21, lambda: signal.raise_signal(signal.SIGINT))
    assert cli(*RESUME, "--steps", 30).status == 130
    assert Checkpoint.load(Path("run")).step == 21
    assert not Path("run/evaluation.json").exists()


def test_a_fault_of_a_watched_opponent_saves_the_run(tmp_path, monkeypatch):
    class Breaks:
        broken = False

        def probabilities(self, observation, action_mask):
            assert not self.broken
            return action_mask

    bot = Breaks()
    before_step(monkeypatch, 1, lambda: setattr(bot, "broken", True))
    watched = {"evaluation.opponents": [bot], "evaluation.times": 2, "evaluation.games": 2}
    with pytest.raises(ce.CribbageError, match="Breaks"):
        ca.train(DATA / "run-1/config.toml", out=tmp_path, steps=4, set=watched)
    assert Checkpoint.load(tmp_path).step == 2


def test_a_bare_resume_passes_over_a_solution(cli):
    shutil.copytree(DATA / "run-1", "runs/run")
    shutil.copytree(DATA / "solution-1", "runs/solution")
    Path("runs/solution/checkpoint.safetensors").touch()
    assert cli("train", "--resume", "--steps", 21).status == 0


@pytest.mark.parametrize("budget", [("--steps", 2), ("--minutes", 1e-6)])
def test_one_command_starts_a_run_or_carries_it_on(cli, budget):
    cli(*RESUME, *budget).refused("add --config")
    assert "Training run" in cli("train", *SMALL, *budget, "--resume").err
    step = Checkpoint.load(Path("run")).step
    again = cli("train", *SMALL, *budget, "--resume")
    assert (again.status, Checkpoint.load(Path("run")).step) == (0, step)
    assert "Resuming run" in again.err
    Path("run/checkpoint.safetensors").unlink()
    cli("train", *SMALL, *budget, "--resume").refused("already exists")


def test_a_run_does_not_go_on_against_a_changed_opponent(cli):
    other = Weights.load(shutil.copytree(DATA / "run-1", Path("other")))
    cli("train", *SMALL, "--steps", 1, "--set", "opponent=other")
    assert cli(*RESUME, "--steps", 2).status == 0
    tensors = {name: -tensor for name, tensor in other.tensors.items()}
    dataclasses.replace(other, tensors=tensors).save(Path("other/weights.safetensors"))
    cli(*RESUME, "--steps", 3).refused("'other'", "changed")


def test_no_point_on_a_curve_is_ahead_of_the_checkpoint(cli, monkeypatch):
    def steps(folder):  # Every point in the files, as a loader that purges nothing reads them.
        files = Path(folder).glob("events.*")
        events = [event for file in files for event in LegacyEventFileLoader(str(file)).Load()]
        return sorted(e.step for e in events for v in e.summary.value if v.tag == "loss/play")

    cli("train", *SMALL, "--steps", 2)
    before_step(monkeypatch, 6, lambda: shutil.copytree("run", "killed"))
    cli(*RESUME, "--steps", 6)
    assert steps("run") == [1, 2, 3, 4, 5, 6]
    assert (Checkpoint.load(Path("killed")).step, steps("killed")) == (2, [1, 2])


def test_a_step_that_is_too_big_for_the_memory_gets_one_line(cli, monkeypatch):
    before_step(monkeypatch, 1, lambda: bytearray(2**60))
    assert "error: there is not enough memory" in cli("train", *SMALL, "--steps", 1).err


def test_a_folder_does_not_hide_a_preset(cli):
    Path("kitty").mkdir()
    assert config_file.locate("kitty") == config_file.presets()["kitty"]


@pytest.mark.parametrize("text", ["a." * 20 + "a = 1", "a = " + "[" * 20 + "]" * 20, "a=1\nA=2"])
def test_only_tomllib_builds_its_errors(monkeypatch, text):
    monkeypatch.delattr(tomllib, "TOMLDecodeError")  # Python 3.14 wants other arguments for it.
    with pytest.raises(ce.CribbageError, match="not valid TOML"):
        config_file.parse(text, "c.toml")


def test_the_time_that_a_run_is_suspended_is_not_spent(cli, monkeypatch):
    monotonic = time.monotonic

    def wake_an_hour_later():
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 3600)

    before_step(monkeypatch, 2, wake_an_hour_later)
    before_step(monkeypatch, 5, lambda: signal.raise_signal(signal.SIGINT))
    assert cli("train", *SMALL, "--minutes", 30).status == 130
    assert Checkpoint.load(Path("run")).seconds < 1800


def test_the_stopwatch_counts_waiting_as_well_as_work():
    with contextlib.closing(Stopwatch(5.0)) as stopwatch:
        time.sleep(1.2)
        assert stopwatch.read() >= 6.2


def test_step_0_has_the_lookahead_which_needs_no_training(cli):
    small = ("--config", DATA / "run-2/config.toml", "--out", "run")
    cli("train", *small, "--steps", 1, "--set=snapshot_every=100")
    untrained = Weights.load(Path("run/snapshots/step-000000.safetensors"))
    assert "lookahead.kept" in untrained.tensors
    assert not untrained.tensors["play.out.weight"].any()


def test_a_resumed_run_still_reports_its_step_0(cli):
    watched = ("--set=evaluation.final_games=200", "--set=evaluation.opponents=['greedy']")
    cli("train", *SMALL, "--steps", 1, "--set=snapshot_every=100")
    done = cli(*RESUME, "--steps", 3, *watched)
    before = json.loads(Path("run/evaluation.json").read_text())["before"]["against"]["greedy"]
    again = ca.evaluate(
        "run/snapshots/step-000000.safetensors",
        "greedy",
        games=200,
        seed=before["seed"],
        rules=ce.Rules(target=15),
    )
    assert before["bots"][0]["points_spread"] == again["bots"][0]["points_spread"]
    assert re.search(rf"greedy +before +{again['bots'][0]['win_rate']:.2%}", done.out)
    assert re.search("greedy +after", done.out)
