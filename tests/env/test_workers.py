"""Environments as trainers use them: cloned, wrapped, cut short, and beside torch."""

import copy
import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.test import api_test
from pettingzoo.utils import BaseWrapper

import cribbage_env as ce


def first_deal(env):
    env.reset()
    return env.state().tobytes()


@pytest.mark.parametrize("make", [ce.env, lambda: ce.BatchEnv(2)])
def test_copies_of_an_unseeded_environment_deal_different_games(make):
    template = make()
    assert len({first_deal(copy.deepcopy(template)) for _ in range(4)}) == 4


def test_copies_of_a_seeded_batch_deal_the_same_games():
    template = ce.BatchEnv(2, seed=0)
    assert len({first_deal(copy.deepcopy(template)) for _ in range(4)}) == 1


def endings(env):
    """How many moves an episode had, and whether each agent was terminated and truncated."""
    env.reset(seed=0)
    moves, ends = 0, {}
    for agent in env.agent_iter(1000):
        observation, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            ends[agent] = (terminated, truncated)
            env.step(None)
        else:
            moves += 1
            env.step(np.argmax(observation["action_mask"]))
    assert not env.agents
    return moves, list(ends.values())


@pytest.mark.parametrize("everyone", [True, False])
def test_a_wrapper_can_truncate(everyone):
    class OneMove(BaseWrapper):
        def step(self, action):
            super().step(action)
            if action is not None:
                for agent in self.agents if everyone else [self.agent_selection]:
                    self.truncations[agent] = True

    assert endings(OneMove(ce.env(3))) == (1, [(False, True)] * 3)


@pytest.mark.filterwarnings("ignore::UserWarning")  # Its advice against Dict observations.
def test_max_cycles():
    env = ce.env(max_cycles=4, players=3)
    assert endings(env) == endings(env) == (12, [(False, True)] * 3)
    assert endings(ce.env(task="deal", max_cycles=5)) == (10, [(True, False)] * 2)
    api_test(env, num_cycles=20)
    with pytest.raises(ce.CribbageError, match="max_cycles must be from 1"):
        ce.env(max_cycles=0)


@pytest.mark.slow
def test_a_threaded_step_leaves_torchs_thread_count_alone(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    code = """
import torch, cribbage_env as ce
torch.set_num_threads(1)
assert torch.get_num_threads() == 1
batch = ce.BatchEnv(1024, seed=0, threads=2)
batch.reset()
batch.step(batch.random_actions())
assert torch.get_num_threads() == 1
"""
    subprocess.run([sys.executable, "-c", code], check=True)
