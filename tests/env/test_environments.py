import copy
import multiprocessing
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, render_test, seed_test
from scipy import stats

import cribbage_env as ce
from reference import DECK

TASKS = ["game", "deal", "pegging"]


def first_legal(env):
    return int(env.last()[0]["action_mask"].argmax())


@pytest.mark.filterwarnings("ignore::UserWarning")  # Its advice against Dict observations.
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("players", [2, 3, 4])
def test_pettingzoo_conformance(players, task):
    api_test(ce.env(players, task=task, reward="points", render_mode="ansi"), num_cycles=200)
    api_test(ce.env(players, task=task), num_cycles=200)
    seed_test(lambda: ce.env(players, task=task))


@pytest.fixture
def screen(monkeypatch):
    pytest.importorskip("pygame")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setitem(ce.env.metadata, "render_fps", 1000)


def test_pettingzoo_render_conformance(screen):
    render_test(ce.env)


def test_the_window_gets_a_frame_of_the_chosen_seat_at_every_reset_and_step(screen, monkeypatch):
    shown, drawn = [], []
    monkeypatch.setattr("cribbage_env.render.Window.show", lambda _, frame: shown.append(frame))
    envs = [ce.env(render_mode=mode, render_seat=1) for mode in ("human", "rgb_array")]
    for advance in (lambda env: env.reset(seed=0), lambda env: env.step(52)):
        for env in envs:
            advance(env)
        drawn.append(envs[1].render())
    assert np.array_equal(shown, drawn)
    envs[1].render_seat = None
    assert not np.array_equal(envs[1].render(), drawn[-1])


def test_text_from_one_seat_hides_the_other_hand():
    env = ce.env(render_mode="ansi", render_seat=1)
    env.reset(seed=0)
    assert [" ".join(env.game.view(seat).hand) in env.render() for seat in (0, 1)] == [False, True]
    with pytest.raises(ce.CribbageError, match="render_seat must be from 0 to 1"):
        ce.env(render_seat=2)


@pytest.mark.skipif(pettingzoo.__version__.startswith("1.26"), reason="it has no registry")
def test_it_is_registered():
    env = pettingzoo.make("aec", "cribbage/cribbage-v0", players=3, max_cycles=4)
    assert env.possible_agents[-1] == "player_2"
    env.reset(seed=0)
    for _ in range(12):
        env.step(env.last()[0]["action_mask"].argmax())
    assert all(env.truncations.values())


@pytest.mark.parametrize("reward", ["win", "match", "points"])
@pytest.mark.parametrize(
    ("players", "task", "muggins"),
    [
        *[(players, "game", False) for players in (2, 3, 4)],
        (2, "deal", False),
        (3, "pegging", False),
        (2, "game", True),
        (3, "deal", True),
        (4, "pegging", True),
    ],
)
def test_game_env_and_batch_play_the_same_game(players, task, muggins, reward):
    rules = ce.Rules(players, target=61, match_points=(2, 3, 5), muggins=muggins)
    game = ce.Game(rules, 7, task=task)
    env = ce.env(rules=rules, task=task, reward=reward)
    batch = ce.BatchEnv(3, rules, 7, task=task, reward=reward)
    env.reset(seed=7)
    step, start, earned = batch.reset(), game.scores, np.zeros(players)
    while not game.over:
        assert env.agent_selection == f"player_{game.turn}" == f"player_{step.seat[0]}"
        seen = env.last()[0]
        assert np.array_equal(seen["observation"], step.observation[0])
        assert np.array_equal(seen["action_mask"], step.action_mask[0])
        assert [env.cards_of(a) for a in np.flatnonzero(seen["action_mask"])] == game.legal_moves()
        assert np.array_equal(env.state(), batch.state()[0])
        assert env.state_space.contains(env.state())
        actions = batch.random_actions()
        move = env.cards_of(actions[0])
        assert env.action_of(move) == actions[0]
        game.move(move)
        env.step(actions[0])
        step = batch.step(actions)
        assert list(env.rewards.values()) == step.rewards[0].tolist()
        assert (tuple(step.scores[0]), step.terminated[0]) == (game.scores, game.over)
        assert env.infos["player_1"]["score"] == game.scores[1]
        earned += step.rewards[0]
    assert env.game.events == game.events
    gains = {
        "win": [side == game.winner for side in range(rules.sides)],
        "match": game.match_points,
        "points": np.subtract(game.scores, start),
    }[reward]
    expected = [gain - (sum(gains) - gain) / (rules.sides - 1) for gain in gains]
    assert earned.tolist() == [expected[seat % rules.sides] for seat in range(players)]
    env.reset()
    assert np.array_equal(env.last()[0]["observation"], step.observation[0])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_observation_holds_the_whole_view(players):
    rules, rng = ce.Rules(players, target=61), random.Random(0)
    env, layout = ce.env(rules=rules), ce.observation_layout(rules)
    env.reset(seed=1)

    def face(row):
        return [DECK[4 * row[:13].argmax() + row[13:17].argmax()]] if row.any() else []

    while not env.game.over:
        for seat in range(players):
            view, seen = env.game.view(seat), env.observe(f"player_{seat}")
            part = {name: seen["observation"][where] for name, where in layout.items()}
            assert seen["action_mask"].sum() == len(view.legal)
            assert tuple(DECK[i] for i in np.flatnonzero(part["hand"])) == view.hand
            assert (
                tuple(c for row in part["sorted_hand"].reshape(-1, 17) for c in face(row))
                == view.hand
            )
            assert tuple(DECK[i] for i in np.flatnonzero(part["discards"])) == view.discards
            assert face(part["starter"]) == [view.starter] * bool(view.starter)
            assert (part["count"].argmax(), (seat + part["dealer"].argmax()) % players) == (
                view.count,
                view.dealer,
            )
            assert part["scores"].tolist() == np.roll(view.scores, -seat).tolist()
            assert (part["scores"] + part["points_to_go"] == 61).all()
            pile = [DECK[4 * row.argmax()][0] for row in part["pile"].reshape(7, 13) if row.any()]
            assert pile == [card[0] for card in view.pile[::-1][:7]]
            plays = []
            for row in part["plays"].reshape(4 * players, -1):
                who = row[17:][:players].argmax()
                plays += [((seat + who) % players, card) for card in face(row)]
                after = [(who + 1 + i) % players for i in range(players)]
                plays += [((seat + s) % players, "go") for s in after if row[17 + players + s]]
            assert tuple(plays) == view.plays
        env.step(env.action_of(rng.choice(env.game.legal_moves())))


def test_the_layout_of_version_0():
    assert [ce.env(n).observation_space("player_0")["observation"].shape for n in (2, 3, 4)] == [
        (528,),
        (625,),
        (751,),
    ]
    assert [ce.env(n).action_space("player_0").n for n in (2, 3, 4)] == [67, 52, 52]


def test_reset_takes_a_deal_and_the_state_shows_it():
    hands = ["AS 2S 5C QC KD KH", "3D 5D 7C 8D 9C JH"]
    env = ce.env(render_mode="ansi")
    env.reset(options={"hands": hands, "starter": "JD", "dealer": 1, "scores": (100, 119)})
    layout = ce.observation_layout(state=True)
    held = env.state()[layout["all_hands"]].reshape(2, 52)
    assert [" ".join(DECK[i] for i in np.flatnonzero(row)) for row in held] == hands
    assert DECK[env.state()[layout["drawn_starter"]].argmax()] == "JD"
    assert hands[1] in env.render()
    env.step(52)
    env.step(52)
    assert env.rewards == {"player_0": -1, "player_1": 1}
    assert "side 1 wins" in env.render()
    with pytest.raises(ce.CribbageError, match="did you mean 'scores'"):
        env.reset(options={"score": (1, 2)})


@pytest.mark.parametrize("action", [0, -1, 67, 2**70, None, 52.0, "5H"])
def test_an_illegal_action_raises_and_changes_nothing(action):
    env = ce.env()
    env.reset(seed=0)
    before = pickle.dumps(env)
    with pytest.raises(ce.IllegalMove, match="from 52 to 66"):
        env.step(action)
    assert pickle.dumps(env) == before


def test_an_illegal_action_can_end_the_game_instead():
    env = ce.env(illegal_reward=-2)
    env.reset(seed=0, options={"dealer": 1})
    env.step(0)
    rewards = {}
    for agent in env.agent_iter():
        seen, rewards[agent], ended, _, _ = env.last()
        assert ended
        assert not seen["action_mask"].any()
        assert not seen["observation"][ce.observation_layout()["starter"]].any()
        env.step(None)
    assert rewards == {"player_0": -2, "player_1": 0}


def test_misuse_is_explained():
    with pytest.raises(AttributeError, match="reset"):
        ce.env().step(0)
    with pytest.raises(ce.CribbageError, match="reset"):
        ce.BatchEnv(1).step([0])
    with pytest.raises(ce.CribbageError, match="did you mean 'points'"):
        ce.env(reward="point")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_keep_the_game_and_the_games_to_come(clone):
    env, batch = ce.env(), ce.BatchEnv(4, task="deal")
    env.reset()
    batch.reset()
    env.step(first_legal(env))
    twin, batch_twin = clone(env), clone(batch)
    for each in (env, twin):
        each.step(first_legal(each))
    assert np.array_equal(env.state(), twin.state())
    for each in (env, twin):
        each.reset()
    assert np.array_equal(env.state(), twin.state())
    for each in [batch, batch_twin] * 25:
        each.step(each.random_actions())
    assert np.array_equal(batch.state(), batch_twin.state())


def first_slots(size, threads):
    batch = ce.BatchEnv(size, "short", 5, threads=threads)
    batch.reset()
    steps = [batch.step(batch.random_actions()) for _ in range(80)]
    return [[part[:200].tolist() for part in step[1:]] for step in steps], steps[-1].observation[
        :200
    ].tolist()


@pytest.mark.slow
@pytest.mark.threads
def test_games_do_not_depend_on_batch_size_threads_or_a_fork():
    expected = first_slots(200, 1)
    assert first_slots(300, 2) == expected
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(first_slots, (300, 2)).get(60) == expected


def test_skipping_forced_moves_changes_nothing_else():
    def results(skip_forced):
        batch, games, earned, forced = (
            ce.BatchEnv(1, "short", 0, reward="points", skip_forced=skip_forced),
            [],
            0,
            0,
        )
        step = batch.reset()
        while len(games) < 5:
            forced += step.action_mask.sum() == 1
            step = batch.step(step.action_mask.argmax(axis=1))
            earned += step.rewards[0, 0]
            games += [(step.scores.tolist(), earned)] * int(step.terminated[0])
        return games, forced

    (skipped, none), (played, many) = results(True), results(False)
    assert skipped == played
    assert none == 0 < many


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([52, 52, 3], "game 2: action 3"),
        ([52, -1, 52], "game 1"),
        ([52], "shape"),
        ([52.0] * 3, "float"),
    ],
)
def test_one_illegal_action_moves_no_game(actions, message):
    batch = ce.BatchEnv(3, seed=0)
    batch.reset()
    before = batch.state()
    with pytest.raises(ce.IllegalMove, match=message):
        batch.step(actions)
    assert np.array_equal(batch.state(), before)


@pytest.mark.many_games
@pytest.mark.parametrize("players", [2, 3, 4])
def test_deals_and_first_dealers_are_fair(players):
    rules = ce.Rules(players)
    batch, layout = ce.BatchEnv(40_000, rules, 0), ce.observation_layout(rules, state=True)
    batch.reset()
    states = batch.state()
    hands = states[:, layout["all_hands"]].reshape(-1, players, 52)
    assert (
        hands.sum(axis=1) + states[:, layout["drawn_starter"]] + states[:, layout["crib"]]
    ).max() == 1
    for counts in (
        *hands.sum(axis=0),
        *(states[:, layout[n]].sum(axis=0) for n in ("drawn_starter", "dealer")),
    ):
        assert stats.chisquare(counts).pvalue > 1e-3
