import pytest

import cribbage_agents as ca
from helpers import DATA

SAMPLE = DATA / "transcript-1.txt"
QUICK = ("--bot", "greedy", "--samples", 20)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("forum", "clean"),
    [
        (
            ["(3 3 4 6) (8 K)", "--scores", "112*-106"],
            ["3 3 4 6 8 K", "--scores", "112,106", "--dealer"],
        ),
        (["3 3 4 6 8 K", "--scores", "112-106*"], ["3 3 4 6 8 K", "--scores", "112,106", "--pone"]),
        (["9 8", "--plays", "Q 5 (15-2) T 4 (29-1)"], ["9 8", "--plays", "Q 5 T 4 go go"]),
        (["5 x 4 9 (2-8)", "--plays", "x 3"], ["5 4 9", "--plays", "K 3", "--discards", "2 8"]),
        (["5 x x", "--plays", "K 3"], ["5 Q T", "--plays", "K 3"]),
    ],
)
def test_advise_reads_a_forums_position_as_the_clean_one(cli, forum, clean):
    found, wanted = (cli("advise", *typed, *QUICK, "--json").json for typed in (forum, clean))
    assert ("x was taken for" in found.pop("note")) == ("x" in forum[0])
    assert found | {"note": wanted["note"]} == wanted


def test_advise_refuses_a_star_or_a_count_that_does_not_fit(cli):
    cli("advise", "3 3 4 6 8 K", "--scores", "1*-2", "--pone").refused("star")
    cli("advise", "9 8 7", "--plays", "Q 5 (16-2)").refused("makes the count 15, not 16")


def test_review_says_what_it_leaves_out_and_what_was_miscounted(cli, tmp_path):
    (tmp_path / "game.txt").write_text(SAMPLE.read_text().replace("12-17", "10-17"))
    said = " ".join(cli("review", "game.txt", *QUICK, "--all").out.split())
    assert "Line 10: a miscount in deal 1: the score of Ann is written as 10" in said
    assert "3 decisions are left out" in said
    assert "8 9 Q x" in said


def test_review_prices_nothing_that_was_made_up(tmp_path):
    """A seat whose discards and starter nobody saw gets the advice of one that was given none."""
    (tmp_path / "g").write_text("players: A, B\ndealer: B\nA: 5 5 6 K\nplay: 5")
    (verdict,) = ca.review(tmp_path / "g", bot="greedy", samples=2000, threads=1).decisions
    advice = ca.advise("5 5 6 K", bot="greedy", samples=4000)
    loss = next(move.points_loss for move in advice.moves if move.cards == ("5",))
    assert (verdict.hand, verdict.cards) == (("5", "5", "6", "K"), ("5",))
    assert verdict.points_cost == pytest.approx(loss, abs=0.15)
