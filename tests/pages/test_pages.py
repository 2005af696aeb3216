"""The commands that write the replay and the scorekeeper."""

import json
import random
import re
from pathlib import Path

import pytest

import cribbage_env as ce
from cribbage_env.records import game_line
from helpers import DATA, play_out

GAMES = DATA / "games-1.jsonl"


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', Path(path).read_text("utf-8"))[1])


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
