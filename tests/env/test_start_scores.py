import collections

import gymnasium
import numpy as np
import pytest

import cribbage_env as ce

ENDGAME = range(111, 121)


def scores_seen(rules, observation, seat):
    """The scores by side, from the observation of a seat."""
    return np.roll(observation[ce.observation_layout(rules)["scores"]], seat).tolist()


def starts_by_slot(batch, steps, options=None):
    step = batch.reset(options=options)
    starts = [[scores] for scores in step.scores.tolist()]
    for _ in range(steps):
        step = batch.step(batch.random_actions())
        for slot in np.flatnonzero(step.terminated):
            starts[slot].append(scores_seen(batch.rules, step.observation[slot], step.seat[slot]))
    return starts


@pytest.mark.parametrize("players", [2, 3, 4])
def test_each_side_draws_from_a_range_at_every_start(players):
    batch = ce.BatchEnv(100, seed=0, players=players, start_scores=ENDGAME, threads=1)
    starts = starts_by_slot(batch, 60)
    later = np.array([scores for slot in starts for scores in slot[1:]])
    for drawn in (np.array([slot[0] for slot in starts]), later):
        assert all(set(side) == set(ENDGAME) for side in drawn.T)
    assert abs(np.corrcoef(later.T)[0, 1]) < 0.2
    assert np.mean([slot[0] == slot[1] for slot in starts]) < 0.1


def test_rows_are_drawn_whole_and_equally_often():
    rows = [(100, 110), (115, 90), (115, 90), (0, 120)]
    scores = ce.BatchEnv(4000, seed=0, start_scores=rows).reset().scores
    counts = collections.Counter(map(tuple, scores.tolist()))
    assert counts == pytest.approx({(100, 110): 1000, (115, 90): 2000, (0, 120): 1000}, abs=100)


def test_the_scores_of_reset_are_for_the_first_game_alone():
    batch = ce.BatchEnv(2, seed=0, start_scores=(119, 118))
    for given in ((120, 120), [(120, 120)] * 2):
        for first, *later in starts_by_slot(batch, 40, {"scores": given}):
            assert first == [120, 120]
            assert later == [[119, 118]] * max(len(later), 1)


def test_start_scores_are_no_reward_and_leave_the_cards_alone():
    usual, late = (
        ce.BatchEnv(8, seed=0, task="deal", reward="points", start_scores=scores)
        for scores in (None, range(50))
    )
    usual.reset(), late.reset()
    for _ in range(30):
        actions = usual.random_actions()
        one, other = usual.step(actions), late.step(actions)
        assert np.array_equal(one.action_mask, other.action_mask)
        assert np.array_equal(one.rewards, other.rewards)


@pytest.mark.threads
def test_size_and_threads_change_no_start():
    small = starts_by_slot(ce.BatchEnv(5, seed=3, start_scores=ENDGAME, threads=1), 40)
    large = starts_by_slot(ce.BatchEnv(256, seed=3, start_scores=ENDGAME, threads=2), 40)
    alone = starts_by_slot(ce.BatchEnv(256, seed=3, start_scores=ENDGAME, threads=1), 40)
    assert large == alone
    assert large[:5] == small


def test_every_environment_draws_the_same_starts():
    scores = range(60, 100)  # Nobody can win from these before the learner's first turn.
    expected = starts_by_slot(ce.BatchEnv(1, seed=5, start_scores=scores), 200)[0][:2]
    for env in (
        ce.env(start_scores=scores),
        gymnasium.make("cribbage/Cribbage-v0", start_scores=scores).unwrapped,
    ):
        starts = []
        for arguments in ({"seed": 5}, {}, {"options": {"scores": (1, 2)}}):
            env.reset(**arguments)
            starts.append(list(env.game.events[0].scores))
        assert starts == [*expected, [1, 2]]


def test_a_vector_environment_draws_when_it_restarts():
    envs = gymnasium.make_vec("cribbage/Cribbage-v0", 8, start_scores=ENDGAME)
    envs.reset(seed=0)
    ended = 0
    for _ in range(20):
        _, _, terminated, _, infos = envs.step(envs.action_masks().argmax(axis=1))
        assert infos["score"].min() >= ENDGAME.start
        ended += terminated.sum()
    assert ended >= 8


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"start_scores": range(122)}, "from 0 to 120, not 121"),
        ({"start_scores": range(10**30)}, "from 0 to 120, not 121"),
        ({"start_scores": range(-1, 5)}, "from 0 to 120, not -1"),
        ({"start_scores": range(5, 5)}, "no scores"),
        ({"start_scores": [(0, 0), (0, 121)]}, "from 0 to 120"),
        ({"start_scores": [(0, 0), (0,)]}, "whole numbers"),
        ({"start_scores": [(0.5, 0)]}, "whole numbers"),
        ({"start_scores": []}, "whole numbers"),
        ({"start_scores": np.zeros((0, 2), int)}, "whole numbers"),
        ({"start_scores": "random"}, "whole numbers"),
        ({"start_scores": 100}, "rows of 2 scores"),
        ({"start_scores": [(0, 0)], "players": 3}, "rows of 3 scores"),
        ({"start_scores": range(5), "task": "ranks"}, "takes no start_scores"),
    ],
)
def test_bad_start_scores(arguments, words):
    with pytest.raises(ce.CribbageError, match=words):
        ce.BatchEnv(2, **arguments)
