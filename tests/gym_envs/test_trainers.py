"""The examples for outside trainers."""

import importlib
import importlib.util
import sys

import gymnasium
import numpy as np
import pytest
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

import cribbage_env as ce
from cribbage_agents import evaluate
from helpers import ROOT

EXAMPLES = ROOT / "examples" / "trainers"
TRAINERS = ("sb3", "tianshou", "torchrl")

pytestmark = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ("sb3_contrib", "tianshou", "torchrl"))),
    reason="needs the extra 'trainers': pip install -e '.[trainers]'",
)


@pytest.fixture
def example(monkeypatch, tmp_path):
    """Imports an example into this process, which spares each its own import of torch."""
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["train.py", "--steps", "256"])
    threads = torch.get_num_threads()
    yield importlib.import_module
    torch.set_num_threads(threads)


@pytest.mark.slow
@pytest.mark.filterwarnings("error:.*is illegal", "ignore:Creating .*WeightUpdater")
@pytest.mark.parametrize("name", TRAINERS)
def test_it_trains_on_legal_actions_and_saves_the_shared_network(name, example, monkeypatch):
    updates = []
    hook = register_optimizer_step_post_hook(lambda optimiser, *_: updates.append(optimiser))
    trainer = example(f"train_{name}")
    with hook:
        trainer.main()
    monkeypatch.setenv("MODEL", f"runs/{name}.safetensors")
    first = example("model").Model().network[0].weight
    assert any(torch.equal(first, learned) for learned in updates[-1].param_groups[0]["params"])
    with pytest.raises(SystemExit):
        trainer.main()  # It does not overwrite what it saved.


@pytest.mark.slow
def test_a_seated_model_plays_as_it_does_in_the_environment(example, monkeypatch):
    monkeypatch.setenv("MODEL", "model.safetensors")
    model = example("model")
    model.save(model.network(), "model.safetensors")
    bot, env = model.Model(), gymnasium.make(model.ENV, strict=True).unwrapped
    seen, _ = env.reset(seed=0)
    while not (game := env.game).over:
        ratings = bot.network(torch.tensor(seen["observation"][: model.INPUTS]).float())
        action = int(ratings.masked_fill(~torch.tensor(env.action_masks()), -np.inf).argmax())
        assert bot.play(game.view(0)) == game.legal_moves()[seen["action_mask"][:action].sum()]
        seen, *_ = env.step(action)
    result = evaluate(f"{EXAMPLES / 'model.py'}:Model", "random", games=2, threads=1)
    assert result["games"] == 2


def test_tianshou_learns_from_the_points_that_fall_off_turn(example):
    _, collector = example("train_tianshou").build(seed=0)
    collector.collect(n_episode=32, reset_before_collect=True)
    steps, _ = collector.buffer.sample(0)
    ends = np.flatnonzero(steps.terminated)
    credited = np.add.reduceat(steps.rew, [0, *ends[:-1] + 1]) / example("model").REWARD_SCALE
    assert len(ends) == 32
    assert credited == pytest.approx(steps.info.score[ends] - steps.info.opponent_score[ends])


def test_tianshous_own_pettingzoo_route_loses_them():
    """Why the example uses Gymnasium. If this fails, Tianshou has changed, and so can the docs."""
    from tianshou.algorithm import DQN
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv, PettingZooEnv
    from tianshou.utils.net.common import Net

    env = PettingZooEnv(ce.env(task="deal", reward="points"))
    values = Net(state_shape=env.observation_space["observation"].shape, action_shape=67)
    policy = DiscreteQLearningPolicy(model=values, action_space=env.action_space)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(), gamma=0.0)
    both = MultiAgentOffPolicyAlgorithm(algorithms=[dqn, dqn], env=env)
    env.reset(seed=0)
    collector = Collector(both, DummyVectorEnv([lambda: env]), VectorReplayBuffer(200, 1))
    collector.collect(n_episode=8, reset_before_collect=True)
    steps, rows = collector.buffer.sample(0)
    credited = both._preprocess_batch(steps, collector.buffer, rows)["player_0"].returns.sum()
    off_turn = steps.rew[steps.obs.agent_id != "player_0", 0]
    assert off_turn.sum() != 0
    assert credited == steps.rew[:, 0].sum() - off_turn.sum()


def test_torchrl_makes_the_environment_by_name():
    from torchrl.envs import GymEnv, check_env_specs

    with pytest.warns(UserWarning, match="random legal move"):
        check_env_specs(GymEnv("cribbage/Cribbage-v0", categorical_action_encoding=True))
