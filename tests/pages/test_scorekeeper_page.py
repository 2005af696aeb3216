"""The scorekeeper in Chromium."""

import pytest

from browsing import (
    LANDSCAPE,
    MARKUP,
    PHONE,
    bottom,
    drag,
    fits,
    holes,
    pegs,
    reload,
    resize,
    scores,
    swipe,
)
from helpers import DATA

KEY = 'cribbage-rl board [121,2,"Red","Blue","Green","Purple"]'
# Stands in for Chromium's race: there is no storage until the browser has answered the page.
SLOW_BROWSER = """
const { query } = LockManager.prototype;
const { get } = Object.getOwnPropertyDescriptor(window, "localStorage");
let answered = false;
LockManager.prototype.query = function () {
  return query.call(this).then(() => (answered = true));
};
Object.defineProperty(window, "localStorage", { get: () => (answered ? get.call(window) : null) });
"""
REFUSED_LOCKS = "LockManager.prototype.query = () => Promise.reject(new Error('denied'))"
NO_LOCKS = "delete Navigator.prototype.locks"


def below(place, pixels):
    return place[0], place[1] + pixels


def set_score(page, lane, score):
    places = holes(page, lane)
    drag(page, places[pegs(page, lane)[1]], places[score])


def add(page, lane, points):
    page.locator(f".side-{lane} button", has_text=f"+{points}").click()


def test_pegs_are_dragged_by_mouse_undone_and_kept_over_a_reload(visit):
    page = visit("board", MARKUP, "Ben", "Cy")
    red, green = holes(page, 0), holes(page, 2)
    drag(page, red[-1], red[8])
    drag(page, red[0], red[47])  # The back peg leapfrogs, round a bend.
    drag(page, green[0], green[3])
    drag(page, green[3], (5, 700))  # Off the board.
    drag(page, red[100], red[110])  # No peg is there.
    assert (scores(page), pegs(page, 0)) == ((47, 0, 3), (47, 8))
    page.locator(".player input").nth(1).fill("Bea")
    reload(page)
    assert (scores(page), pegs(page, 0)) == ((47, 0, 3), (47, 8))
    assert page.locator(".player input").nth(1).input_value() == "Bea"
    page.click("#undo")
    assert page.inner_text("#status") == f"{MARKUP} +39"
    page.keyboard.press("Control+z")
    assert (scores(page), pegs(page, 0)) == ((8, 0, 0), (8, 0))
    page.select_option("#lanes", "4")
    page.click("#new")
    assert scores(page) == (0, 0, 0, 0)
    page.click("#undo")
    assert scores(page) == (8, 0, 0, 0)


def test_pegs_are_dragged_by_touch(visit):
    page = visit("board", "--lanes", 4, "--target", 61, **PHONE)
    purple = holes(page, 3)
    swipe(page, purple[-1], purple[45])  # Down the screen, which would otherwise scroll.
    swipe(page, purple[0], purple[50], "touchCancel")
    page.touchscreen.tap(purple[45][0] + 15, purple[45][1])
    page.locator(".side-1 button", has_text="+2").tap()
    reload(page)
    assert (scores(page), pegs(page, 3)) == ((0, 2, 0, 45), (45, 0))
    swipe(page, purple[0], purple[61])
    assert page.inner_text("#status") == "Purple wins with a skunk"
    assert fits(page)


def test_saved_scores_are_read_and_damaged_ones_set_aside(visit):
    page, sample = visit("board"), (DATA / "board-1.json").read_text()

    def reload_with(text):
        page.evaluate("([key, text]) => localStorage.setItem(key, text)", [KEY, text])
        reload(page)

    reload_with(sample)
    page.locator(".side-0 button", has_text="+5").click()
    assert (scores(page), page.inner_text("#status")) == ((121, 90), "Ann wins with a skunk")
    later = sample.replace('"format": 1', '"format": 2')
    for damaged in (sample[:40], "null", sample.replace("118", "500"), later):
        reload_with(damaged)
        assert scores(page) == (0, 0)
        assert "could not be read" in page.inner_text("#warning")
    page.locator(".side-0 button", has_text="+5").click()
    assert scores(page) == (5, 0)
    assert page.evaluate("key => localStorage.getItem(key)", f"{KEY} unread") == later


def test_the_scorekeeper_works_without_storage(visit):
    denied = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})"
    page = visit("board", before=denied)
    page.locator(".side-1 button", has_text="+3").click()
    assert scores(page) == (0, 3)
    assert "not saving" in page.inner_text("#warning")


@pytest.mark.parametrize(
    "browser_script", [SLOW_BROWSER, REFUSED_LOCKS, NO_LOCKS], ids=["slow", "refused", "no locks"]
)
def test_the_scorekeeper_waits_for_storage_where_it_can(visit, browser_script):
    page = visit("board", before=browser_script)
    assert page.is_hidden("#warning")
    add(page, 1, 3)
    assert scores(page) == (0, 3)


def test_undo_leaves_typed_names_alone(visit):
    page = visit("board", **PHONE)
    names, red = page.locator(".player input"), holes(page, 0)

    def typed():
        return [name.input_value() for name in names.all()]

    names.nth(0).fill("Ann")
    names.nth(1).fill("Ben")
    swipe(page, red[-1], red[4])
    page.keyboard.press("Control+z")
    assert (scores(page), typed()) == ((0, 0), ["Ann", "Ben"])
    names.nth(1).focus()
    for _ in range(3):  # In a name it takes back that name's typing, and no other's.
        page.keyboard.press("Control+z")
    assert typed() == ["Ann", "Blue"]
    add(page, 0, 2)
    add(page, 0, 3)
    page.keyboard.press("Control+z")
    page.keyboard.press("Control+Shift+z")
    reload(page)
    assert (scores(page), typed()) == ((2, 0), ["Ann", "Blue"])


def test_space_does_not_score_again_after_a_click(visit):
    page = visit("board")
    add(page, 0, 2)
    page.keyboard.press("Space")
    assert scores(page) == (2, 0)


@pytest.mark.parametrize("beside", [12, -12, 23])
def test_a_scroll_that_starts_beside_a_peg_scores_nothing(visit, beside):
    page = visit("board", **PHONE)
    red = holes(page, 0)
    set_score(page, 0, 10)
    start = red[10][0] + beside, red[10][1]
    swipe(page, start, below(start, red[50][1] - red[10][1]))
    assert scores(page) == (10, 0)


def test_a_finger_beside_a_peg_still_drags_it_along_its_lane(visit):
    page = visit("board", **PHONE)
    red = holes(page, 0)
    set_score(page, 0, 10)
    swipe(page, (red[10][0] + 12, red[10][1]), (red[16][0] + 12, red[16][1]))
    assert scores(page) == (16, 0)


@pytest.mark.parametrize("lanes", [2, 3, 4])
def test_a_touch_just_below_a_peg_never_moves_another_sides(visit, lanes):
    page = visit("board", "--lanes", lanes, **PHONE)
    red = holes(page, 0)
    swipe(page, below(red[-1], 9), below(red[6], 9))
    # Where the lanes are narrower, the touch is between two pegs and takes neither.
    assert scores(page) == (6 if lanes == 2 else 0, *[0] * (lanes - 1))


@pytest.mark.parametrize("lanes", [2, 3])
def test_a_peg_let_go_off_its_lane_goes_back(visit, lanes):
    page = visit("board", "--lanes", lanes, **PHONE)
    inner = holes(page, lanes - 1)  # The lane that is nearest to its own next street.
    swipe(page, inner[-1], below(inner[6], 27))
    assert scores(page)[-1] == 0
    swipe(page, inner[-1], below(inner[6], 12))
    assert scores(page)[-1] == 6


def test_the_board_fills_a_phone_with_the_scores_in_view(visit):
    page = visit("board", **PHONE)
    assert holes(page, 1)[1][1] - holes(page, 0)[1][1] >= 27
    for device in (PHONE, LANDSCAPE):
        resize(page, device["viewport"])
        height = device["viewport"]["height"]
        for lanes in "342":
            page.select_option("#lanes", lanes)
            assert height - 20 < bottom(page, ".player") <= height
            assert fits(page)
    red = holes(page, 0)
    swipe(page, red[-1], red[33])
    assert scores(page) == (33, 0)


def test_the_front_peg_corrects_a_score_past_the_back_peg(visit):
    page = visit("board")
    red = holes(page, 0)
    add(page, 0, 5)
    add(page, 0, 3)
    for hole, expected in ((6, (6, 5)), (5, (5, 4)), (4, (4, 3)), (-1, (0, -1))):
        drag(page, red[8], red[hole])
        assert (scores(page)[0], pegs(page, 0)) == (expected[0], expected)
        page.click("#undo")
    drag(page, red[5], red[2])  # The back peg alone never lowers the score.
    assert pegs(page, 0) == (8, 2)


def test_only_one_side_is_ever_on_the_finish(visit):
    page = visit("board", "--lanes", 3)
    set_score(page, 2, 110)
    set_score(page, 2, 121)
    for lanes in "23":
        page.select_option("#lanes", lanes)
    assert scores(page) == (0, 0, 121)
    set_score(page, 0, 121)
    assert scores(page) == (120, 0, 121)
    page.select_option("#lanes", "2")
    add(page, 0, 1)
    page.select_option("#lanes", "3")
    reload(page)
    assert (scores(page), page.inner_text("#status")) == ((121, 0, 110), "Red wins")


def test_the_better_loser_decides_a_three_sided_skunk(visit):
    page = visit("board", "--lanes", 3)
    set_score(page, 0, 121)
    for score, how in ((60, " with a double skunk"), (90, " with a skunk"), (91, "")):
        set_score(page, 1, score)
        assert (scores(page), page.inner_text("#status")) == ((121, score, 0), f"Red wins{how}")
