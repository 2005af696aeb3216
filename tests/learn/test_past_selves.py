"""Snapshots as bots, and the pool of past agents."""

import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent.weights import Weights
from cribbage_agents.bots.fingerprint import fingerprint
from cribbage_agents.learn.checkpoint import Checkpoint
from cribbage_agents.util import tensor_files
from helpers import DATA

ROLLOUT = DATA / "run-1/config.toml"
RULES = ce.Rules(target=15)
TINY_PPO = {"learner.games_per_shard": 8, "learner.moves": 12, "learner.batches": 2}
TINY_PPO |= {"evaluation.times": 0, "evaluation.final_games": 0}
POOL = {"learner.shards": 2, "learner.pool_every": 1, "learner.pool_size": 2}


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "kept@home"
    return ca.train(ROLLOUT, out=run, steps=2, set={"snapshot_every": 1})


def same(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[k], other[k]) for k in one)


@pytest.mark.parametrize("form", ["{}", "discard=greedy,pegging={}"])
def test_a_snapshot_is_seated_by_its_step(kept, form):
    def spread(bot):
        results = ca.evaluate(form.format(bot), "greedy", games=100, seed=1, rules=RULES)
        return results["bots"][0]["points_spread"]

    assert spread(f"{kept}@1") == spread(kept / "snapshots/step-000001.safetensors")
    assert fingerprint(f"{kept}@2", 2) == fingerprint(str(kept), 2) != fingerprint(f"{kept}@1", 2)


def test_a_run_can_start_from_a_snapshot_meet_one_and_be_taught_by_one(kept, tmp_path):
    named = dict.fromkeys(("start_from", "opponent", "learner.teacher"), f"{kept}@1")
    run = ca.train(ROLLOUT, out=tmp_path / "run", steps=1, set=named | {"snapshot_every": 1})
    assert same(Weights.load(Path(f"{run}@0")).tensors, Weights.load(Path(f"{kept}@1")).tensors)


def test_a_step_that_was_not_kept_is_refused_with_those_that_were(cli, kept):
    cli("evaluate", f"{kept}@7", "greedy").refused("no snapshot of that step; it has 0, 1, 2")
    cli("evaluate", f"{DATA / 'run-1'}@20", "greedy").refused("snapshot_every")
    shutil.copytree(kept, "runs/kept")
    cli("evaluate", "kept@1", "greedy").refused("did you mean", "kept@1")


def test_export_finds_a_snapshot(cli, kept):
    cli("export", f"{kept}@1").refused("is an agent")
    cli("export", f"{kept}@1", "--out", "agent.onnx").refused("its encoding, 'features'")
    cli("export", f"{kept}@7", "--out", "agent.onnx").refused("it has 0, 1, 2")


def test_a_folder_with_such_a_name_comes_first(kept, tmp_path):
    shutil.copytree(kept, tmp_path / "run")
    other = shutil.copytree(DATA / "run-1", tmp_path / "run@1")
    assert same(Weights.load(other).tensors, Weights.load(DATA / "run-1").tensors)


@pytest.mark.parametrize(("config", "sizes"), [(ROLLOUT, {}), ("ppo", TINY_PPO)])
def test_a_pool_keeps_the_latest_agents_and_resumes_exactly(tmp_path, config, sizes):
    def train(name, shards, **options):
        settings = sizes | POOL | {"learner.pool_shards": shards, "snapshot_every": 1}
        return ca.train(config, out=tmp_path / name, steps=4, set=settings, **options)

    def stop_halfway(done, remark):
        if done == 0.5:
            signal.raise_signal(signal.SIGINT)

    whole = train("whole", 1)
    (state,) = Checkpoint.load(whole).states
    for place, step in enumerate((2, 3)):
        snapshot = Weights.load(Path(f"{whole}@{step}"))
        assert same(tensor_files.under(f"pool.{place}", state), snapshot.tensors)
    assert not tensor_files.under("pool.2", state)

    with pytest.raises(KeyboardInterrupt):
        train("stopped", 1, progress=stop_halfway)
    learned = Weights.load(whole).tensors
    assert same(Weights.load(train("stopped", 1, resume=True)).tensors, learned)
    assert not same(Weights.load(train("alone", 0)).tensors, learned)
