"""The replay in Chromium."""

import random
from pathlib import Path

import pytest

import cribbage_env as ce
from browsing import LANDSCAPE, MARKUP, PHONE, bottom, fits, pegs, scores
from cribbage_env.records import game_line
from helpers import DATA, play_out

GAMES = DATA / "games-1.jsonl"


def test_the_replay_steps_by_keys_and_buttons(visit):
    game = next(ce.read_records(GAMES)).game
    events = game.events
    page = visit("replay", GAMES)
    assert (scores(page), page.inner_text("#headline").strip()) == ((0, 0), "greedy deals")
    assert page.locator("#seats .card").count() == 12
    assert page.is_disabled("#previous")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#headline").startswith("expert discards")
    page.keyboard.press("PageDown")
    page.click("#previous")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    at, show = next((at, event) for at, event in enumerate(events) if event.kind == "hand")
    assert page.input_value("#slider") == str(at)
    assert page.inner_text("#points") == f"+{show.points}"
    assert page.locator("#items .kind").all_inner_texts() == [item.kind for item in show.items]
    assert scores(page) == show.scores
    assert pegs(page, 0) == (show.scores[0], show.scores[0] - show.points)
    page.click("#last")
    assert (scores(page), page.inner_text("#headline").strip()) == (game.scores, "greedy wins")
    page.keyboard.press("Home")
    page.clock.install()
    page.click("#auto")
    page.clock.run_for(1000)
    page.click("#auto")
    paused = page.input_value("#slider")
    page.clock.run_for(5000)
    assert int(page.input_value("#slider")) == int(paused) >= 2


def test_the_replay_fits_a_phone_and_keeps_names_as_text(visit):
    game = play_out(ce.Game(ce.Rules.preset("kitty", players=4, muggins=True), 0), random.Random(0))
    Path("games.jsonl").write_text(game_line(game, [MARKUP, "x" * 500, "é\ud800", ""]))
    page = visit("replay", "games.jsonl", **PHONE)
    assert page.locator(".name").first.text_content() == MARKUP
    assert page.locator("img").count() == 0
    events = game.events
    at = next(at for at, event in enumerate(events) if event.kind == "muggins")
    page.fill("#slider", str(at - 1))
    assert page.inner_text("#note").startswith(f"Claimed {events[at - 1].claimed}, but it is worth")
    page.tap("#next")
    assert "calls muggins" in page.inner_text("#headline")
    assert scores(page) == events[at].scores * 2
    assert fits(page)


@pytest.mark.parametrize(("players", "device"), [(2, PHONE), (4, PHONE), (4, LANDSCAPE)])
def test_the_longest_count_is_clear_of_the_footer(visit, players, device):
    hands = ["2C 5C 5D 5H JS", "AC 4D 9H 9S KC", "AD 4C 8H 8S KD", "AH 4H 7H 7S KH"]
    if players == 2:
        hands = [f"{hands[0]} 3C", f"{hands[1]} QC"]
    game = ce.Game(ce.Rules(players), 1, dealer=players - 1, hands=hands, starter="5S")
    while game.events[-1].deal == 0:
        game.move(game.legal_moves()[0])
    Path("games.jsonl").write_text(game_line(game, ["a"] * players))
    page = visit("replay", "games.jsonl", **device)
    page.fill("#slider", str([event.points for event in game.events].index(29)))
    assert page.locator("#items li").count() == 15
    assert bottom(page, "#items li, .seat") <= page.locator("footer").bounding_box()["y"]
    assert page.locator("#headline").bounding_box()["y"] >= 0
    assert fits(page)


def test_space_plays_after_a_click_but_presses_a_button_reached_by_tab(visit):
    page = visit("replay", GAMES)
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.click("#next-deal")
    deal = int(page.input_value("#slider"))
    for label in ("Pause", "Play"):
        page.keyboard.press("Space")
        assert (page.inner_text("#auto"), int(page.input_value("#slider"))) == (label, deal + 1)
    page.focus("#next")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    assert (page.inner_text("#auto"), int(page.input_value("#slider"))) == ("Play", deal)


@pytest.mark.slow
def test_a_reload_keeps_the_step(visit):
    page = visit("replay", GAMES)
    page.clock.install()
    for move in (
        lambda: page.click("#next-deal"),
        lambda: page.keyboard.press("ArrowRight"),
        lambda: page.fill("#slider", "40"),
        lambda: (page.click("#auto"), page.clock.run_for(60_000), page.click("#auto")),
    ):
        before = page.input_value("#slider")
        move()
        step, story = page.input_value("#slider"), page.inner_text("#story")
        page.reload()
        assert (page.input_value("#slider"), page.inner_text("#story")) == (step, story)
        assert step != before
    last = page.get_attribute("#slider", "max")
    for typed, step in (("7", "7"), ("99999", last), ("-1", "0")):
        page.goto(f"{page.url.partition('#')[0]}#step={typed}")
        page.wait_for_function("step => document.getElementById('slider').value === step", arg=step)


def test_a_transcript_is_drawn_as_it_was_written(visit):
    page = visit("replay", DATA / "transcript-1.txt")
    page.keyboard.press("PageDown")
    ranks = [text.strip() for text in page.locator("#seats .card:not(.back)").all_inner_texts()]
    assert (ranks, page.locator("#seats .back").count()) == ([*"33468K", *"89Qx"], 2)
