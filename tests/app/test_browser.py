"""The four parts in Chromium, through the real server, by mouse, keyboard and touch."""

import time

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from browsing import fits, pegs
from cribbage_agents.app.server import serving
from cribbage_agents.search import subgame

expect = pytest.importorskip("playwright.sync_api").expect

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
PATIENCE = 180_000  # In milliseconds. Code may have to be compiled.
OWN_TURN = ".hand button:enabled:not([inert])"
TEXT = """players: Ann, <img src=x>
dealer: <img src=x>

Ann: 5D JC QD QH (2S 9S)
<img src=x>: AC 4C JH KC
cut: 8C
play: Q K J A Q J 5 4
"""


class Visitor:
    """Presses things in one way only: with the mouse, with a finger, or with Tab and Enter."""

    def __init__(self, page, way):
        self.page = page
        self.way = way

    def press(self, selector, nth=0):
        target = self.page.locator(selector).nth(nth)
        if self.way == "mouse":
            target.click()
        elif self.way == "touch":
            target.tap()
        else:
            self.tab_to(target)
            is_a_box = target.get_attribute("type") == "checkbox"
            self.page.keyboard.press("Space" if is_a_box else "Enter")

    def tab_to(self, target):
        for _ in range(100):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {target}")

    def button(self, label):
        self.press(f':is(button, a, summary):text-is("{label}"):visible')

    def sees(self, selector):
        self.page.wait_for_selector(selector)
        assert fits(self.page)
        return self.page.locator(selector)

    def start_game(self, scores, seed):
        self.button("Start from a score, and more")
        self.page.fill("text=Your score", str(scores))
        self.page.fill("text=Their score", str(scores))
        self.page.fill("text=Seed for the cards", str(seed))
        self.button("Deal")
        self.sees(".question")

    def throw(self, *places):
        for place in places:
            self.press(".hand button", place)
        self.button("Throw")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving([], tmp_path_factory.mktemp("served"), 0) as running:
        yield running.access


@pytest.fixture
def visit(browser, server):
    """The page must raise no error, and ask nothing of any other server."""
    contexts, faults = [], []

    def open_app(way):
        context = browser.new_context(
            reduced_motion="reduce", **PHONE if way == "touch" else DESKTOP
        )
        contexts.append(context)
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        home = f"http://127.0.0.1:{server.port}/"
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(home) or faults.append(request))
        page.goto(server.address, wait_until="commit")
        page.wait_for_selector(".lobby")
        return Visitor(page, way)

    yield open_app
    for context in contexts:
        context.close()
    assert not faults


every_way = pytest.mark.parametrize("way", ["mouse", "keyboard", "touch"])


def test_a_throw_is_made_and_survives_a_reload(visit):
    visitor = visit("touch")
    assert "token" not in visitor.page.url
    visitor.start_game(scores=0, seed=5)
    visitor.throw(0, 5)
    visitor.sees('.question:text-is("Your lead")')
    visitor.page.reload()
    held = visitor.sees(".hand .card").evaluate_all("all => all.map(card => card.dataset.card)")
    assert tuple(held) == ce.Game(seed=5).view(0).hand[1:5]


@pytest.mark.slow
@every_way
def test_a_game_under_muggins_ends_in_its_record_and_its_review(visit, way, tmp_path):
    visitor = visit(way)
    page = visitor.page
    visitor.press("label:has-text('Muggins') input")
    visitor.start_game(scores=106, seed=5)
    counts = claims = 0
    while True:
        visitor.sees(f'{OWN_TURN}, button:text-is("Continue"), .result')
        if page.locator(".result").count():
            break
        if page.locator('button:text-is("Continue")').count():
            counts += page.locator(".items li").count()
            visitor.button("Continue")
        elif page.locator("input.claim").count():
            claims += 1
            page.keyboard.type("4") if way == "keyboard" else visitor.button("4")
            visitor.button("Claim")
        elif page.locator('button:text-is("Throw")').count():
            visitor.throw(0, 5)
        else:
            visitor.press(OWN_TURN)
    assert counts and claims
    with page.expect_download() as download:
        visitor.button("Download")
    download.value.save_as(tmp_path / "game")
    (record,) = ce.read_records(tmp_path / "game")
    assert (pegs(page, 0)[0], pegs(page, 1)[0]) == record.game.scores
    visitor.button("Review the game")
    expect(page.frame_locator("iframe").locator("h1")).to_have_text(
        "you vs champion", timeout=PATIENCE
    )
    visitor.button("Analyse this move")
    visitor.sees('h2:has-text("What to throw to")')


@pytest.mark.slow
@every_way
def test_the_tutor_stops_a_blunder_and_the_hint_mends_it(visit, way):
    visitor = visit(way)
    visitor.press("label:has-text('Tutor') input")
    visitor.start_game(scores=0, seed=5)
    visitor.throw(1, 2)
    assert "of a win" in visitor.sees("dialog").inner_text()
    visitor.button("Take it back")
    visitor.sees(OWN_TURN)
    visitor.button("Hint")
    visitor.sees(".hinted")
    for place in range(2):
        visitor.press("button:has(.hinted)", place)
    visitor.button("Throw")
    visitor.sees('.question:text-is("Your lead")')
    visitor.button("Analyse")  # The first is the menu's.
    visitor.sees(".keypad")


@pytest.mark.slow
@every_way
def test_a_position_is_set_up_and_walked_and_its_link_opens_it_again(visit, way):
    visitor = visit(way)
    page = visitor.page
    visitor.button("Analyse")
    for field, cards in {"Your hand": "469", "Play so far": "38"}.items():
        if way == "keyboard":
            visitor.tab_to(page.get_by_label(field))
            page.keyboard.type(" ".join(cards))
        else:
            for key in (field, *cards):
                visitor.button(key)
    visitor.press("form button.primary")
    shown = visitor.sees(".chance b").all_inner_texts()
    assert shown == [f"{move.win_chance:.2%}" for move in ca.advise("4 6 9", "3 8").moves]
    assert visitor.sees(".pairs").count() == 2
    visitor.press("a.choice")
    visitor.sees('h2:text-is("The dealer replies")')
    visitor.press("a.choice")
    visitor.sees("text=from the solve at the start of the line")
    step = page.locator(".choices").inner_text()
    page.reload()
    assert visitor.sees(".choices").inner_text() == step
    page.get_by_label("Change your 9").select_option("A")
    visitor.sees('.choice .tag:text-is("A")')
    visitor.button("‹ Back")  # noqa: RUF001
    visitor.sees('h2:text-is("The dealer replies")')


@pytest.mark.slow
def test_a_count_has_no_old_caption_and_an_overclaim_is_logged(visit):
    visitor = visit("touch")
    page = visitor.page
    visitor.press("label:has-text('Muggins') input")
    visitor.start_game(scores=0, seed=5)
    visitor.throw(0, 5)
    for _ in range(4):
        visitor.press(OWN_TURN)
    visitor.sees("input.claim")
    assert page.inner_text(".caption") == ""
    visitor.button("29")
    visitor.button("Claim")
    visitor.sees('.story small:has-text("Claimed 29, but it is worth")')


@pytest.mark.slow
def test_a_discard_says_whose_crib_it_is(visit):
    visitor = visit("touch")
    visitor.page.evaluate("location.hash = 'analyse?hand=5,5,6,7,J,K'")
    visitor.sees('h2:text-is("What to throw to your opponent\'s crib")')
    visitor.button("Throw to your own crib instead")
    visitor.sees('h2:text-is("What to throw to your own crib")')


@pytest.mark.slow
def test_a_line_past_a_go_dims_the_cards_of_the_old_count(visit):
    visitor = visit("touch")
    visitor.page.evaluate("location.hash = 'analyse?hand=6,9,J&plays=4,8&quick=true&line=J+6'")
    visitor.sees("text=only for the first reply")
    assert visitor.page.locator(".pile .played").count() == 0
    visitor.button("Go")
    visitor.sees('.count:text-is("0")')
    assert visitor.page.locator(".pile .played").count() == 4


@pytest.mark.slow
def test_a_solve_shows_its_progress_and_can_be_cancelled_or_hurried(visit, monkeypatch):
    def endless_solve(public, model, request):
        """A real one could end before its button is pressed."""
        while True:
            request.progress(0.5, "solving")
            time.sleep(0.01)

    monkeypatch.setattr(subgame, "_solve", endless_solve)
    visitor = visit("mouse")
    visitor.page.evaluate("location.hash = 'analyse?hand=3,7,8,Q'")
    visitor.sees("progress")
    visitor.button("Cancel")
    visitor.button("Analyse after all")
    visitor.button("Quick answer")
    assert "--quick" in visitor.sees("code").inner_text()


@pytest.mark.slow
@every_way
def test_a_slip_in_a_transcript_is_pointed_at_and_mended(visit, way, tmp_path):
    visitor = visit(way)
    page = visitor.page
    wrong = TEXT.replace("Q J 5", "Q 9 5")
    (tmp_path / "game.txt").write_text(wrong, encoding="utf-16")
    visitor.button("Review")
    with page.expect_file_chooser() as chooser:
        visitor.button("Open a file")
    chooser.value.set_files(tmp_path / "game.txt")
    expect(page.locator("textarea")).to_have_value(wrong, timeout=PATIENCE)
    visitor.press("form button.primary")
    assert "<img src=x> does not hold 9" in visitor.sees(".problem").inner_text()
    assert page.locator("mark").inner_text().strip() == "7"
    assert page.input_value("textarea") == wrong
    page.keyboard.type("play: Q K J A Q J 5 4")  # The line is selected.
    visitor.press("form button.primary")
    title = page.frame_locator("iframe").locator("h1")
    expect(title).to_have_text("Ann vs <img src=x>", timeout=PATIENCE)


@pytest.mark.slow
@every_way
def test_an_answer_in_practice_is_marked_and_counted(visit, way):
    visitor = visit(way)
    visitor.button("Practise")
    before = int(visitor.sees(".tally strong").first.inner_text())
    visitor.throw(0, 1)
    visitor.sees(".figures .made")
    visitor.page.reload()
    visitor.sees(".figures .made")
    assert int(visitor.sees(".tally strong").first.inner_text()) == before + 1
    visitor.button("Next")
    visitor.sees(".question")
    visitor.button("Endgames")
    visitor.sees('h2:text-is("Your record: endgames")')
