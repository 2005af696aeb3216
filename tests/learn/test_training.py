import errno
import json
import os
import pickle
import shutil
import signal
import subprocess
import threading

import numpy as np
import pytest
import safetensors.numpy
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import cribbage_env as ce
from cribbage_agents import evaluate, exploit
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.board_fit import fit_board_values
from cribbage_agents.learn import config_file
from cribbage_agents.learn.checkpoint import Checkpoint
from cribbage_agents.learn.learners.rollout import book_fit
from cribbage_agents.rank_game.start import Start
from cribbage_agents.util import tensor_files
from helpers import DATA, script, torchrun, wait_for


def small(name="default", **changes):
    settings = {"evaluation.times": 0, "evaluation.final_games": 0, "rules.target": 31}
    settings |= {"learner.shards": 2, "learner.games_per_shard": 32}
    if name != "exploiter":
        settings |= {"learner.play_hidden": [32, 16], "learner.discard_hidden": [32, 16]}
    if name not in ("ppo", "ranks", "ranks-small"):
        settings |= {"learner.rounds": 1, "learner.board_deals": 256}
        settings |= {"learner.play_batches": 2, "learner.discard_batches": 1}
    if name == "champion-book":
        settings |= {"start_from": '""'}
        settings |= {"learner.book_iterations": 0, "learner.final_region_deals": 2}
    if name.startswith("ranks"):
        settings |= {"rules.target": 121, "evaluation.exploit_times": 0}
    settings |= {key.replace("__", "."): value for key, value in changes.items()}
    return ["--config", name, *(f"--set={key}={value}" for key, value in settings.items())]


def weights_of(folder):
    return {
        k: v.tolist()
        for k, v in tensor_files.load(folder / "weights.safetensors", "weights")[1].items()
    }


@pytest.mark.slow
def test_a_short_run_learns_and_leaves_a_complete_folder(cli, tmp_path):
    watch = (
        "--set",
        "evaluation.times=2",
        "--set",
        "evaluation.games=100",
        "--set",
        "evaluation.final_games=4000",
    )
    done = cli("train", "--steps", 6, "--out", "run", *watch)
    final = json.loads((tmp_path / "run/evaluation.json").read_text())
    against = final["against"]
    assert f"{against['greedy']['bots'][0]['win_rate']:.2%}" in done.out
    assert against["greedy"]["bots"][0]["win_rate_ci95"][0] > 0.58
    # The untrained agent passes that too, so learning must show against its own start.
    untrained = final["before"]["against"]["expert"]["bots"][0]
    assert against["expert"]["bots"][0]["win_rate_ci95"][0] > untrained["win_rate_ci95"][1]
    assert config_file.load(tmp_path / "run/config.toml").steps == 6
    assert "torch" in json.loads((tmp_path / "run/versions.json").read_text())
    curves = EventAccumulator(str(tmp_path / "run")).Reload()
    assert [point.step for point in curves.Scalars("win_rate/expert")] == [0, 3, 6]
    before = weights_of(tmp_path / "run")
    cli("train", "--steps", 1, "--out", "run").refused("already exists")
    assert weights_of(tmp_path / "run") == before


def test_self_play_never_learns_from_the_bots_that_it_is_watched_against(cli, tmp_path):
    cli("train", *small(), "--steps", 3, "--out", "alone", "--threads", 1)
    cli(
        "train", *small(evaluation__times=3, evaluation__games=10), "--steps", 3, "--out", "watched"
    )
    cli("train", *small(opponent="greedy"), "--steps", 3, "--out", "exploiter")
    assert (
        weights_of(tmp_path / "alone")
        == weights_of(tmp_path / "watched")
        != weights_of(tmp_path / "exploiter")
    )


@pytest.mark.filterwarnings("ignore:champion.* was trained under other rules")
# champion-endgame must solve first, so test_distillation.py trains it among the slow tests.
@pytest.mark.parametrize("name", sorted(set(config_file.presets()) - {"champion-endgame"}))
def test_every_preset_trains_and_can_be_seated(cli, tmp_path, name):
    assert cli("train", *small(name), "--steps", 2, "--out", "run").status == 0
    trained = config_file.load(tmp_path / "run/config.toml")
    assert np.any(weights_of(tmp_path / "run")["play.out.weight"])
    if trained.ranks:  # The arena deals the whole deck, which such an agent refuses.
        assert exploit(tmp_path / "run", task="ranks", ranks=trained.ranks).exploitability > 0
        return
    others = ["random"] * (trained.rules.sides - 1)
    results = evaluate(tmp_path / "run", *others, games=300, rules=trained.rules, task=trained.task)
    assert results["games"] == 300


@pytest.mark.parametrize("players", [3, 4])
def test_ppo_trains_whole_games_at_larger_tables(cli, tmp_path, players):
    assert (
        cli(
            "train",
            *small("ppo", rules__players=players, task="game", reward="win"),
            "--steps",
            1,
            "--out",
            "run",
        ).status
        == 0
    )
    assert np.any(weights_of(tmp_path / "run")["discard.out.weight"])


def test_a_teacher_changes_what_is_learned_and_must_give_values_in_points(cli, tmp_path):
    for weight in (0, 1):
        taught = small(
            learner__teacher=DATA / "run-1", learner__teacher_weight=weight, rules__target=15
        )
        cli("train", *taught, "--steps", 2, "--out", weight)
    cli("train", *small(rules__target=15), "--steps", 2, "--out", "alone")
    assert (
        weights_of(tmp_path / "alone") == weights_of(tmp_path / "0") != weights_of(tmp_path / "1")
    )
    cli("train", *small("ppo"), "--steps", 1, "--out", "ppo")
    cli("train", *small(learner__teacher="ppo"), "--out", "no").refused("learner.teacher")
    assert not (tmp_path / "no").exists()


@pytest.mark.parametrize("players", [2, 3])
def test_a_run_can_keep_its_board_table_in_its_weights(cli, tmp_path, players):
    kept = {"learner__keep_board": "true", "learner__refit_every": 1, "learner__region_deals": 2}
    cli("train", *small(rules__players=players, **kept), "--steps", 2, "--out", "run")
    table = Weights.load(tmp_path / "run").board().value
    assert table.shape[:2] == (31, 31)
    assert table[0, -1, -1, 0] > 0.95  # The dealer needs 1, and the others 31.


def test_a_checkpoint_whose_board_table_stops_short_gets_a_whole_one(cli, tmp_path, monkeypatch):
    def short(rules, reward, deals):
        return fit_board_values(ce.Rules(3, target=20), reward, deals)

    kept = small(rules__players=3, learner__keep_board="true", learner__refit_every=1)
    with monkeypatch.context() as patch:
        patch.setattr("cribbage_agents.learn.learners.rollout.tables.fit_board_values", short)
        cli("train", *kept, "--steps", 1, "--out", "run")
    assert Weights.load(tmp_path / "run").board() is None
    assert cli("train", "--resume", "--steps", 2, "--out", "run").status == 0
    assert Weights.load(tmp_path / "run").board().value.shape == (31, 31, 31, 3)


@pytest.mark.parametrize("share", [0, 0.3, 0.8])
def test_the_share_of_games_that_start_in_the_endgame(cli, tmp_path, share):
    one_deal = small(task="deal", reward="points", rules__target=121, learner__games_per_shard=256)
    cli("train", *one_deal, f"--set=learner.endgame_share={share}", "--steps", 1, "--out", "run")
    tensors = safetensors.numpy.load_file(tmp_path / "run/checkpoint.safetensors")
    in_endgame = tensors["rank0.games.scores"][:, 0] > 90
    assert in_endgame.mean() == pytest.approx(share, abs=0.06 * (share > 0))


def test_the_last_step_can_fit_the_board_table_afresh_for_the_next_run(cli, tmp_path):
    for deals in (0, 64):
        kept = small(learner__keep_board="true", learner__final_region_deals=deals)
        cli("train", *kept, "--steps", 2, "--out", deals)
    plain, final = (Weights.load(tmp_path / run).board().value for run in ("0", "64"))
    assert 0 < np.abs(final - plain).mean() < 0.05
    cli(
        "train",
        *small(start_from='"64"', learner__keep_board="true"),
        "--steps",
        1,
        "--out",
        "next",
    )
    assert np.array_equal(Weights.load(tmp_path / "next").board().value, final)


def test_a_run_solves_a_book_and_hands_it_on(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(book_fit, "Start", lambda rules: Start(rules, (0, 4, 12)))
    monkeypatch.setattr(book_fit, "_HANDS_SAMPLED", 5000)
    cli("train", *small(learner__book_iterations=3), "--steps", 1, "--out", "first")
    cli("train", *small(start_from="first"), "--steps", 1, "--out", "second")
    first, second = (Weights.load(tmp_path / run).policy().book for run in ("first", "second"))
    assert len(np.unique(first)) > 20
    assert np.array_equal(first, second)
    three = small(learner__book_iterations=3, rules__players=3)
    cli("train", *three, "--out", "no").refused("book_iterations needs two players")


@pytest.mark.parametrize("name", ["default", "ppo"])
def test_agents_claim_correctly_so_muggins_changes_no_weight(cli, tmp_path, name):
    for muggins in ("false", "true"):
        cli("train", *small(name, rules__muggins=muggins), "--steps", 2, "--out", muggins)
    assert weights_of(tmp_path / "true") == weights_of(tmp_path / "false")


def test_other_rules_get_a_warning_or_an_error(cli):
    done = cli("evaluate", DATA / "run-1", "greedy", "--games", 2)
    assert done.status == 0
    assert "warning: " in done.err
    assert "target=15" in done.err
    cli("evaluate", DATA / "run-1", "greedy", "--players", 4).refused("trained for 2 players")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "how"),
    [("default", signal.SIGKILL), ("default", signal.SIGINT), ("ppo", signal.SIGTERM)],
)
def test_a_stopped_run_resumes_to_the_same_weights(cli, tmp_path, name, how):
    args = (*small(name, checkpoint_seconds=0), "--steps", 40, "--threads", 1)
    cli("train", *args, "--out", "whole")
    process, stopped = (
        subprocess.Popen(script("train", *args, "--out", "stopped")),
        tmp_path / "stopped",
    )
    wait_for(lambda: (stopped / "config.toml").exists() and Checkpoint.load(stopped).step >= 2)
    process.send_signal(signal.SIGSTOP)
    try:
        cli("train", "--resume", "--out", "stopped").refused("another process")
    finally:
        process.send_signal(how)
        process.send_signal(signal.SIGCONT)
    assert process.wait() == (-how if how == signal.SIGKILL else 130)
    assert Checkpoint.load(stopped).step < 40
    cli("train", "--resume", "--out", "stopped", "--seed", 5).refused("cannot change seed")
    assert cli("train", "--resume", "--out", "stopped").status == 0
    assert weights_of(stopped) == weights_of(tmp_path / "whole")


def test_the_final_evaluation_can_be_stopped_too(cli, tmp_path):
    def stop_once_trained():
        run = tmp_path / "run"
        wait_for(lambda: (run / "config.toml").exists() and Checkpoint.load(run).step)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_once_trained).start()
    done = cli("train", *small(evaluation__final_games=10**9), "--steps", 1, "--out", "run")
    assert done.status == 130
    assert not (tmp_path / "run/evaluation.json").exists()


@pytest.mark.slow
def test_two_ranks_keep_the_same_weights_and_learn(tmp_path):
    sizes = {"learner__games_per_shard": 256, "learner__rounds": 4, "learner__play_batches": 8}
    torchrun(
        "train",
        *small(rules__target=121, snapshot_every=100, **sizes),
        "--steps",
        8,
        "--out",
        tmp_path / "run",
    )
    first, second = Checkpoint.load(tmp_path / "run").states
    assert all(np.array_equal(first[name], second[name]) for name in first if ".network." in name)
    assert not np.array_equal(first["games.key"], second["games.key"])
    assert evaluate(tmp_path / "run", "greedy", games=4000)["bots"][0]["win_rate_ci95"][0] > 0.57
    untrained = tmp_path / "run/snapshots/step-000000.safetensors"
    results = evaluate(tmp_path / "run", untrained, games=4000, seed=777)
    assert results["bots"][0]["win_rate_ci95"][0] > 0.5


def test_a_run_of_format_1_still_plays_and_resumes(cli, tmp_path):
    shutil.copytree(DATA / "run-1", tmp_path / "runs/old")
    results = evaluate("runs/old", "greedy", games=200, rules=ce.Rules(target=15))
    assert results["bots"][0]["points_spread"] == pytest.approx(0.705, abs=0.02)
    assert cli("train", "--resume", "--steps", 21).status == 0
    assert Checkpoint.load(tmp_path / "runs/old").step == 21


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize("file", ["weights", "checkpoint"])
@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(b'format\\": 1', b'format\\": 7', 1), "format 7"),
        (lambda data: pickle.dumps(Trap()), "not a cribbage-rl"),
        (lambda data: safetensors.numpy.save({"w": np.zeros(2)}), "not a cribbage-rl"),
    ],
)
def test_damaged_and_foreign_files_are_refused(cli, tmp_path, file, damage, words):
    path = shutil.copytree(DATA / "run-1", tmp_path / "run") / f"{file}.safetensors"
    path.write_bytes(damaged := damage(path.read_bytes()))
    args = (
        ("evaluate", "run", "greedy")
        if file == "weights"
        else ("train", "--resume", "--out", "run")
    )
    cli(*args).refused(path.name, words)
    assert path.read_bytes() == damaged
    assert not (tmp_path / "sprung").exists()


def test_a_full_disk_keeps_the_last_checkpoint(cli, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    run = shutil.copytree(DATA / "run-1", tmp_path / "run")
    before = {path: path.read_bytes() for path in run.iterdir()}
    monkeypatch.setattr(os, "fsync", full)
    done = cli("train", "--resume", "--out", "run", "--steps", 21)
    assert done.status == 2
    assert "checkpoint.safetensors: No space left" in done.err
    assert {path: path.read_bytes() for path in run.iterdir()} == before


def test_a_loss_that_is_not_a_number_keeps_the_last_checkpoint(cli, tmp_path, monkeypatch):
    run = shutil.copytree(DATA / "run-1", tmp_path / "run")
    monkeypatch.setattr("cribbage_agents.learn.learners.rollout.self_play._DECIDED", float("nan"))
    done = cli("train", "--resume", "--out", "run", "--steps", 21)
    assert done.status == 2
    assert "not a number at step 21" in done.err
    assert (Checkpoint.load(run).step, weights_of(run)) == (20, weights_of(DATA / "run-1"))
