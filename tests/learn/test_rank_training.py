import json
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.learn.learners.ppo.distinct import Distinct
from helpers import DATA

DECK = "A 5 6 K"
SMALL = {"learner.games_per_shard": 128, "learner.moves": 16, "learner.epochs": 2, "threads": 1}
SMALL |= {"evaluation.opponents": []}


def curve(run, tag):
    return {point.step: point.value for point in EventAccumulator(str(run)).Reload().Scalars(tag)}


@pytest.mark.slow
def test_the_curve_ends_at_the_exact_exploitability_of_the_mixed_policy(cli):
    settings = [f"--set={key}={value}" for key, value in SMALL.items()]
    settings += ["--set=evaluation.exploit_times=2"]
    done = cli("train", "--config", "ranks-small", "--steps", 20, "--out", "run", *settings)
    exact = ca.exploit("run", task="ranks", ranks=DECK).exploitability
    assert ca.exploit("run/weights.safetensors").exploitability == exact
    assert exact < 1.2  # A uniform policy has about 2.
    assert f"{exact:.4f}" in done.out
    final = json.loads(Path("run/evaluation.json").read_text())
    assert final["exploitability"] == pytest.approx(exact)
    points = curve("run", "exploitability")
    assert (list(points), points[20]) == ([0, 10, 20], pytest.approx(exact))
    assert final["before"]["exploitability"] == pytest.approx(points[0])
    assert f"from {points[0]:.4f} before training" in done.out

    (env := ce.BatchEnv(64, seed=0, task="ranks", ranks=DECK, reward="points")).reset()
    with pytest.warns(UserWarning, match="pegging alone"):
        assert ca.Bot("run").probabilities(env).max(axis=1).mean() < 0.95


@pytest.mark.parametrize(
    ("key", "tag", "sign"), [("kl", "kl/play", -1), ("final_entropy", "entropy/play", 1)]
)
def test_each_penalty_holds_the_policy_back(tmp_path, key, tag, sign):
    def last(weight):
        settings = SMALL | {f"learner.{key}": weight, "evaluation.exploit_times": 0}
        run = ca.train("ranks-small", out=tmp_path / str(weight), steps=4, set=settings)
        return sum(curve(run, tag).values())

    assert sign * last(20.0) > sign * last(0.0)


@pytest.mark.parametrize("learner", ["ppo", pytest.param("rollout", marks=pytest.mark.slow)])
def test_a_small_run_is_trained_and_watched_against_a_solution(tmp_path, learner):
    solution = str(DATA / "solution-1")
    settings = {"task": "ranks", "ranks": "7 8 9", "reward": "points", "threads": 1}
    settings |= {"learner.encoding": "ranks", "learner.play_hidden": [32, 16]}
    settings |= {"learner.shards": 1, "learner.games_per_shard": 64}
    if learner == "rollout":
        settings |= {"learner.network": "mlp", "learner.discard_hidden": [32, 16]}
    settings |= {"opponent": solution, "evaluation.opponents": ["random"]}
    settings |= {"evaluation.times": 1, "evaluation.games": 20, "evaluation.final_games": 200}
    config = "ranks-small" if learner == "ppo" else "default"
    run = ca.train(config, out=tmp_path / "run", steps=2, set=settings)

    assert list(curve(run, f"points_spread/{solution}")) == [0, 2]
    against = json.loads((run / "evaluation.json").read_text())["against"]
    assert list(against) == ["random", solution]
    watched = against[solution]
    again = ca.evaluate(run, solution, task="ranks", ranks="7 8 9", games=200, seed=watched["seed"])
    assert again["bots"][0]["points_spread"] == watched["bots"][0]["points_spread"]


def test_a_run_refuses_an_opponent_for_another_deck_before_it_writes(cli):
    opponent = f"evaluation.opponents={json.dumps([str(DATA / 'solution-1')])}"
    done = cli("train", "--config", "ranks-small", "--set", opponent, "--out", "run")
    done.refused("a strategy for the ranks 7 8 9,", "the ranks A 5 6 K")
    assert not Path("run/config.toml").exists()


@pytest.mark.parametrize("width", [7, 8])
def test_distinct_rows_are_numbered_as_they_first_come(width):
    batches = np.random.default_rng(0).integers(2, size=(5, 40, width), dtype=np.uint8)
    distinct, known = Distinct(200), {}
    for rows in batches:
        before = len(known)
        expected = [known.setdefault(row.tobytes(), len(known)) for row in rows]
        numbers, new = distinct.add(rows)
        assert numbers.tolist() == expected
        assert new.tolist() == [expected.index(number) for number in range(before, len(known))]


def test_stored_weights_with_the_ranks_encoding_keep_their_play():
    found = ca.exploit(DATA / "ranks-1.safetensors", task="ranks", ranks=DECK)
    assert found.exploitability == pytest.approx(1.1547, abs=1e-3)
