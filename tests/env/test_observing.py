import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import cribbage_env as ce


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize(
    ("rules", "task"), [(ce.Rules(muggins=True), "game"), ("kitty", "game"), (None, "pegging")]
)
def test_a_view_gives_the_environments_observation_and_actions(players, rules, task):
    check_every_view(ce.env(players, rules=rules, task=task))


@pytest.mark.parametrize("ranks", [None, "A 5 6 K"])
def test_a_view_of_the_rank_game_gives_the_rank_games_observation(ranks):
    check_every_view(ce.env(task="ranks", ranks=ranks))


def check_every_view(env):
    chance = np.random.default_rng(0)
    env.reset(seed=0)
    for _ in range(300):
        view = env.game.view(env.game.turn)
        seen = ce.observe(view)
        assert data_equivalence(seen, env.observe(env.agent_selection), exact=True)
        actions = np.flatnonzero(seen["action_mask"])
        assert tuple(map(env.cards_of, actions)) == view.legal
        env.step(chance.choice(actions))
        if env.game.over:
            env.reset()


def test_only_the_view_of_the_seat_in_turn_will_do():
    game = ce.Game(seed=0, dealer=0)
    with pytest.raises(ce.CribbageError, match="seat in turn, not seat 0's"):
        ce.observe(game.view(0))
    with pytest.raises(ce.CribbageError, match="takes a View"):
        ce.observe(game)
