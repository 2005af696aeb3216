"""The replay and the scorekeeper: their commands, and the pages in headless Chromium."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

import cribbage_env as ce
from cribbage_env.records import game_line
from helpers import DATA, play_out

GAMES = DATA / "games-1.jsonl"
MARKUP = "</script><img src=x>&amp;"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
KEY = 'cribbage-rl board [121,2,"Red","Blue","Green","Purple"]'


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(path).read_text("utf-8"))[1])


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip(f"no browser on PATH: looked for {', '.join(BROWSERS)}")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, cli):
    """Writes a page and opens it. It must raise no error and ask for no other file."""
    context, faults = None, []

    def open_page(*command, before="", **device):
        nonlocal context
        assert cli(*command, "--out", "page.html").status == 0
        address = Path("page.html").resolve().as_uri()
        context = browser.new_context(reduced_motion="reduce", offline=True, **device)
        context.add_init_script(before)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("request", lambda request: request.url == address or faults.append(request))
        page.goto(address)
        return page

    yield open_page
    if context:
        context.close()
    assert not faults


def scores(page):
    return tuple(map(int, page.locator(".score").all_text_contents()))


def pegs(page, lane):
    """The holes under the front and the back peg, by where they are drawn."""
    drawn = (page.locator(f".peg.side-{lane}{which} .head") for which in (".front", ":not(.front)"))
    boxes = [peg.bounding_box() for peg in drawn]
    centres = [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]
    places = holes(page, lane)
    return tuple(
        next(h for h, at in places.items() if at == pytest.approx(c, abs=1)) for c in centres
    )


def holes(page, lane):
    """Each hole's place on the screen, read from the drawing."""
    places = page.locator(".holes").evaluate(
        """path => [...path.getAttribute("d").matchAll(/M(.*?),(.*?)h/g)]
            .map(([, x, y]) => new DOMPoint(+x, +y).matrixTransform(path.getScreenCTM()))
            .map(({x, y}) => [x, y])"""
    )
    length = len(places) // (page.locator(".peg").count() // 2)
    return dict(enumerate(map(tuple, places[lane * length :][:length]), -1))


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def swipe(page, start, end, ending="touchEnd"):
    touch = page.context.new_cdp_session(page)
    middle = [(a + b) / 2 for a, b in zip(start, end, strict=True)]
    for kind, (x, y) in (("touchStart", start), ("touchMove", middle), ("touchMove", end)):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": ending, "touchPoints": []})
    page.locator("#bubble").wait_for(state="hidden")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


@pytest.mark.parametrize("command", [("board",), ("replay", GAMES)])
def test_a_page_never_overwrites_a_file(cli, command):
    assert cli(*command).status == 0
    page = Path(f"{command[0]}.html")
    assert not re.search(r"https?:", page.read_text("utf-8"))
    page.write_text("mine")
    cli(*command).refused("already exists", page.name)
    cli(*command, "--out", page / "inside.html").refused("cannot write")
    assert page.read_text() == "mine"


def test_bad_input_is_refused_and_writes_nothing(cli):
    Path("empty.jsonl").touch()
    Path("torn.jsonl").write_text(GAMES.read_text()[:100])
    cli("replay", "absent.jsonl").refused("absent.jsonl")
    cli("replay", "empty.jsonl").refused("no games")
    cli("replay", "torn.jsonl").refused("line 1")
    cli("replay", GAMES, "--game", 4).refused("only 3 games")
    cli("replay", GAMES, "--game", 0).refused("--game")
    cli("board", "--lanes", 5).refused("lanes must be from 2 to 4")
    cli("board", "--target", 0).refused("target must be from 1 to 255")
    cli("board", *"ABC", "--lanes", 2).refused("3 names")
    cli("board", "x" * 41).refused("40 characters")
    assert not list(Path().glob("*.html"))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_point_of_a_replay_is_explained(cli, players):
    game = play_out(ce.Game(ce.Rules(players, 61, muggins=True), 1), random.Random(1))
    Path("games.jsonl").write_text("\n" + GAMES.read_text() + game_line(game, ["same"] * players))
    assert cli("replay", "games.jsonl", "--game", 4).status == 0
    data = data_of("replay.html")
    *steps, end = data["steps"]
    assert len(set(data["names"])) == players
    assert [step["kind"] for step in steps] == [event.kind for event in game.events]
    pegged = [0] * game.rules.sides
    for step in steps:
        points = sum(item["points"] for item in step["items"])
        assert points == (step["points"] or 0)
        pegged[step["seat"] % len(pegged)] += points
        assert [front for front, _ in step["table"]["pegs"]] == [min(p, 61) for p in pegged]
    assert end["headline"].startswith(data["names"][game.winner])


def test_a_replay_says_how_a_game_was_left(cli):
    game = ce.Game(seed=0, dealer=0, scores=(5, 9))
    record = json.loads(game_line(game, ["a", "b"]))
    forfeited = record | {"unfinished": False, "forfeit": 1, "winner": 0}
    Path("games.jsonl").write_text(f"{json.dumps(record)}\n{json.dumps(forfeited)}")
    for number, words in (
        (1, "The record stops here: Unfinished at 9 to 5."),
        (2, "a wins: b forfeited."),
    ):
        cli("replay", "games.jsonl", "--game", number, "--out", f"{number}.html")
        end = data_of(f"{number}.html")["steps"][-1]
        assert f"{end['headline']}: {end['note']}" == words
        assert end["table"]["held"] == [list(game.view(seat).hand) for seat in (0, 1)]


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
    page.reload()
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
    page.reload()
    assert (scores(page), pegs(page, 3)) == ((0, 2, 0, 45), (45, 0))
    swipe(page, purple[0], purple[61])
    assert page.inner_text("#status") == "Purple wins with a skunk"
    assert fits(page)


def test_saved_scores_are_read_and_damaged_ones_set_aside(visit):
    page, sample = visit("board"), (DATA / "board-1.json").read_text()

    def reload_with(text):
        page.evaluate("([key, text]) => localStorage.setItem(key, text)", [KEY, text])
        page.reload()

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
