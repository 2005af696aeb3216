"""The annotated replay in Chromium."""

import dataclasses
import random
from pathlib import Path

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from browsing import MARKUP, PHONE, bottom, fits
from cribbage_agents.pages import annotated
from cribbage_env.records import game_line
from helpers import DATA, play_out

QUICK = ("--bot", "greedy", "--quick", "--samples", 20, "--threads", 1)
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
SHORT_PHONES = [
    PHONE | {"viewport": {"width": width, "height": height}}
    for width, height in ((320, 520), (375, 553), (667, 331))
]
SAMPLE = (DATA / "transcript-1.txt").read_text()
CUT_OFF = """all => all
    .filter(e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1)
    .map(e => e.textContent)"""


def reviewed(path):
    (game,) = ce.read_records(path)
    return game, ca.review(path, bot="greedy", quick=True, samples=20, threads=1)


@pytest.fixture(scope="module")
def random_game(tmp_path_factory):
    """Its record and its review, which has many mistakes close together."""
    path = tmp_path_factory.mktemp("game") / "game.jsonl"
    game = play_out(ce.Game(ce.Rules(target=61), 1), random.Random(1))
    path.write_text(game_line(game, ["Grandma Josephine", "Uncle Bartholomew"]))
    return reviewed(path)


@pytest.fixture
def show(open_file, tmp_path):
    def show(game, found, **device):
        (tmp_path / "review.html").write_text(annotated.to_html(game, found), "utf-8")
        return open_file(tmp_path / "review.html", **device)

    return show


def go_to(page, at):
    page.evaluate("at => { location.hash = `#step=${at}` }", at)
    page.wait_for_function("at => document.getElementById('slider').value == at", arg=at)


def record(players, names):
    game = play_out(ce.Game(ce.Rules(players, target=31), 1), random.Random(1))
    Path("g").write_text(game_line(game, names[:players]))


def step(page):
    return int(page.input_value("#slider"))


def column(page, number):
    texts = page.locator(f"#luck tr:not(:first-child) td:nth-child({number + 2})").all_inner_texts()
    return [float(text.replace("\u2212", "-").rstrip("%")) for text in texts]


@pytest.mark.slow
def test_keys_and_the_graph_lead_to_the_mistakes(show, random_game):
    game, found = random_game
    first, second, *_ = mistakes = [verdict for verdict in found.decisions if verdict.mistake]
    page = show(game, found, **DESKTOP)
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
    middle = page.locator("#graph").bounding_box()["width"] / 2
    page.click("#graph", position={"x": middle, "y": 2})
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


def test_on_a_phone_the_graph_covers_no_card_and_no_score_wraps(visit):
    record(2, ["you", "champion"])
    page = visit("review", "g", *QUICK, **PHONE | {"viewport": {"width": 360, "height": 646}})
    page.tap("#next")
    assert "all hands seen" in page.inner_text("#legend")
    assert "what the player could know" in page.inner_text("#key")
    for part in ("#board", "#starter"):
        assert page.locator(part).bounding_box()["y"] >= bottom(page, "#chances")
    first, second = (score.bounding_box()["y"] for score in page.locator(".score").all())
    assert first == second


def test_a_transcripts_page_says_what_was_left_out(visit):
    page = visit("review", DATA / "transcript-1.txt", *QUICK)
    assert "3 decisions are left out" in page.inner_text("#summary")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#advise").startswith("cribbage-rl advise 2S 5D 9S JC QD QH --pone")


def test_marked_moves_are_listed_worst_first_beside_the_error_rates(show, random_game):
    game, found = random_game
    marked = sorted((v for v in found.decisions if v.mark), key=lambda v: -v.win_chance_cost)
    assert {"mistake", "blunder"} <= {verdict.mark for verdict in marked}
    page = show(game, found, **DESKTOP)
    listed = [text.split() for text in page.locator("#marked .cost").all_inner_texts()]
    assert listed == [[f"{verdict.win_chance_cost:.1%}", verdict.mark] for verdict in marked]
    page.locator("#marked button").nth(1).click()
    assert step(page) == marked[1].event
    assert f"A {marked[1].mark}," in page.inner_text("#note")
    assert page.locator(".mark.blunder").count() == sum(one.blunders for one in found.players)
    for player, row in zip(found.players, page.locator("#rates tr").all()[1:], strict=True):
        margin = player.error_rate_ci95[1] - player.error_rate
        assert f"{player.error_rate:.1%} ±{100 * margin:.1f}" in row.inner_text()
        assert f"{player.decision_error_rate:.2%} ±" in row.inner_text()


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"best_by": "match points"}, "so match points decide"),
        ({"best_by": "points"}, "so points decide"),
        ({"priced_on_fresh_deals": True}, "These figures are from a fresh set"),
        ({"priced_on_fresh_deals": False}, "too close to tell apart"),
    ],
)
def test_a_best_move_with_a_lower_win_chance_says_why(show, random_game, changes, why):
    game, found = random_game
    verdict = found.decisions[0]
    best, second, *rest = verdict.moves
    second = dataclasses.replace(second, win_chance=best.win_chance + 0.001, level=True)
    changes = {"best_by": "win chance", "moves": (best, second, *rest)} | changes
    verdict = dataclasses.replace(verdict, **changes)
    page = show(game, dataclasses.replace(found, decisions=(verdict,)), **DESKTOP)
    go_to(page, verdict.event)
    assert why in page.inner_text("#why")
    first_row, second_row = page.locator("#moves tr").all_inner_texts()[:2]
    assert "best" in first_row and "level" in second_row
    assert f"{best.match_points:+.3f}".replace("-", "\u2212") in first_row
    assert page.inner_text("#method") == "Valued by rollouts."


def test_a_move_that_turns_on_suits_is_not_blamed(show, random_game):
    game, found = random_game
    verdict = next(verdict for verdict in found.decisions if verdict.mistake)
    verdict = dataclasses.replace(verdict, turns_on_suits=True, mark=None, mistake=False)
    page = show(game, dataclasses.replace(found, decisions=(verdict,)))
    go_to(page, verdict.event)
    assert "Suits that were not written" in page.inner_text("#note")
    assert page.inner_text("#worst").strip() == "No clear mistake"


def test_luck_that_was_not_measured_is_not_shown_as_zero(show, tmp_path):
    head, _, second_deal, _ = SAMPLE.replace("dealer: Ben", "dealer: Ann").split("\n\n")
    (tmp_path / "one.txt").write_text(f"{head}\n\n{second_deal.replace('24-19', '12-9')}")
    page = show(*reviewed(tmp_path / "one.txt"))
    assert "not measured" in page.inner_text("#luck")
    assert "of the cut" not in page.inner_text("#luck")
    page = show(*reviewed(DATA / "transcript-1.txt"))
    assert "of the rest" in page.inner_text("#luck")
    assert "Not every card of deals 2 and 3 is known" in page.inner_text("#summary")


@pytest.mark.parametrize("device", [DESKTOP, PHONE])
def test_each_dot_opens_its_own_mistake(show, random_game, device):
    game, found = random_game
    page = show(game, found, **device)
    opened = []
    for dot in page.locator(".mark").all():
        box = dot.bounding_box()
        press = page.touchscreen.tap if device is PHONE else page.mouse.click
        press(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        opened.append(step(page))
    assert opened == [verdict.event for verdict in found.decisions if verdict.mistake]


@pytest.mark.parametrize("device", SHORT_PHONES)
def test_a_short_phone_keeps_the_graph_the_story_and_the_names_in_sight(show, random_game, device):
    page = show(*random_game, **device)
    for button in ("#next-mistake", "#next-mistake", "#marked li:last-child button"):
        page.tap(button)
        graph = page.locator("#graph").bounding_box()
        headline = page.locator("#headline").bounding_box()
        assert graph["y"] >= 0
        assert headline["y"] >= graph["y"] + graph["height"] or headline["x"] > graph["width"]
        assert bottom(page, "#note, .made") <= page.locator("footer").bounding_box()["y"]
    assert page.locator("h1, .name > *, .wrap, #ranking tr").evaluate_all(CUT_OFF) == []
    assert page.locator("#ranking").evaluate("e => e.scrollWidth <= e.clientWidth")
    assert fits(page)


@pytest.mark.parametrize("device", [DESKTOP, *SHORT_PHONES])
def test_miscounts_are_shown_in_full(show, tmp_path, device):
    unseen_crib = SAMPLE.replace("crib: 2S 9S 6H 7H\n", "").replace("12-17", "12-46")
    (tmp_path / "game.txt").write_text(unseen_crib.replace("24-19", "24-48"))
    game, found = reviewed(tmp_path / "game.txt")
    page = show(game, found, **device)
    go_to(page, [event.kind for event in game.events].index("score"))
    assert "and the rest cannot add 39" in page.inner_text("#note")
    assert bottom(page, "#note") <= page.locator("footer").bounding_box()["y"]
    assert page.locator("#graph").bounding_box()["y"] >= 0
    assert "a miscount in deal 1" in page.inner_text("#summary")
    assert page.locator("#summary, #summary p, #story").evaluate_all(CUT_OFF) == []
