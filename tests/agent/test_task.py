import dataclasses
import shutil

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent.task import InOwnTask, TrainedTask
from cribbage_agents.agent.weights import Weights
from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_env.position import WHOLE_DECK, read_ranks
from helpers import DATA

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained (on pegging|under other)")

DECK = "A 5 6 K"
OLD_WEIGHTS = DATA / "ranks-1.safetensors"
HANDS = ["AS 5H 5S KD", "AD 6H 6D KS"]


def reader_of_observations(folder, task, ranks=None):
    """Stored weights of the `plain` encoding, as if they had been trained on this task."""
    weights = Weights.load(DATA / "golden/ppo")
    random = np.random.default_rng(0)
    tensors = {
        name: random.normal(size=tensor.shape).astype(np.float32)
        for name, tensor in weights.tensors.items()
    }
    changes = {"rules": ce.Rules(), "task": task, "ranks": read_ranks(ranks), "tensors": tensors}
    path = folder / f"{task}.safetensors"
    dataclasses.replace(weights, temperatures=(1, 1), **changes).save(path)
    return path


def by_rank(probabilities):
    return probabilities[:52].reshape(13, 4).sum(axis=1)


def test_exploit_asks_an_agent_in_its_own_task_and_deck(tmp_path, cli):
    agent = reader_of_observations(tmp_path, "ranks", DECK)
    found = ca.exploit(agent, task="ranks", ranks=DECK)
    assert "exact exploitability" in found.meaning
    assert ca.exploit(agent, ranks=DECK) == found
    assert ca.exploit({"pegging": agent}).exploitability == found.exploitability
    assert cli("exploit", agent, "--json").json["exploitability"] == found.exploitability


def test_exploit_refuses_another_task_or_deck(tmp_path, cli):
    agent = reader_of_observations(tmp_path, "ranks", DECK)
    cli("exploit", agent, "--task", "game").refused("task 'ranks'", "task 'game'")
    cli("exploit", agent, "--ranks", "A 5 6").refused("the ranks A 5 6 K,", "the ranks A 5 6")
    agent = reader_of_observations(tmp_path, "game")
    cli("exploit", agent, "--task", "ranks", "--ranks", DECK).refused("task 'game'", "'ranks'")


def test_a_seat_refuses_another_deck_or_observations_that_lack_too_much(tmp_path):
    with pytest.raises(ce.CribbageError, match="ranks A 5 6 K, and cannot play with the whole"):
        ca.evaluate({"pegging": reader_of_observations(tmp_path, "ranks", DECK)}, "greedy", games=2)
    with pytest.raises(ce.CribbageError, match="cannot read the observations of the task 'ranks'"):
        ca.Bot(reader_of_observations(tmp_path, "game")).move(ce.Game(task="ranks", seed=0))


def test_an_agent_of_the_rank_game_pegs_the_same_in_any_task(tmp_path):
    bot = ca.Bot(reader_of_observations(tmp_path, "ranks"))
    games = [ce.Game(task=task, dealer=1, hands=HANDS, seed=0) for task in ("ranks", "pegging")]
    for game in games:
        game.move(game.legal_moves()[0])
    own, other = (by_rank(bot.probabilities(game)) for game in games)
    assert 0 < own.max() < 1
    assert other.tolist() == own.tolist()


def test_a_users_learner_of_the_rank_game_is_shown_ranks_and_plays_real_cards():
    seen = []

    class HighestAction:
        def probabilities(self, observation, action_mask):
            seen.append(observation)
            return action_mask.cumsum(axis=1) * action_mask == action_mask.sum(axis=1)[:, None]

    batched = load_policy(HighestAction(), BotOptions(ce.Rules()))
    bot = ca.Bot(InOwnTask(batched, TrainedTask("ranks", WHOLE_DECK, reads_observations=True)))
    bot.move(ce.Game(task="ranks", dealer=1, hands=HANDS, seed=0))
    assert bot.move(ce.Game(task="pegging", dealer=1, hands=HANDS, seed=0)) == ("KD",)
    assert np.array_equal(*seen)


def test_old_weights_take_their_deck_from_their_run(tmp_path):
    assert Weights.load(OLD_WEIGHTS).ranks == WHOLE_DECK
    (tmp_path / "snapshots").mkdir()
    (tmp_path / "config.toml").write_text(f'task = "ranks"\nranks = "{DECK}"\n')
    for name in ("weights.safetensors", "snapshots/step-5.safetensors"):
        shutil.copy(OLD_WEIGHTS, tmp_path / name)
        assert Weights.load(tmp_path / name).ranks == read_ranks(DECK)
    assert ca.exploit(tmp_path).exploitability == pytest.approx(1.1547, abs=1e-3)
