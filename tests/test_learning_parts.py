import re
import sys

import numpy as np
import pytest
import torch

import cribbage_env as ce
from cribbage_agents import evaluate
from cribbage_agents.agent import features, networks, plain
from cribbage_agents.agent.mlp import CompiledMlp
from cribbage_agents.agent.networks.mlp import Network
from cribbage_agents.agent.tensors import to_arrays
from cribbage_agents.board import fit_board, sample_deals
from cribbage_agents.bots.player import Baseline
from cribbage_agents.bots.table import play_phase, play_to_show
from cribbage_agents.learn.experience import advantages
from cribbage_env import position
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import MATCH, WIN
from helpers import ROOT


def dealt(rules, count):
    games = position.blank(rules).repeat(count)
    start_all(games, 0, 0)
    return games, np.zeros((count, rules.sides), np.int64)


@pytest.mark.parametrize("hidden", [[7, 5], [192, 64], [130, 70, 70, 70]])
@pytest.mark.parametrize("phase", [0, 1])
@pytest.mark.parametrize("encoding", [features, plain])
def test_the_compiled_network_equals_torchs(encoding, phase, hidden):
    games, seating = dealt(ce.Rules(), 50)
    if phase:
        play_phase(games, seating, [Baseline("random")], 0)
    sight, (_, *widths) = encoding.look(games, np.arange(50), phase, True), encoding.shape(2, phase)
    torch.manual_seed(0)
    network = Network(*widths, hidden)
    torch.nn.init.normal_(network.out.weight)
    expected = (
        network(torch.from_numpy(sight.context), torch.from_numpy(sight.moves)).detach().numpy()
    )
    found = CompiledMlp(to_arrays(network.state_dict()), *widths)(sight)
    assert found[sight.cards != 0] == pytest.approx(expected[sight.cards != 0], abs=1e-5)


@pytest.mark.parametrize(
    ("players", "scores"), [(2, (0, 0)), (2, (50, 55)), (3, (41, 52, 46)), (4, (30, 38))]
)
def test_the_board_table_predicts_real_games(players, scores):
    rules = ce.Rules(players, target=61)
    games, seating = dealt(ce.Rules(players), 8000)
    play_to_show(games, seating, [Baseline("greedy")])
    cell = (*(60 - score for score in scores), 0)[:3]
    value = fit_board(rules, position.blank(rules), WIN, sample_deals(games)).value[cell]
    bot = evaluate(*["greedy"] * rules.sides, rules=rules, scores=scores, dealer=0, games=60_000)[
        "bots"
    ][0]
    assert value[:2] == pytest.approx(
        [bot["first_dealer_win_rate"], bot["first_pone_win_rate"]], abs=0.03
    )
    assert value.sum() == pytest.approx(1, abs=1e-4)


def test_the_board_table_counts_skunks_for_a_match():
    rules = ce.Rules(match_points=(1, 2, 4))
    games, seating = dealt(rules, 500)
    play_to_show(games, seating, [Baseline("greedy")])
    value = fit_board(rules, position.blank(rules), MATCH, sample_deals(games)).value
    assert value[0, [120, 54], 0, 0] == pytest.approx([4, 2], abs=0.01)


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


def test_the_network_in_the_docs_is_one_new_file(cli, tmp_path, monkeypatch):
    source = re.search(
        r"```python\n(# agents/.*?)```", (ROOT / "docs/training.md").read_text(), re.DOTALL
    )[1]
    (tmp_path / "bilinear.py").write_text(source)
    monkeypatch.setattr(networks, "__path__", [*networks.__path__, str(tmp_path)])
    settings = (
        "learner.network=bilinear",
        "learner.games_per_shard=16",
        "evaluation.times=0",
        "evaluation.final_games=0",
    )
    assert cli("train", "--steps", 1, "--out", "run", *(f"--set={s}" for s in settings)).status == 0
    assert evaluate("run", "random", games=100)["bots"][0]["win_rate"] > 0.9
    del sys.modules[f"{networks.__name__}.bilinear"]
