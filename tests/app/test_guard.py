"""Who gets an answer from the app, and what a request cannot make it do."""

import pytest

from app_client import PORT
from cribbage_agents.app.reviews import MAX_UPLOAD

PATHS = ["/", "/static/main.js", "/static/shared.js", "/api/games", "/api/status", "/nowhere"]


@pytest.mark.parametrize("path", PATHS)
def test_a_request_without_the_token_is_refused(app, path):
    assert app.stranger.get(path).status_code == 403
    assert app.stranger.get(path, params={"token": "é" * 48}).status_code == 403
    assert app.stranger.post(path, json={}).status_code == 403
    wrong_cookie = {"cookie": f"cribbage-rl-{PORT}=wrong"}
    assert app.stranger.get(path, headers=wrong_cookie).status_code == 403
    assert not app.stranger.cookies


def test_the_token_works_in_a_header_and_sets_a_cookie_that_scripts_cannot_read(app):
    header = {"authorization": f"token {app.access.token}"}
    assert app.stranger.get("/api/games", headers=header).json() == []
    cookie = app.stranger.get(app.access.address).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Strict" in cookie
    assert app.stranger.get("/api/games").json() == []


def test_the_address_that_the_browser_is_started_with_works_once(app):
    address = app.access.single_use_address()
    assert app.access.token not in address
    assert app.stranger.get(address).status_code == 200
    app.stranger.cookies.clear()
    assert app.stranger.get(address).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"host": f"elsewhere.test:{PORT}"},
        {"host": f"127.0.0.1:{PORT + 1}"},
        {"origin": "http://elsewhere.test"},
        {"origin": f"http://127.0.0.1:{PORT + 1}"},
        {"origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(app, headers):
    assert app.http.get(app.access.address, headers=headers).status_code == 403
    assert app.http.post("/api/games", json={}, headers=headers).status_code == 403
    assert app.get("games") == []


def test_a_page_on_another_port_cannot_use_the_cookie(app):
    assert app.http.get("/api/games", headers={"sec-fetch-site": "same-site"}).status_code == 403
    own = {"sec-fetch-site": "same-origin", "origin": f"http://127.0.0.1:{PORT}"}
    assert app.http.get("/api/games", headers=own).status_code == 200


def test_the_page_may_load_nothing_from_elsewhere(app):
    assert "default-src 'self'" in app.http.get("/").headers["content-security-policy"]


def test_a_request_cannot_name_a_bot(app, tmp_path):
    assert "valid integer" in app.error("games", bots=["expert"])
    assert "from 0 to 0" in app.error("games", bots=[1])
    assert "from 0 to 0" in app.error("games", bots=[-1])
    assert "bot: extra inputs" in app.error("analysis", hand="4 5 6 7", bot="expert")
    assert not list(tmp_path.iterdir())


def test_a_request_cannot_name_a_path(app, tmp_path):
    path, state = app.start(scores=[120, 120], seed=1)
    app.play_out(path, state)
    (saved,) = tmp_path.glob("*.jsonl")
    (tmp_path / "inner").mkdir()
    saved.rename(tmp_path / "inner/game.jsonl")
    for name in ("inner/game", str(tmp_path / "inner/game")):
        assert "there is no game" in app.error("reviews", game=name)
    assert app.http.get("/static/%2e%2e/guard.py").status_code == 404


def test_an_upload_past_the_limit_is_refused(app):
    response = app.http.post("/api/text", content=b"x" * (MAX_UPLOAD + 1))
    assert response.status_code == 413
    assert "limit of 1,000,000 bytes" in response.json()["error"]


@pytest.mark.parametrize("body", [b"{", b"[]", b"[" * 100_000, b"\xff", b'{"players": "two"}'])
def test_a_malformed_request_gets_a_short_error(app, body):
    response = app.http.post("/api/games", content=body)
    assert response.status_code == 400
    assert len(response.json()["error"]) < 200
