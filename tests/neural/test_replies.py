import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents.neural.encodings import replies
from cribbage_env.kernel.state import PLAY


def payoffs(rules, hands, cards):
    """Of the first move, by reply."""
    game = ce.Game(rules, task="pegging", dealer=1, hands=hands, seed=0)
    for card in cards.split():
        game.move(card)
    move = replies.encode(game._games, np.arange(1), PLAY, True).moves[0, 0]
    return replies.PAYOFF_SCALE * move[replies.PAYOFF : replies.PROBABILITY]


@pytest.mark.parametrize(("go_on_call", "go"), [(False, 1), (True, 0)])
def test_a_go_that_has_been_pegged_is_not_expected_again(go_on_call, go):
    found = payoffs(ce.Rules(go_on_call=go_on_call), ["KC 5C 2C 9C", "QD 9D 8D JD"], "KC QD 5C")
    assert found[replies.NO_REPLY] == go


@pytest.mark.parametrize(("last_card", "conceded"), [(True, 1), (False, 0)])
def test_a_reply_that_is_the_last_card_pegs_for_that_only_if_the_rules_say(last_card, conceded):
    hands = ["AC 4C 6C 2C", "2D AD 3D 9D"]
    found = payoffs(ce.Rules(last_card=last_card), hands, "AC 2D 4C AD 6C 3D")
    nine = 8
    assert found[nine] == -conceded
