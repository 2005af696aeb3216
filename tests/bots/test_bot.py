import runpy

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from helpers import ROOT


def mixed_batch(rules=None, **options):
    """Games in every phase."""
    env = ce.BatchEnv(200, rules, seed=1, threads=1, **options)
    env.reset()
    for _ in range(150):
        step = env.step(env.random_actions())
    return env, step.action_mask == 1


@pytest.mark.parametrize("task", ["game", "ranks"])
def test_every_legal_action_has_a_value_and_the_agent_takes_the_best(task):
    (env, legal), bot = mixed_batch(task=task), ca.Bot("champion-v1")
    before, values, probabilities = env.state(), bot.values(env), bot.probabilities(env)
    assert np.array_equal(np.isfinite(values), legal)
    assert (values[~legal] == -np.inf).all()
    assert np.array_equal(probabilities, np.eye(67)[values.argmax(axis=1)])
    assert np.array_equal(env.state(), before)


def test_a_game_gets_one_row_in_which_cards_of_a_rank_are_worth_the_same():
    game = ce.Game(task="pegging", dealer=1, hands=["4C 4H 5D KS", "AC 2C 3C 9D"], starter="8S")
    values = ca.Bot("pegging=champion-v1").values(game)
    assert values.shape == (67,)
    four_of_clubs, four_of_hearts, five, _ = values[np.isfinite(values)]
    assert four_of_clubs == four_of_hearts > five
    assert ca.Bot("random").probabilities(game)[np.isfinite(values)].tolist() == [0.25] * 4


def test_a_batched_policy_gets_the_batchs_own_rows_but_no_forced_move():
    class ByCount:
        def probabilities(self, observation, action_mask):
            assert action_mask.sum(axis=1).min() > 1
            return 1 + np.arange(action_mask.shape[1]) * observation[:, :1]

    rules = ce.Rules(muggins=True)
    env, legal = mixed_batch(rules)
    assert legal[:, 52].any() and legal[:, -1].any() and (legal.sum(axis=1) == 1).any()
    step = env.step(env.random_actions())
    expected = step.action_mask * (1 + np.arange(97) * step.observation[:, :1])
    found = ca.Bot(ByCount(), rules).probabilities(env)
    assert found == pytest.approx(expected / expected.sum(axis=1, keepdims=True))
    champion = ca.Bot("champion-v1", rules)
    assert np.array_equal(champion.values(env).argmax(1), champion.probabilities(env).argmax(1))


def test_what_cannot_be_answered_is_refused():
    game = ce.Game(seed=1)
    for call, cause in [
        (lambda: ca.Bot("pegging=champion").values(game), "has no values for discards"),
        (lambda: ca.Bot("greedy").probabilities(ce.BatchEnv(2)), "reset"),
        (lambda: ca.Bot("greedy").probabilities(ce.Game(ce.Rules(3))), "other rules"),
        (lambda: ca.Bot("greedy").probabilities(np.zeros(528)), "a BatchEnv or a Game"),
    ]:
        with pytest.raises(ce.CribbageError, match=cause):
            call()


@pytest.mark.slow
def test_the_self_play_example_learns(capsys):
    runpy.run_path(f"{ROOT}/examples/self_play.py")["main"](40)
    *_, random, _, learned = (line.split()[-1] for line in capsys.readouterr().out.splitlines())
    assert float(learned) < float(random) - 0.1


def nested(key, depth):
    bot = "greedy"
    for _ in range(depth):
        bot = {key: bot}
    return bot


def inside_itself():
    bot = {}
    bot["discard"] = bot["pegging"] = bot
    return bot


@pytest.mark.parametrize(
    "bot",
    [
        "solver:" * 500 + "greedy",
        "pegging=" + "search:" * 500 + "greedy",
        *(nested(key, 5000) for key in ("search", "solver", "discard", "pegging")),
        inside_itself(),
    ],
    ids=range(7),
)
def test_a_bot_that_is_nested_too_deep_is_refused(cli, bot):
    for use in (ca.Bot, lambda bot: ca.evaluate(bot, "greedy", games=2)):
        with pytest.raises(ce.CribbageError, match="nested 8 deep at most"):
            use(bot)
    if isinstance(bot, str):
        cli("evaluate", bot, "greedy", "--out", "match").refused("nested 8 deep at most")
