"""The annotated replay in Chromium."""

import random
from pathlib import Path

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from browsing import MARKUP, PHONE, bottom, fits
from cribbage_env.records import game_line
from helpers import DATA, play_out

QUICK = ("--bot", "greedy", "--samples", 20, "--threads", 1)
DESKTOP = {"viewport": {"width": 1280, "height": 800}}


def record(players, names):
    game = play_out(ce.Game(ce.Rules(players, target=31), 1), random.Random(1))
    Path("g").write_text(game_line(game, names[:players]))


def step(page):
    return int(page.input_value("#slider"))


def column(page, number):
    texts = page.locator(f"#luck tr:not(:first-child) td:nth-child({number + 2})").all_inner_texts()
    return [float(text.replace("\u2212", "-").rstrip("%")) for text in texts]


def test_keys_and_the_graph_lead_to_the_mistakes(visit):
    record(2, ["Ann", "Ben"])
    found = ca.review("g", bot="greedy", samples=20, threads=1)
    first, second, *_ = mistakes = [verdict for verdict in found.decisions if verdict.mistake]
    page = visit("review", "g", *QUICK, **DESKTOP)
    assert page.is_disabled("#previous-mistake") and page.is_hidden("#verdict")
    for key, verdict in (("n", first), ("n", second), ("p", first)):
        page.keyboard.press(key)
        assert step(page) == verdict.event
        assert page.inner_text("#advise") == verdict.advise
    assert f"cost {first.win_chance_cost:.1%}" in page.inner_text("#note")
    assert page.locator("#moves tr").count() == len(first.moves)
    assert [move.made for move in first.moves].index(True) + 1 == int(
        page.inner_text(".made .place")
    )
    page.locator(".mark").last.click()
    assert page.inner_text("#which") == f"Mistake {len(mistakes)} of {len(mistakes)}"
    side = found.results[0].sides[0]
    page.click("#graph", position={"x": page.locator("#graph").bounding_box()["width"] / 2, "y": 2})
    assert step(page) == pytest.approx(len(side.win_chances) / 2, abs=1)
    shown = float(page.locator("#legend b").first.inner_text().rstrip("%"))
    assert shown == pytest.approx(100 * side.win_chances[step(page)], abs=0.06)
    start, luck, deal, cut, hidden, skill, result = column(page, 0)
    assert (start + luck + skill, deal + cut + hidden) == pytest.approx((result, luck))
    assert skill == pytest.approx(100 * side.skill, abs=0.06)
    assert page.evaluate("document.documentElement.scrollHeight") == 800


@pytest.mark.parametrize("players", [3, 4])
def test_it_fits_a_phone_and_keeps_names_as_text(visit, players):
    record(players, [MARKUP, "x" * 500, "Cy", "Di"])
    page = visit("review", "g", *QUICK, "--player", "Cy", **PHONE)
    page.tap("#next-mistake")
    assert page.inner_text("#headline").startswith("Cy ")
    assert MARKUP in page.inner_text("#luck")
    assert fits(page)
    assert bottom(page, ".made") <= page.locator("footer").bounding_box()["y"]


def test_a_transcripts_page_says_what_was_left_out(visit):
    page = visit("review", DATA / "transcript-1.txt", *QUICK)
    assert "3 decisions are left out" in page.inner_text("#summary")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#advise").startswith("cribbage-rl advise 2S 5D 9S JC QD QH --pone")
