"""Reviewing through the app's API."""

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.pages import annotated

TEXT = """players: Ann, <img src=x>
dealer: <img src=x>

Ann: 5D JC QD QH (2S 9S)
<img src=x>: AC 4C JH KC
cut: 8C
play: Q K J A Q J 5 4
"""


def test_a_text_gets_the_page_that_review_writes(app, tmp_path):
    found = app.result("reviews", text=TEXT, quick=True)
    page = app.http.get(f"/reviews/{found['review']}").text
    (tmp_path / "game.txt").write_text(TEXT)
    (record,) = ce.read_records(tmp_path / "game.txt")
    assert page == annotated.to_html(record, ca.review(tmp_path / "game.txt", quick=True))
    assert "<img" not in page
    first = app.result("analysis", **found["decisions"][0]["link"])
    assert sorted(first["hand"]) == sorted(["5D", "JC", "QD", "QH", "2S", "9S"])


@pytest.mark.parametrize(
    ("form", "start"),
    [
        ({"text": TEXT.replace("Q J 5", "Q 9 5")}, "line 7: "),
        ({"text": "{"}, "line 1: "),
        ({"text": ""}, "the text has no games"),
        ({"text": TEXT, "number": 2}, "the text has only 1 game"),
    ],
)
def test_an_error_names_its_line_and_no_file(app, form, start):
    assert app.error("reviews", **form).startswith(start)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_as_people_save_it(app, encoding):
    saved = TEXT.replace("\n", "\r\n").encode(encoding)
    assert app.http.post("/api/text", content=saved).json() == {"text": TEXT}


def test_a_file_that_is_not_text_is_refused(app):
    refusal = app.http.post("/api/text", content=b"\x89PNG\xff").json()
    assert refusal == {"error": "cannot read the text: it is not UTF-8 text"}


@pytest.mark.slow
def test_the_review_of_a_game_keeps_the_persons_mistakes_once(app, tmp_path):
    path, state = app.start(scores=[95, 95], seed=5)
    app.play_out(path, state)
    app.result("reviews", game=path.removeprefix("games/"), quick=True)
    decisions = ca.review(tmp_path, player="you", quick=True).decisions
    mistakes = sum(verdict.mistake for verdict in decisions)
    assert app.post("practice", kind="mistakes")["to_mend"] == mistakes > 0
