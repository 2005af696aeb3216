"""metrics.csv, and the counts on its axes."""

import copy
import csv
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.engine import rollouts
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.learn.counting import CountingEnv, CountingPolicy, PlayCounter, decisions_made
from cribbage_agents.learn.evaluation import Watcher
from cribbage_agents.learn.learners.rollout import Learner, self_play
from cribbage_env import position
from cribbage_env.kernel.state import DISCARD, SHOW
from helpers import DATA, torchrun

SMALL = DATA / "run-1/config.toml"
WATCHED = {"evaluation.opponents": ["random"], "evaluation.times": 2, "evaluation.games": 4}
TIMES = ("cpu_seconds", "seconds", "speed/deals_per_second")


def rows_of(folder):
    with (Path(folder) / "metrics.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def column(folder, name):
    return [float(row[name]) if row[name] else None for row in rows_of(folder)]


def untimed(folder):
    return [{name: row[name] for name in row if name not in TIMES} for row in rows_of(folder)]


@pytest.mark.parametrize(("players", "task"), [(2, "game"), (3, "game"), (4, "deal"), (2, "ranks")])
def test_a_deals_log_gives_the_decisions_that_its_policy_was_asked_for(players, task):
    counter = PlayCounter()
    blank = position.blank(ce.Rules(players, target=121 if task == "ranks" else 9), task)
    games = play_deals(blank, CountingPolicy(counter, Baseline("random")), 200, seed=1)
    assert counter.take() == {"deals": 200, "decisions": decisions_made(games)}
    assert counter.take() == {"deals": 0, "decisions": 0}


@pytest.mark.parametrize("skip_forced", [False, True])
def test_an_environment_and_its_copies_count_only_real_choices(skip_forced):
    counter = PlayCounter()
    env = CountingEnv(counter, 16, seed=1, task="deal", skip_forced=skip_forced)
    step = env.reset()
    env = copy.deepcopy(env)
    with pytest.raises(ce.IllegalMove):
        env.step(np.zeros(16, int))
    deals = 16
    decisions = 0
    for move in range(30):
        deals += step.terminated.sum() if move else 0
        decisions += (step.action_mask.sum(axis=1) > 1).sum()
        step = env.step(env.random_actions())
    assert counter.take() == {"deals": deals, "decisions": decisions}


def test_the_rollout_learner_counts_its_rollouts_and_its_tables(tmp_path, monkeypatch):
    asked = PlayCounter()

    def counted(play):
        def counted_play(games, seating, policies, until):
            play(games, seating, [CountingPolicy(asked, policy) for policy in policies], until)

        return counted_play

    def branch(branches, *args, branch=rollouts._branch):
        """No policy is asked for the move that is tried, or for the dealer's discard after it."""
        pones_discards = (branches["phase"] == DISCARD) & (branches["turn"] != branches["dealer"])
        asked.add(0, (branches["phase"] < SHOW).sum() + pones_discards.sum())
        branch(branches, *args)

    monkeypatch.setattr(rollouts, "_branch", branch)
    monkeypatch.setattr(rollouts, "play", counted(rollouts.play))
    monkeypatch.setattr(self_play, "play", counted(self_play.play))
    sizes = {"board_deals": 100, "shards": 2, "games_per_shard": 16, "rounds": 3}
    ca.train(SMALL, out=tmp_path, steps=1, set={f"learner.{k}": v for k, v in sizes.items()})
    assert column(tmp_path, "deals") == [100, 100 + 2 * 16 * 3]
    for_the_table, in_all = column(tmp_path, "decisions")
    assert 2 * 100 < for_the_table <= 8 * 100
    assert in_all - for_the_table == asked.take()["decisions"] > 8 * 2 * 16 * 3


def test_a_killed_run_gets_the_rows_of_an_unbroken_one(tmp_path, monkeypatch):
    def improve(self, step, progress, improve=Learner.improve):
        if step == 3:
            shutil.copytree(tmp_path / "whole", tmp_path / "killed")
        return improve(self, step, progress)

    settings = WATCHED | {"checkpoint_seconds": 0.0, "evaluation.final_games": 10}
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "improve", improve)
        ca.train(SMALL, out=tmp_path / "whole", steps=4, set=settings)
    (tmp_path / "killed/metrics.csv").write_text("saved;from;a;spreadsheet")
    ca.train(out=tmp_path / "killed", resume=True)
    assert untimed(tmp_path / "killed") == untimed(tmp_path / "whole")
    assert column(tmp_path / "killed", "step") == [0, 1, 2, 3, 4]
    assert column(tmp_path / "killed", "games/random") == [10, None, 4, None, 10]
    for axis in ("deals", "decisions", "cpu_seconds", "seconds"):
        assert (np.diff(column(tmp_path / "killed", axis)) > 0).all()


@pytest.mark.parametrize("stopped_at", [0, 1, 2])
def test_an_evaluation_that_is_cut_short_is_made_up(tmp_path, monkeypatch, stopped_at):
    calls = []

    def matches(self, *args, matches=Watcher.matches):
        if len(calls) == stopped_at:
            signal.raise_signal(signal.SIGINT)
        calls.append(args)
        return matches(self, *args)

    monkeypatch.setattr(Watcher, "matches", matches)
    with pytest.raises(KeyboardInterrupt):
        ca.train(SMALL, out=tmp_path, steps=2, set=WATCHED)
    assert len(rows_of(tmp_path)) == stopped_at + 1
    assert not rows_of(tmp_path)[-1].get("games/random")
    ca.train(out=tmp_path, resume=True)
    assert column(tmp_path, "games/random") == [4, 4, 4]


def test_evaluations_cost_no_cpu_seconds(tmp_path, monkeypatch):
    clock = [0.0]

    def taking(seconds, method):
        def slow(*args):
            clock[0] += seconds
            return method(*args)

        return slow

    monkeypatch.setattr(time, "process_time", lambda: clock[0])
    monkeypatch.setattr(Watcher, "matches", taking(100, Watcher.matches))
    monkeypatch.setattr(Learner, "prepare", taking(5, Learner.prepare))
    monkeypatch.setattr(Learner, "improve", taking(1, Learner.improve))
    ca.train(SMALL, out=tmp_path, steps=2, set=WATCHED)
    assert column(tmp_path, "cpu_seconds") == [5, 6, 7]


def test_a_released_run_has_no_totals_that_it_never_counted(tmp_path):
    run = shutil.copytree(DATA / "run-1", tmp_path / "run")
    for steps in (21, 22):
        ca.train(out=run, resume=True, steps=steps, set=WATCHED | {"evaluation.final_games": 10})
    assert column(run, "step") == [20, 21, 22]
    assert column(run, "deals") == column(run, "cpu_seconds") == [None] * 3
    assert all(column(run, "seconds"))


@pytest.mark.slow
def test_the_costs_are_summed_over_the_ranks_and_over_a_resume(tmp_path):
    for steps in (1, 2):
        torchrun("train", "--config", SMALL, "--steps", steps, "--out", tmp_path, "--resume")
    assert column(tmp_path, "deals") == [2 * 64, 2 * (64 + 32), 2 * (64 + 32 + 32)]


def test_ppo_logs_its_diagnostics(tmp_path):
    sizes = {"learner.games_per_shard": 8, "learner.shards": 2, "learner.moves": 10}
    sizes |= {"learner.batches": 2, "learner.epochs": 2, "learner.clip": 1e-6}
    quiet = {"evaluation.times": 0, "evaluation.final_games": 0}
    ca.train("ppo", out=tmp_path, steps=2, set=sizes | quiet)
    assert column(tmp_path, "decisions") == [0, 160, 320]
    last = rows_of(tmp_path)[-1]
    assert 0.5 < float(last["clip_fraction/play"]) <= 1
    assert float(last["explained_variance/critic"]) < 1
    assert float(last["gradient_norm/play"]) > 0


USERS_LEARNER = """
class Learner:
    def probabilities(self, observation, action_mask):
        return action_mask

    def improve(self, make_env, progress):
        env = make_env(10)
        env.reset()
        env.step(env.random_actions())
        own = {"deals": 7} if progress else {}
        return {"=a, b": 0.5, "step": 99, **own}

    def state_dict(self):
        return {}

    def load_state_dict(self, state):
        pass
"""


def test_a_users_learner_is_counted_and_its_tags_stay_text(tmp_path):
    (tmp_path / "mine.py").write_text(USERS_LEARNER)
    settings = {"learner.name": f"{tmp_path / 'mine.py'}:Learner", "evaluation.opponents": []}
    run = ca.train(out=tmp_path / "run", steps=2, set=settings)
    assert column(run, "step") == [0, 1, 2]
    assert column(run, "deals") == [0, 10, 17]
    assert column(run, "decisions") == [0, 10, 20]
    assert column(run, "'=a, b") == [None, 0.5, 0.5]
    assert column(run, "learner/step") == [None, 99, 99]
