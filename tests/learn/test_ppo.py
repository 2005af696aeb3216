import numpy as np

from cribbage_agents.learn.learners.ppo.experience import advantages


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
