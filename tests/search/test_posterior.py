import numpy as np
import pytest

from cribbage_agents.engine.evaluator import Position
from cribbage_agents.engine.play import make_moves, play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.search.ranges.posterior import posterior_worlds
from cribbage_env.kernel.state import PLAY
from cribbage_env.position import blank
from cribbage_env.rules import Rules


def after_cards(policy, cards, deals):
    games = play_deals(blank(Rules()), policy, deals, seed=1, until=PLAY)
    rows = np.arange(deals)
    for _ in range(cards):
        make_moves(games, rows, policy.act(games, rows))
    return games


def top_rank(hands):
    return np.array([(hand.bit_length() - 1) // 4 for hand in hands.tolist()])


@pytest.mark.parametrize("count", [1, 16])
def test_a_weighted_mean_is_unbiased_however_few_the_worlds(count):
    """`greedy` leads its highest card, so a world that ignored the lead would hold higher ones."""
    greedy = Baseline("greedy")
    games = after_cards(greedy, cards=1, deals=400)
    errors = []
    for row, g in enumerate(games):
        worlds, weights = posterior_worlds(Position(games[[row]]), greedy, count, key=row)
        other = 1 - g["turn"]
        assert (worlds["hand"][:, g["turn"]] == g["hand"][g["turn"]]).all()
        truth = top_rank(games["hand"][[row], other])[0]
        errors.append(weights @ top_rank(worlds["hand"][:, other]) - truth)
    assert np.std(errors) > 0.3
    assert abs(np.mean(errors)) < 3 * np.std(errors) / len(errors) ** 0.5


def test_the_true_deal_keeps_its_discards_when_the_policy_mixes_them():
    random = Baseline("random")
    games = after_cards(random, cards=1, deals=20)
    for row, g in enumerate(games):
        worlds, _ = posterior_worlds(Position(games[[row]]), random, 1, key=row)
        other = 1 - g["turn"]
        six = worlds["kept"][0, other] | worlds["discards"][0, other]
        if six == g["kept"][other] | g["discards"][other]:
            assert worlds["discards"][0, other] == g["discards"][other]
            return
    pytest.fail("the true deal was never drawn")
