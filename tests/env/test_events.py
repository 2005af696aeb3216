"""Events in words."""

import random

import pytest

import cribbage_env as ce
from cribbage_env.events import sentence
from helpers import play_out


def test_the_verb_agrees_with_the_player():
    hands = ["2C 4S 5H 9D JH KC", "3S 5C 6H 7D 8S QD"]
    game = ce.Game(dealer=1, hands=hands, starter="JD")
    game.discard("2C KC")
    game.discard("3S QD")
    heels = game.events[-1]
    assert str(heels) == "seat 1 has his heels with JD for 2"
    assert heels.describe("You") == "You have his heels with JD for 2"
    assert game.events[0].headline("{s}") == "{s} deals"
    assert sentence(["Ann", "Ben"], "win{s}") == "Ann and Ben win"


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_played_card_knows_its_count(players):
    game = play_out(ce.Game(ce.Rules(players, 61), 0), random.Random(0))
    count = 0
    for event in game.events:
        if event.kind in ("deal", "reset"):
            count = 0
        if event.kind == "play":
            count += min("A23456789TJQK".index(event.cards[0][0]) + 1, 10)
            assert event.count == count
