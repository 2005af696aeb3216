import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import cribbage_env as ce

ID = "cribbage/Cribbage-v0"

both = pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])


def deals(env, **first):
    return b"".join(env.reset(**start)[0]["observation"].tobytes() for start in (first, {}))


@both
def test_copies_of_an_unseeded_environment_deal_different_games(make):
    template = make(ID)
    assert len({deals(copy.deepcopy(template)) for _ in range(4)}) == 4


@both
def test_the_drawn_seed_repeats_the_games(make):
    env = make(ID)
    assert deals(env) == deals(env, seed=env.np_random_seed)
    assert deals(env, seed=2**64) != deals(env, seed=0)
    with pytest.raises(ce.CribbageError, match="seed must be from 0"):
        env.reset(seed=-1)


@both
def test_an_assigned_generator_decides_the_games(make):
    env, found = make(ID), []
    for seed in (1, 2, 1):
        env.np_random = np.random.default_rng(seed)
        found.append(deals(env))
    assert found[0] == found[2] != found[1]


def test_a_seeded_reset_of_some_slots_leaves_the_others_games_to_come():
    masked, plain, fresh = (gymnasium.make_vec(ID, 2) for _ in range(3))
    for envs in (masked, plain):
        deals(envs, seed=1)
    masked.reset(seed=2, options={"reset_mask": np.array([True, False])})
    fresh.reset(seed=2)
    found, unnamed, named = (envs.reset()[0]["observation"] for envs in (masked, plain, fresh))
    assert np.array_equal(found, [named[0], unnamed[1]])


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("limit", [3, 5])  # A deal takes five steps.
def test_max_episode_steps_is_gymnasiums_time_limit(mode, limit):
    arguments = {"task": "deal", "max_episode_steps": limit, "strict": True}
    native = gymnasium.make_vec(ID, 1, autoreset_mode=mode, **arguments)
    plain = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, **arguments)
    seen, _ = native.reset(seed=4)
    plain.reset(seed=4)
    ended, truncations = False, 0
    for _ in range(20):
        ignored = ended and mode is AutoresetMode.NEXT_STEP
        actions = np.array([66]) if ignored else seen["action_mask"].argmax(axis=1)
        ours = native.step(actions)
        assert data_equivalence(ours, plain.step(actions), exact=True)
        seen, ended, truncations = ours[0], ours[3][0], truncations + ours[3][0]
        if ended and mode is AutoresetMode.DISABLED:
            seen, _ = native.reset(options={"reset_mask": ours[3]})
            plain.reset(options={"reset_mask": ours[3]})
    assert truncations >= 3


@both
def test_an_unknown_argument_is_a_type_error_as_torchrl_expects(make):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        make(ID, frameskip=1)
