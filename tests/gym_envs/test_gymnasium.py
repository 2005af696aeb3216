import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import cribbage_env as ce
from cribbage_agents import Bot, BotFault
from cribbage_env import render
from helpers import ROOT

ID = "cribbage/Cribbage-v0"
PYTHON_GREEDY = f"{ROOT / 'examples' / 'greedy_bot.py'}:Greedy"

unmasked = pytest.mark.filterwarnings("ignore:.*A random legal move replaces")


def make(**arguments):
    return gymnasium.make(ID, **arguments).unwrapped


def last_legal(masks):
    return masks.shape[-1] - 1 - masks[..., ::-1].argmax(-1)


def episode(env, **start):
    steps = [env.reset(**start)]
    while not env.game.over:
        steps.append(env.step(last_legal(env.action_masks())))
    return steps


@unmasked
@pytest.mark.parametrize(
    "arguments",
    [{}, {"players": 3, "task": "deal"}, {"players": 4, "task": "pegging", "discarder": "expert"}],
)
def test_check_env(arguments, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(make(**arguments), skip_render_check=bool(arguments))


@pytest.mark.slow
def test_its_name_is_enough_and_torch_stays_out():
    code = (
        f"import sys, gymnasium; gymnasium.make('cribbage_env:{ID}', opponents='champion').reset();"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("reward", ["win", "match", "points"])
@pytest.mark.parametrize("task", ["game", "deal", "pegging"])
@pytest.mark.parametrize(
    ("rules", "opponents"),
    [
        (ce.Rules(), ["champion"]),
        (ce.Rules.preset("kitty", players=3), ["greedy", "random"]),
        (ce.Rules(players=3, muggins=True), ["expert", "random"]),
        (ce.Rules(players=4), ["expert", "greedy", "discard=random,pegging=expert"]),
    ],
)
def test_it_is_seat_0_of_the_pettingzoo_environment(rules, opponents, task, reward):
    """The same observations, and every reward, whoever's move brought it."""
    env = make(rules=rules, opponents=opponents, task=task, reward=reward, strict=True)
    aec = ce.env(rules=rules, task=task, reward=reward)
    bots = {f"player_{seat}": Bot(name, rules) for seat, name in enumerate(opponents, 1)}
    options = {"scores": (50, 70, 60)[: rules.sides]}
    for start in ({"seed": 3, "options": options}, {}):
        observation, info = env.reset(**start)
        aec.reset(**start)
        paid, owed, over = 0.0, 0.0, False
        while True:
            while aec.agent_selection != "player_0" and not aec.terminations["player_0"]:
                aec.step(aec.action_of(bots[aec.agent_selection].move(aec.game)))
                owed += aec.rewards["player_0"]
            assert data_equivalence(observation, aec.observe("player_0"), exact=True)
            assert info == aec.infos["player_0"] | {"illegal": 0}
            assert over == aec.terminations["player_0"]
            if over:
                break
            action = last_legal(env.action_masks())
            observation, gain, over, _, info = env.step(action)
            aec.step(action)
            paid, owed = paid + gain, owed + aec.rewards["player_0"]
        assert paid == owed
        assert env.game.events == aec.game.events


def test_a_reward_comes_with_the_step_that_it_follows():
    env = make(task="deal", reward="points")
    steps = episode(env, seed=5, options={"dealer": 0})
    leads = [step[-1]["score"] - step[-1]["opponent_score"] for step in steps]
    assert [step[1] for step in steps[1:]] == np.diff(leads).tolist()
    assert env.game.events[-1].kind == "crib"


def test_a_discarder_makes_every_discard():
    env = make(task="pegging", discarder="expert", opponents="random")
    for seed in range(5):
        env.reset(seed=seed, options={"dealer": 1})
        game, bot = ce.Game(seed=seed, dealer=1), Bot("expert")
        game.move(bot.move(game))
        game.move(bot.move(game))
        assert [env.game.view(s).hand for s in (0, 1)] == [game.view(s).hand for s in (0, 1)]
    env.reset(options={"dealer": 1, "hands": ["AC 2C 3C 4C", "KS KH KD KC"]})
    assert env.game.view(0).hand == ("AC", "2C", "3C", "4C")


def test_skip_forced_leaves_only_choices_and_the_same_game():
    asked, skipped = make(reward="points"), make(reward="points", skip_forced=True)
    every, some = episode(asked, seed=1), episode(skipped, seed=1)
    assert asked.game.events == skipped.game.events
    assert sum(step[1] for step in every[1:]) == sum(step[1] for step in some[1:])
    assert len(some) - 1 == sum(step[0]["action_mask"].sum() > 1 for step in every) < len(every) - 1


@pytest.mark.slow
def test_an_outside_bot_plays_as_the_built_in_does_and_survives_a_copy():
    arguments = {"task": "deal", "rules": ce.Rules(muggins=True)}
    env = make(opponents=PYTHON_GREEDY, **arguments)
    env.reset(seed=2)
    twin = pickle.loads(pickle.dumps(env))
    env.close()
    built_in = make(opponents="greedy", **arguments)
    built_in.reset(seed=2)
    assert data_equivalence(episode(twin), episode(built_in), exact=True)
    twin.close()


def test_a_copy_goes_on_alone():
    env = make()
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    assert data_equivalence(env.step(60), twin.step(60), exact=True)
    assert data_equivalence(episode(env), episode(twin), exact=True)


def test_a_bots_fault_names_it_and_calls_for_a_reset():
    env = make(opponents="cmd:false")
    env.reset(seed=0, options={"dealer": 1})
    with pytest.raises(BotFault, match="cmd:false"):
        env.step(52)
    with pytest.raises(ce.CribbageError, match="call reset"):
        env.step(52)
    env.close()


def test_a_game_that_ends_before_the_learners_turn_is_no_episode():
    env = make(players=3, task="pegging")
    options = {"dealer": 0, "scores": (0, 0, 120)}
    for _ in range(30):
        env.reset(options=options)
        assert env.action_masks().any()
    with pytest.raises(ce.CribbageError, match="before the learner's first turn"):
        env.reset(options=options | {"hands": ["AC 2C 3C 4C", "KS KH KD KC", "5S 5H 5D 5C"]})


def test_an_illegal_action_is_replaced_marked_and_warned_of_once():
    env = make()
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="action 0 is illegal.*random legal move") as caught:
        infos = [env.step(0)[-1], env.step(66)[-1], env.step(last_legal(env.action_masks()))[-1]]
    assert len(caught) == 1
    assert [info["illegal"] for info in infos] == [1, 1, 0]
    assert len(env.game.view(0).hand) == 2


def test_illegal_reward_ends_the_game():
    env = make(illegal_reward=-2.5)
    env.reset(seed=0)
    observation, reward, over, _, info = env.step(0)
    assert (reward, over, info["illegal"]) == (-2.5, True, 1)
    assert not observation["action_mask"].any()
    with pytest.raises(ce.IllegalMove, match="call reset"):
        env.step(52)


@pytest.mark.parametrize(
    ("strict", "action"), [(True, 0), *((False, a) for a in (-1, 67, 2**70, 52.0, "5H", None))]
)
def test_a_refused_action_changes_nothing(strict, action):
    env = make(strict=strict)
    env.reset(seed=0)
    before = env.game.events
    with pytest.raises(ce.IllegalMove, match="is illegal"):
        env.step(action)
    assert env.game.events == before
    assert env.step(52)[-1]["illegal"] == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"opponents": "gredy"}, "did you mean 'greedy'"),
        ({"opponents": ["greedy"], "players": 3}, "a list of 2"),
        ({"opponents": None}, "a bot is named by text"),
        ({"opponents": "champion-v1", "players": 4}, "trained for 2 players"),
        ({"discarder": "expert"}, "only for the pegging task"),
        ({"strict": True, "illegal_reward": -1}, "not both"),
        ({"reward": "pts"}, "unknown reward"),
    ],
)
def test_bad_arguments(arguments, words):
    for maker in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises(ce.CribbageError, match=words):
            maker(ID, **arguments)


@unmasked
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    "arguments",
    [
        {"rules": "short", "opponents": "expert"},
        {"task": "pegging", "discarder": "champion", "opponents": "champion", "reward": "points"},
        {"players": 3, "task": "deal", "illegal_reward": -3},
    ],
)
def test_the_vector_environment_is_gymnasiums_own_over_single_ones(mode, arguments):
    native = gymnasium.make_vec(ID, 1, autoreset_mode=mode, **arguments)
    plain = gymnasium.make_vec(ID, 1, "sync", {"autoreset_mode": mode}, **arguments)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == plain.observation_space
    assert data_equivalence(native.reset(seed=4), plain.reset(seed=4), exact=True)
    ends = 0
    for step in range(80):
        actions = last_legal(native.action_masks()) * (step % 7 > 0)
        ours, theirs = native.step(actions), plain.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        ends += ours[2].sum()
        if ours[2].any() and mode is AutoresetMode.DISABLED:
            resets = [envs.reset(options={"reset_mask": ours[2]}) for envs in (native, plain)]
            assert data_equivalence(*resets, exact=True)
    assert ends > 1


def test_a_slots_games_do_not_depend_on_the_size_of_the_batch():
    def play(size):
        envs = gymnasium.make_vec(ID, size, opponents="champion", reward="points")
        first = envs.reset(seed=9)[0]["observation"]
        rewards = [envs.step(last_legal(envs.action_masks()))[1] for _ in range(120)]
        return first, np.array(rewards)

    (_, few), (first, many) = play(3), play(40)
    assert np.array_equal(few, many[:, :3])
    assert len(np.unique(first, axis=0)) == 40


def test_the_vector_environment_refuses_bad_input_and_moves_no_game():
    envs = gymnasium.make_vec(ID, 3, strict=True)
    with pytest.raises(ce.CribbageError, match="call reset"):
        envs.step([52] * 3)
    envs.reset(seed=0)
    for actions, words in [([52, 52], "3 whole"), ([52.0] * 3, "3 whole"), ([52, 52, 0], "game 2")]:
        with pytest.raises(ce.IllegalMove, match=words):
            envs.step(actions)
    assert envs.action_masks()[:, 52:].all()
    with pytest.raises(ce.CribbageError, match="reset_mask must be 3 bools"):
        envs.reset(options={"reset_mask": [0, 2]})
    with pytest.raises(ce.CribbageError, match="did you mean 'NextStep'"):
        gymnasium.make_vec(ID, autoreset_mode="next_step")


def test_without_autoreset_only_the_chosen_games_restart():
    envs = gymnasium.make_vec(ID, 3, autoreset_mode="Disabled", illegal_reward=-1)
    envs.reset(seed=0)
    before, _, over, _, _ = envs.step([52, 0, 52])
    with pytest.raises(ce.IllegalMove, match="game 1 is over"):
        envs.step(last_legal(envs.action_masks()))
    after, info = envs.reset(options={"reset_mask": over, "scores": (7, 9)})
    assert np.array_equal(before["observation"][~over], after["observation"][~over])
    assert (info["score"][1], info["opponent_score"][1]) == (7, 9)
    assert not envs.step(last_legal(envs.action_masks()))[2].any()


def test_rendering(monkeypatch):
    frames = []
    monkeypatch.setattr(render.Window, "show", lambda _, frame: frames.append(frame))
    envs = {mode: make(render_mode=mode, render_seat=0) for mode in ("ansi", "rgb_array", "human")}
    for env in envs.values():
        env.reset(seed=0)
        env.step(52)
    assert envs["ansi"].render() == render.ansi(envs["ansi"].game, seat=0)
    assert len(frames) == 2
    assert np.array_equal(frames[1], envs["rgb_array"].render())
    assert not np.array_equal(*frames)
