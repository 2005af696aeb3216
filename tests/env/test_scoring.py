import random

import pytest

import cribbage_env as ce
import reference
from helpers import cases


@pytest.mark.parametrize("name", cases("show"))
def test_show_case(name):
    case = cases("show")[name]
    assert ce.score_hand(case["hand"], case["starter"], case["crib"]).total == case["points"]


@pytest.mark.parametrize("name", cases("pegging"))
def test_pegging_case(name):
    case = cases("pegging")[name]
    cards = case["cards"].split()
    assert [ce.score_play(cards[: n + 1]).total for n in range(len(cards))] == case["points"]


def test_worked_examples():
    assert ce.score_hand("6C 7D 8C JH", starter="5H").total == 9
    assert ce.score_hand("5-5-5-10").total == ce.score_hand("555J").total == 14
    assert ce.score_play("4H 6C 5D").total == 5


def test_items_name_their_cards():
    assert list(map(str, ce.score_hand("6H 7H 8H JH", "5H").items)) == [
        "fifteen 7H 8H for 2",
        "fifteen JH 5H for 2",
        "run 6H 7H 8H 5H for 4",
        "flush 6H 7H 8H JH 5H for 5",
        "nobs JH for 1",
    ]
    assert list(map(str, ce.score_play("TC 7D 7H 7S").items)) == [
        "thirty-one TC 7D 7H 7S for 2",
        "three of a kind 7D 7H 7S for 6",
    ]


def test_ranks_alone_hold_no_flush_or_nobs_and_say_so():
    score = ce.score_hand("555J", "5")
    assert score.total == 28
    assert "no flush and no nobs" in str(score)
    assert ce.score_hand("5H 5C 5S JD", "5D").note == ""


def test_house_rules():
    assert ce.score_hand("2S 6S 8S QS", "KS", rules="kitty").total == 0
    assert [ce.score_play(p, rules="kitty").total for p in ("234", "432", "243", "A3234")] == [
        3,
        3,
        0,
        3,
    ]


def test_random_hands_match_the_reference():
    rng = random.Random(0)
    for _ in range(1000):
        *hand, starter = rng.sample(reference.DECK[rng.choice([0, 28]) :], 5)
        crib = rng.random() < 0.5
        assert ce.score_hand(hand, starter, crib).total == reference.show(hand, starter, crib)


@pytest.mark.parametrize(
    ("count", "message"),
    [
        (lambda: ce.score_hand("5H 5C 5S"), "4 cards, not 3"),
        (lambda: ce.score_hand("5H 5C 5S JD", "5h"), "5H appears more than once"),
        (lambda: ce.score_hand("5555", "5"), "four cards of rank 5"),
        (lambda: ce.score_play("KH QH JH 2C"), "2C takes the count to 32"),
        (lambda: ce.score_hand("2H 4H 6H 8H", crib="no"), "true or false"),
        (lambda: ce.score_play(""), "at least one"),
    ],
)
def test_impossible_counts(count, message):
    with pytest.raises(ce.CribbageError, match=message):
        count()
