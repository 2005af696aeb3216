import numpy as np
import pytest

import cribbage_env as ce


@pytest.mark.parametrize("reward", ["win", "points"])
@pytest.mark.parametrize("players", [2, 3, 4])
def test_reused_arrays_hold_what_new_ones_do(players, reward):
    rules = ce.Rules(players, target=15, muggins=players != 3)
    new, reused = (ce.BatchEnv(4, rules, 0, reward=reward, copy=copy) for copy in (True, False))
    expected, first = new.reset(), reused.reset()
    for turn in range(60):
        assert all(map(np.array_equal, first, expected))
        for array in first:
            array[...] = 1  # What a caller does with the arrays changes nothing.
        actions = new.random_actions()
        expected, step = (b.reset() if turn == 40 else b.step(actions) for b in (new, reused))
        assert all(one is other for one, other in zip(step, first, strict=True))


def test_a_refused_step_leaves_the_reused_arrays_alone():
    batch = ce.BatchEnv(2, seed=0, copy=False)
    step = batch.reset()
    before = step.observation.copy()
    for action in (0, 67, 52 + 64, -(2**63)):
        with pytest.raises(ce.IllegalMove, match="game 1"):
            batch.step([52, action])
    assert np.array_equal(step.observation, before)


def test_each_slot_starts_from_its_own_scores():
    scores = [(0, 0), (120, 3), (60, 119)]
    batch = ce.BatchEnv(3, seed=0, reward="points")
    step = batch.reset(options={"scores": scores, "dealer": 1})
    for slot, pair in enumerate(scores):
        alike = ce.BatchEnv(3, seed=0).reset(options={"scores": pair, "dealer": 1})
        assert np.array_equal(step.observation[slot], alike.observation[slot])
    assert not batch.step(batch.random_actions()).rewards.any()


def test_each_slot_goes_on_from_its_own_game():
    games = [ce.Game("short", seed, scores=(30, 40)) for seed in range(3)]
    for moves, game in enumerate(games):
        for _ in range(7 * moves):
            game.move(game.legal_moves()[0])
    batch = ce.BatchEnv(3, "short", reward="points")
    step, playing = batch.reset(options={"games": games}), {0, 1, 2}
    while playing:
        for slot in playing:
            seen = ce.observe(games[slot].view(games[slot].turn))
            assert np.array_equal(step.observation[slot], seen["observation"])
        step = batch.step(step.action_mask.argmax(axis=1))
        for slot in list(playing):
            game = games[slot]
            before = game.scores
            game.move(game.legal_moves()[0])
            gains = np.subtract(game.scores, before)
            assert (step.rewards[slot, 0], step.terminated[slot]) == (gains @ (1, -1), game.over)
            playing -= {slot} if game.over else set()


def test_copies_of_one_game_get_their_own_random_actions():
    batch = ce.BatchEnv(20, seed=0)
    batch.reset(options={"games": [ce.Game(seed=0)] * 20})
    assert len(set(batch.random_actions())) > 5


def finished():
    game = ce.Game(seed=0, scores=(120, 120))
    while not game.over:
        game.move(game.legal_moves()[0])
    return game


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (lambda: {"scores": [(0, 0)] * 3}, r"shape \(2, 2\)"),
        (lambda: {"scores": [(0, 0), (0.5, 0)]}, "whole numbers"),
        (lambda: {"scores": [(0, 0), (0,)]}, "whole number"),
        (lambda: {"scores": [(0, 121), (0, 0)]}, "from 0 to 120"),
        (lambda: {"scores": [(0, 0), (-1, 0)]}, "from 0 to 120"),
        (lambda: {"games": ce.Game()}, "must list 2"),
        (lambda: {"games": [ce.Game(), None]}, "game 1 must be a Game"),
        (lambda: {"games": [ce.Game(), ce.Game("short")]}, "game 1 has other rules"),
        (lambda: {"games": [ce.Game(), ce.Game(task="deal")]}, "game 1 is not of the batch's task"),
        (lambda: {"games": [ce.Game(), finished()]}, "game 1 is over"),
        (lambda: {"games": [ce.Game()] * 2, "dealer": 0}, "takes no other"),
    ],
)
def test_bad_starts(options, words):
    with pytest.raises(ce.CribbageError, match=words):
        ce.BatchEnv(2).reset(options=options())


def test_a_batch_takes_players_as_the_environment_does():
    batch = ce.BatchEnv(2, "short", players=3)
    assert batch.rules == ce.env(players=3, rules="short").rules == ce.Rules(3, target=61)
    assert batch.reset().rewards.shape == (2, 3)
