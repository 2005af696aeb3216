import pytest

import cribbage_env as ce
from cribbage_agents import evaluate
from cribbage_agents.engine.board_values import deal_points, fit_board_values
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_env import position
from cribbage_env.kernel.outcome import MATCH, WIN


@pytest.mark.parametrize(
    ("players", "scores"), [(2, (0, 0)), (2, (50, 55)), (3, (41, 52, 46)), (4, (30, 38))]
)
def test_the_board_table_predicts_real_games(players, scores):
    rules = ce.Rules(players, target=61)
    games = play_deals(position.blank(ce.Rules(players)), Baseline("greedy"), 8000, 0)
    cell = (*(60 - score for score in scores), 0)[:3]
    value = fit_board_values(rules, WIN, deal_points(games)).value[cell]
    bot = evaluate(*["greedy"] * rules.sides, rules=rules, scores=scores, dealer=0, games=60_000)[
        "bots"
    ][0]
    assert value[:2] == pytest.approx(
        [bot["first_dealer_win_rate"], bot["first_pone_win_rate"]], abs=0.03
    )
    assert value.sum() == pytest.approx(1, abs=1e-4)


def test_the_board_table_counts_skunks_for_a_match():
    rules = ce.Rules(match_points=(1, 2, 4))
    games = play_deals(position.blank(rules), Baseline("greedy"), 500, 0)
    value = fit_board_values(rules, MATCH, deal_points(games)).value
    assert value[0, [120, 54], 0, 0] == pytest.approx([4, 2], abs=0.01)
