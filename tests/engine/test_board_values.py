import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents import advise, evaluate
from cribbage_agents.engine.board_fit import fit_board_values, fit_to_policy
from cribbage_agents.engine.board_knots import from_stored, to_stored
from cribbage_agents.engine.board_sample import typical_deals
from cribbage_agents.engine.board_values import before_deal, deal_points
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_env import position
from cribbage_env.kernel.outcome import MATCH, WIN


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_table_fitted_by_region_allows_for_how_a_bot_plays_near_the_end():
    rules, expert = ce.Rules(target=12), Baseline("expert")
    by_region = fit_to_policy(rules, WIN, expert, 4000, 1500, 0, 1).value
    far = play_deals(position.blank(ce.Rules()), expert, 4000, 0)
    plain = fit_board_values(rules, WIN, deal_points(far)).value
    errors = []
    for dealer, pone in ((3, 6), (2, 2), (5, 3), (8, 10)):
        match = evaluate(
            "expert", "expert", rules=rules, scores=(12 - dealer, 12 - pone), dealer=0, luck=False
        )
        real = match["bots"][0]["first_dealer_win_rate"]
        errors.append(
            [abs(table[dealer - 1, pone - 1, 0, 0] - real) for table in (by_region, plain)]
        )
    worst_by_region, worst_plain = np.max(errors, axis=0)
    assert worst_by_region < 0.025 < worst_plain


@pytest.mark.slow
def test_a_stored_table_of_three_sides_is_smaller_and_nearly_the_same():
    rules = ce.Rules(3, target=45)
    games = play_deals(position.blank(ce.Rules(3)), Baseline("greedy"), 1000, 0)
    board = fit_board_values(rules, WIN, deal_points(games))
    stored = to_stored(board)
    assert stored["value"].size < board.value.size / 2
    errors = np.abs(from_stored(rules, stored).value - board.value)
    assert errors[:20, :20, :20].max() == 0
    assert errors.max() < 0.01


@pytest.mark.slow
def test_a_few_typical_deals_give_nearly_the_table_of_all():
    deals = deal_points(play_deals(position.blank(ce.Rules(3)), Baseline("greedy"), 2000, 0))
    typical, short = typical_deals(ce.Rules(3), deals), ce.Rules(3, target=30)
    whole, *few = (fit_board_values(short, WIN, d).value for d in (deals, typical, deals[:200]))
    typical_error, random_error = (np.abs(table - whole).mean() for table in few)
    assert len(typical) == 200
    assert typical_error < min(random_error / 2, 0.005)


@pytest.mark.slow
def test_a_table_of_three_sides_reaches_the_start_of_a_long_board():
    rules = ce.Rules(3, target=150)
    games = play_deals(position.blank(ce.Rules(3)), Baseline("greedy"), 30, 0)
    board = fit_board_values(rules, WIN, deal_points(games))
    behind = position.blank(rules, dealer=0, scores=(0, 29, 29))[0]
    assert before_deal(board.value, behind, 0) < 0.05
    stored = to_stored(board)
    assert from_stored(rules, stored).value.shape == (150, 150, 150, 3)
    assert from_stored(ce.Rules(3, target=181), stored) is None


@pytest.mark.slow
def test_advice_on_a_long_board_for_three_agrees_with_real_games():
    rules = ce.Rules(3, target=181)
    advice = advise("5H 5C 6D 7S KC", scores=(0, 60, 60), rules=rules, bot="greedy", samples=20)
    assert max(move.win_chance for move in advice.moves) < 0.01
