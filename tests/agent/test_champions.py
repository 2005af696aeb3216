import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents import evaluate
from cribbage_agents.agent import champions
from cribbage_agents.agent.boards import usual_board
from cribbage_agents.agent.weights import Weights
from cribbage_agents.util import tensor_files

# The points spread over 120 games against greedy, and the start of the file's checksum.
PINNED = {
    ("champion-v1", 2): (6.78, "03d87a4120e1"),
    ("champion-v2", 2): (6.78, "970c34e74fd4"),
    ("champion-v3", 2): (6.19, "20b528790b21"),
    ("champion-3p-v1", 3): (2.65, "834216a0baf4"),
    ("champion-4p-v1", 4): (6.31, "6ec67a37e537"),
    ("zero-v1", 2): (7.42, "eb7d26384910"),
}


@pytest.mark.parametrize(("name", "players"), PINNED)
def test_a_numbered_champion_keeps_its_weights_and_its_play(name, players):
    spread, checksum = PINNED[name, players]
    path, rules = champions.find(name, players), ce.Rules(players)
    assert tensor_files.checksum(path).startswith(checksum)
    assert path.stat().st_size <= 5_000_000
    bot = evaluate(name, *["greedy"] * (rules.sides - 1), rules=rules, games=120)["bots"][0]
    assert bot["points_spread"] == pytest.approx(spread, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(("players", "least"), [(2, 0.54), (3, 0.36), (4, 0.52)])
def test_the_champion_for_each_table_beats_expert(players, least):
    rules = ce.Rules(players)
    bot = evaluate("champion", *["expert"] * (rules.sides - 1), rules=rules, games=6000, seed=1)
    assert bot["bots"][0]["luck_adjusted_win_rate_ci95"][0] > least


@pytest.mark.slow
@pytest.mark.parametrize("scores", [(118, 115), (112, 110), (100, 108, 104)])
def test_the_usual_board_is_how_often_the_champion_wins(scores):
    rules, bots = ce.Rules(len(scores)), ["champion"] * len(scores)
    bot = evaluate(*bots, rules=rules, scores=scores, dealer=0, games=12_000, luck=False)["bots"][0]
    table = usual_board(rules).value
    cell = (*(120 - score for score in scores), 0)[:3]
    assert table[cell][0] == pytest.approx(bot["first_dealer_win_rate"], abs=0.025)
    assert np.allclose(table.sum(axis=3), 1, atol=1e-3)


def test_other_rules_are_not_the_champions():
    assert champions.learned(ce.Rules(3, muggins=True, match_points=(2, 3, 3)))
    assert not champions.learned(ce.Rules(target=61))


def test_zero_v1_beats_expert_from_the_observation_alone():
    weights = Weights.load(champions.find("zero-v1", 2))
    assert weights.encoding == "plain"
    assert weights.lookahead() is None
    bot = evaluate("zero-v1", "expert", games=2000, seed=1)["bots"][0]
    assert bot["luck_adjusted_win_rate_ci95"][0] > 0.52
