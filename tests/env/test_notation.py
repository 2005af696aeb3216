import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cribbage_env as ce
from cribbage_env.notation import parse


@pytest.mark.parametrize(
    "text",
    [
        "TH 5C AS",
        "th 5c as",
        "10h,5c, As",
        "10h5cas",
        "TH-5C-AS",
        "10♥ 5♣ A♠",
        "♥10♣5♠A",
        "♡10 ♧5 ♤a",
        "10♥\ufe0f 5♣\ufe0f A♠\ufe0f",
        "♥ 10 ♣ 5 ♠ A",
        "10 ♥ 5 ♣ A ♠",
        "Ten of Hearts, five of clubs and ace of spades",
        "\ufeff TH\t5C\r\nAS ",
        "(TH 5C) [AS]",
        "TH 5C (15-2) AS (16 for 1)",
        ["TH", "five of clubs", "as"],
    ],
)
def test_ways_to_type_cards(text):
    assert list(map(str, parse(text))) == ["TH", "5C", "AS"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5H 1C", "'1C'"),
        ("5X", "'5X'"),
        ("4H 5x", "'5x'"),
        ("11H", "'11H'"),
        ("5HH", "'5HH'"),
        ("H5", "'H5'"),
        ("5H ♥", "'♥'"),
        ("5H five of hearts", "5H appears more than once"),
        ("5\x1b[2J", r"\\x1b"),
        ([5, 6], "not 5"),
        (None, "not None"),
        ("5H " * 10**6, "limited to 1000"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_cards_are_named(text, message):
    with pytest.raises(ce.CribbageError, match=message):
        parse(text)


@given(st.text("a2590tjqkx()cdhsofİ ,-♥♧\ufe0f", max_size=12))
def test_what_is_read_can_be_printed_and_read_again(text):
    faces = []
    with contextlib.suppress(ce.CribbageError):
        faces = parse(text)
    assert parse([str(face) for face in faces]) == [face._replace(any_ten=False) for face in faces]


@pytest.mark.parametrize(
    ("hand", "starter", "clean", "taken"),
    [
        ("5 5 x x", "9", "5 5 K Q", "K, Q"),
        ("(5-5-4-x)", "K", "5 5 4 Q", "Q"),
        ("8 9 X Q", "2", "8 9 K Q", "K"),
        ("5xxx", "4", "5 K Q T", "K, Q, T"),
    ],
)
def test_x_is_a_ten_card_that_makes_no_pair_or_run(hand, starter, clean, taken):
    score = ce.score_hand(hand, starter)
    assert score.items == ce.score_hand(clean, starter).items
    assert f"x was taken for {taken};" in score.note


def test_score_reads_count_notes_and_says_what_x_was(cli):
    noted = cli("score", "--play", "2 2 (4-2) A x (15-2)")
    assert noted.out == cli("score", "--play", "2 2 A K").out + "The x was taken for K.\n"
    assert "X was taken for Q;" in cli("score", "(5 5 4 x)", "(K)").out


def test_x_plays_a_ten_card_that_is_held():
    game = ce.Game(dealer=1, hands=["2C 3C 4C 5C 6C QC", "2D 3D 4D 5D 6D 7D"], starter="AS")
    for move in ("(2C 3C)", "2D 3D", "x"):
        game.move(move)
    assert game.view(0).pile == ("QC",)
    with pytest.raises(ce.IllegalMove, match="holds no x"):
        game.move("x")


def test_a_lone_zero_is_a_ten():
    assert ce.score_hand("0C 0h5d 0") == ce.score_hand("TC TH 5D T")
    with pytest.raises(ce.CribbageError, match="unknown card '20'"):
        ce.score_hand("5 5 20")
