"""Playing through the app's API."""

import json

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from app_client import CARD, client_of, first_move
from bot_processes import misbehaving


def seen_by_the_person(game):
    """By deal: the cards that seat 0 has been dealt or shown."""
    seen = {}
    for event in game.events:
        cards = seen.setdefault(event.deal, set())
        if event.kind != "discard" or event.seat == 0:
            cards.update(event.cards)
    view = game.view(0)
    cards.update(view.hand, view.showing)
    return seen


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("rules", ["muggins=true", "go_on_call=true"])
def test_a_game_is_played_to_its_end_and_no_hidden_card_is_sent(app, players, rules):
    path, state = app.start(players=players, rules=f"{rules} target=45", seed=players)
    live = app.service.games.open(path.removeprefix("games/"))
    while True:
        seen = seen_by_the_person(live.game)
        whole = app.get(path)
        for step in state.pop("news") + whole.pop("story"):
            assert set(CARD.findall(json.dumps(step))) <= seen[step["deal"]]
        assert set(CARD.findall(json.dumps([state, whole]))) <= seen[max(seen)]
        if state["result"]:
            break
        state = app.move(path, state)
    assert len(seen) > 1
    assert "win" in state["result"]
    assert [front for front, _ in state["table"]["pegs"]] == list(live.game.scores)


def test_the_record_and_the_review_wait_for_the_end_of_the_game(app, tmp_path):
    path, state = app.start(scores=[115, 115], seed=3)
    assert app.http.get(f"/api/{path}/record").status_code == 400
    assert "finish the game" in app.error("reviews", game=path.removeprefix("games/"))
    app.play_out(path, state)
    download = app.http.get(f"/api/{path}/record")
    assert "attachment" in download.headers["content-disposition"]
    (tmp_path / "download").write_bytes(download.content)
    (record,) = ce.read_records(tmp_path / "download")
    assert record.game.over
    assert record.bots == ("you", "greedy")


def test_only_the_persons_own_moves_have_links(app):
    path, state = app.start(seed=1, dealer=1)
    hand = state["table"]["held"][0]
    app.move(path, state)
    assert app.post(f"{path}/link", at=1)["hand"] == ",".join(hand)
    assert "no discard or play" in app.error(f"{path}/link", at=2)


def test_a_restart_loses_nothing(tmp_path):
    with client_of(tmp_path, "greedy") as app:
        path, state = app.start(seed=2, scores=[100, 100])
        app.move(path, app.move(path, state))
        before = app.get(path)
    with client_of(tmp_path, "expert") as app:
        assert "name that bot" in app.http.get(f"/api/{path}").json()["error"]
    with client_of(tmp_path, "expert", "greedy") as app:
        assert app.get(path) == before | {"can_undo": False}
        app.play_out(path, before)
        assert [game["is_over"] for game in app.get("games")] == [True]
    assert ca.review(tmp_path, quick=True, samples=20).games == 1


def test_two_servers_cannot_play_one_game(app, tmp_path):
    path, _ = app.start()
    with client_of(tmp_path, "greedy") as second:
        assert "another process" in second.http.get(f"/api/{path}").json()["error"]


def test_a_damaged_file_is_named_and_hides_no_other_game(app, tmp_path):
    app.start()
    (tmp_path / "damaged.jsonl").write_text("{")
    damaged, whole = app.get("games")
    assert "damaged.jsonl" in damaged["error"]
    assert whole["bots"] == ["greedy"]


def test_an_illegal_or_stale_move_changes_nothing_and_a_move_can_be_taken_back(app):
    path, state = app.start(seed=1)
    before = app.get(path)
    assert "a discard" in app.error(f"{path}/move", at=state["at"], move="5H")
    assert "no move to take back" in app.error(f"{path}/undo", at=state["at"])
    after = app.move(path, state)
    stale = {"at": state["at"], "move": first_move(state["choice"])}
    assert "another tab" in app.error(f"{path}/move", 409, **stale)
    assert app.post(f"{path}/undo", at=after["at"]) == before


@pytest.mark.parametrize(
    ("how", "words"),
    [("crash", "exit status 1"), ("illegal", "an illegal move"), ("nonsense", "failed to answer")],
)
def test_a_bots_fault_is_shown_without_its_cards_and_ends_nothing_else(
    tmp_path, monkeypatch, capsys, how, words
):
    monkeypatch.chdir(tmp_path)
    with client_of(tmp_path, misbehaving(how, 1), "greedy") as app:
        path, state = app.start(seed=1, dealer=1)
        while not state["fault"]:
            state = app.move(path, state)
        assert words in state["fault"]
        assert not CARD.search(state["fault"])
        assert CARD.search(capsys.readouterr().err)
        app.play_out(*app.start(bots=[1], scores=[120, 120]))
        again = app.post(f"{path}/advance", at=state["at"])  # A new process has one good move.
        assert again["at"] > state["at"]


def test_a_saved_game_is_listed_with_its_rules(app):
    app.start(players=3, bots=[0, 0], rules="muggins=true")
    (listed,) = app.get("games")
    assert (len(listed["bots"]), listed["rules"]) == (2, "To 121, muggins: on")


@pytest.mark.parametrize("rules", ["no skunks", "skunks=false"])
def test_a_bad_house_rule_gets_the_list_of_rules(app, rules):
    assert "match_points, muggins" in app.error("games", rules=rules)


def test_a_hint_is_what_advise_says(app):
    path, state = app.start(seed=4, dealer=1, scores=[50, 60])
    hint = app.result(f"{path}/hint", at=state["at"])
    advice = ca.advise(state["table"]["held"][0], dealer=False, scores=[50, 60])
    assert [(tuple(move["cards"]), move["win_chance"]) for move in hint["moves"]] == [
        (move.cards, move.win_chance) for move in advice.moves
    ]


def test_a_hint_under_muggins_is_the_count(app):
    path, state = app.start(seed=4, rules="muggins=true", dealer=1)
    while state["choice"]["phase"] != "claim":
        state = app.move(path, state)
    count = ce.score_hand(state["choice"]["cards"], state["table"]["starter"])
    assert app.result(f"{path}/hint", at=state["at"])["total"] == count.total
    assert "only a discard or a play" in app.error(f"{path}/tutor", at=state["at"], move="3")


@pytest.mark.slow
def test_the_tutor_prices_a_mistake_as_review_does_and_makes_no_move(app, tmp_path):
    path, state = app.start(seed=4, dealer=1)
    worst = " ".join(app.result(f"{path}/hint", at=state["at"])["moves"][-1]["cards"])
    verdict = app.result(f"{path}/tutor", at=state["at"], move=worst)
    assert verdict["mark"] == "blunder"
    assert app.get(path)["at"] == state["at"]
    (reviewed,) = ca.review(tmp_path / "mistakes").decisions
    assert reviewed.win_chance_cost == verdict["cost"]
