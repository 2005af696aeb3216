"""Practice through the app's API."""

import json
import shutil

import pytest

import cribbage_agents as ca
from app_client import CARD, client_of, first_move
from helpers import DATA


def set_puzzle(app, kind):
    path = f"puzzles/{app.result('puzzles', kind=kind)['puzzle']}"
    return path, app.get(path)


@pytest.mark.parametrize("kind", ["discards", "leads", "endgames"])
def test_an_answer_is_kept_where_review_gives_it_the_same_cost(app, tmp_path, kind):
    app.service.practice._chance.seed(1)
    path, puzzle = set_puzzle(app, kind)
    table = puzzle["table"]
    in_sight = {*table["held"][0], table["starter"], *(card for _, card in table["pile"])}
    in_sight.update(puzzle["discards"])
    assert set(CARD.findall(json.dumps(puzzle))) <= in_sight
    answer = {"move": first_move(puzzle["choice"]), "quick": True}
    verdict = app.result(f"{path}/answer", **answer)
    assert not verdict["moves"][-1]["level"]
    assert "has been answered" in app.error(f"{path}/answer", **answer)
    assert app.get(path)["verdict"] == verdict
    (reviewed,) = ca.review(tmp_path / "practice", player="you", quick=True).decisions
    assert reviewed.win_chance_cost == verdict["cost"]
    assert app.post("practice", kind=kind)["error_rate"] == verdict["cost"]


def test_a_mistake_comes_back_after_a_restart_until_it_is_mended(tmp_path):
    with client_of(tmp_path) as app:
        assert app.result("puzzles", kind="mistakes") == {"puzzle": None}
        app.service.practice._chance.seed(1)
        path, puzzle = set_puzzle(app, "discards")
        verdict = app.result(f"{path}/answer", move=first_move(puzzle["choice"]))
        assert verdict["mistake"]
        before = app.post("practice", kind="discards")
    with client_of(tmp_path) as app:
        assert app.post("practice", kind="discards") == before
        path, again = set_puzzle(app, "mistakes")
        assert again == puzzle
        app.result(f"{path}/answer", move=" ".join(verdict["moves"][0]["cards"]))
        assert app.result("puzzles", kind="mistakes") == {"puzzle": None}


def test_a_stored_answer_is_read_and_a_damaged_one_is_named(app, tmp_path):
    (tmp_path / "practice").mkdir()
    shutil.copy(DATA / "practice-1.jsonl", tmp_path / "practice")
    (tmp_path / "practice/damaged.jsonl").write_text("{")
    with pytest.warns(UserWarning, match="damaged.jsonl"):
        found = app.post("practice", kind="discards")
    assert (found["answers"], found["wrong"], found["to_mend"]) == (1, 1, 1)
