import json

import numpy as np
import pytest

import cribbage_agents as ca
from cribbage_agents.learn.learners.ppo.experience import Collector, advantages


def test_rewards_reach_the_seat_that_earned_them_and_stop_at_a_games_end():
    rewards = np.array([[0, 0], [1, -1], [-4, 4], [9, -9]], np.float32)[:, None]
    ended = np.array([False, False, True, False])[:, None]
    values = np.zeros((5, 1, 2), np.float32)
    values[0], values[4] = (2, -2), (1, -1)
    assert advantages(rewards, values, ended, 1, 1)[:, 0].tolist() == [
        [-5, 5],
        [-3, 3],
        [-4, 4],
        [10, -10],
    ]


@pytest.mark.parametrize(
    "game", [{}, {"rules.players": 4}, {"rules.target": 181, "reward": "match"}], ids=str
)
def test_the_default_moves_are_enough_to_see_games_end(tmp_path, monkeypatch, game):
    collected = []

    def collect(self, *args, collect=Collector.collect):
        collected.append(collect(self, *args))
        return collected[-1]

    monkeypatch.setattr(Collector, "collect", collect)
    settings = {"learner.name": "ppo", "learner.shards": 1, "learner.games_per_shard": 64}
    settings |= {"evaluation.times": 0, "evaluation.final_games": 0}
    ca.train(out=tmp_path, steps=1, set=settings | game)
    rewarded = collected[0].rewards.any(axis=(0, 2))
    assert rewarded.mean() > 0.1


@pytest.mark.slow
def test_choosing_ppo_by_name_alone_learns(tmp_path):
    watched = {"evaluation.opponents": ["random"], "evaluation.times": 0}
    watched["evaluation.final_games"] = 500
    ca.train(out=tmp_path, steps=6, set={"learner.name": "ppo"} | watched)
    final = json.loads((tmp_path / "evaluation.json").read_text())
    _, most_before = final["before"]["against"]["random"]["bots"][0]["win_rate_ci95"]
    least_after, _ = final["against"]["random"]["bots"][0]["win_rate_ci95"]
    assert least_after > max(most_before, 0.75)
