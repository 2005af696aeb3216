"""`play` through its real prompts, by a person who knows only what it prints."""

import io
import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.cli.play.prompts import _discard
from helpers import DATA

CARD = r"\b[A2-9TJQK][CDHS]\b"
PLAY = [sys.executable, "-c", "from cribbage_agents.cli.main import main; main()", "play"]
SLIPS = ["zz", "\x1b[2J", "5H 5H", "30", "x" * 5000, "go", "help", "Quick HINT"]


class Person(io.StringIO):
    """Stands in for the keyboard. Claims one point too few and one too many, by turns."""

    def __init__(self, capsys, slips=(), moves=10**6):
        super().__init__()
        self.capsys, self.slips, self.moves = capsys, slips, moves
        self.screen, self.tried, self.claims, self.typed = "", [], [], io.StringIO()

    def readline(self, limit):
        if rest := self.typed.readline(limit):
            return rest
        self.screen += self.capsys.readouterr().out
        self.typed = io.StringIO(self.answer(self.screen.splitlines()[-1]) + "\r\n", "")
        return self.typed.readline(limit)

    def answer(self, prompt):
        kind, cards = prompt.split()[0], re.findall(CARD, prompt)
        for slip in self.slips:
            if (kind, slip) not in self.tried:
                self.tried.append((kind, slip))
                return slip
        self.moves -= 1
        if self.moves < 0:
            raise KeyboardInterrupt
        if kind == "Claim":
            worth = ce.score_hand(cards[:4], cards[4], "crib" in prompt).total
            self.claims.append(max(worth + (1 if len(self.claims) % 2 else -1), 0))
            return f" {self.claims[-1]} "
        if kind == "Discard":
            return ", ".join(cards[: len(cards) - 4]).lower()
        return "" if "Enter" in prompt else cards[-1][0]


@pytest.fixture
def play(cli, capsys, monkeypatch):
    def run(*args, typed=None, **habits):
        person = Person(capsys, **habits)
        monkeypatch.setattr(sys, "stdin", person if typed is None else io.StringIO(typed))
        done = cli("play", *args)
        return done._replace(out=person.screen + done.out), person

    return run


def saved(path="g"):
    (record,) = ce.read_records(path)
    return record


@pytest.mark.slow
def test_a_whole_game_with_muggins_and_slips(play):
    done, person = play("--rule", "muggins=true", "--seed", 1, slips=SLIPS)
    (path,) = Path("runs").iterdir()
    game, out = saved(path).game, done.out
    assert (done.status, saved(path).bots, game.over) == (0, ("you", "champion"), True)
    assert "warning" not in done.err
    assert f"champion wins with a skunk, 121 to {game.scores[0]}." in out
    assert out.endswith(f"The game is saved in {path}\n")
    assert out.isascii()
    assert "\x1b" not in out

    assert len(person.tried) == 3 * len(SLIPS)
    assert out.count("Try again: ") == 3 * 6 - 1  # In the play, go has an answer of its own.
    for hint in ("discard", "play", "claim"):
        assert out.count(f"Hint: {hint} ") == 1

    shows = [event for event in game.events if event.kind in ("hand", "crib")]
    assert [event.claimed for event in shows if event.seat == 0] == person.claims
    for event in shows:
        told = out.partition(f"{' '.join(event.cards)} with ")[2]
        for item in event.items:
            assert re.search(rf"{item.kind} +{' '.join(item.cards)} +{item.points}\n", told)
    calls = [(event.seat, event.points) for event in game.events if event.kind == "muggins"]
    assert calls == [(1, 1)] * out.count("champion calls muggins for 1.") != []
    assert "The claim is corrected" in out


@pytest.mark.parametrize(
    ("args", "bots"),
    [
        (["--rules", "kitty"], ("expert",)),
        (["greedy", "random"], ("greedy", "random")),
        (["--players", 4, "--rule", "muggins=true"], ("expert",) * 3),
    ],
)
def test_any_table_shows_no_card_before_it_is_played(play, args, bots):
    done, _ = play(*args, "--rule", "target=45", "--seed", 2, "--records", "g")
    game = saved().game
    assert (done.status, saved().bots[1:], game.over) == (0, bots, True)
    for number, told in enumerate(re.split(r"\n.* deals?\.\n", done.out)[1:]):
        events = [event for event in game.events if event.deal == number]
        for event in events:
            if event.seat and event.kind == "play":
                assert told[: told.index(event.cards[0])].endswith(" plays ")
            if event.seat and event.kind == "discard":
                before_the_crib = re.split("shows? the crib|Claim for your crib", told)[0]
                assert not set(event.cards) & set(re.findall(CARD, before_the_crib))


@pytest.mark.slow
def test_ranks_will_do_for_a_discard_where_they_leave_no_doubt(play):
    done, _ = play("greedy", "--seed", 1, "--records", "g", typed="\ufeffh\n\n8 2\n8d a\nQuit\n8\n")
    assert "Discard 2 of AD 2H 5C 7H 8C 8D to your crib: 8 2\nTry again: 8 2 could be" in done.out
    assert "Hint: " in done.out
    assert (done.status, saved().game.view(0).discards) == (0, ("AD", "8D"))
    assert len(saved().game.view(0).hand) == 4


def test_a_discard_may_come_one_card_at_a_time_and_undo_takes_it_back(play):
    typed = "undo\nk\n5\nundo\n8\n\n8\nu\n2h\nad\n"
    done, _ = play("greedy", "--seed", 1, "--records", "g", typed=typed)
    for said in ("no move to take back", "you do not hold K", "Discard 8 and which other of AD"):
        assert said in done.out
    assert re.findall("You discard (.*)\\.", done.out) == ["8C 8D", "AD 2H"]
    assert saved().game.view(0).discards == ("AD", "2H")


def test_x_is_any_ten_card_in_a_discard():
    view = ce.Game(dealer=1, hands=["2C 3C 4C 5C TD KH", "AS 2S 3S 4S 5S 6S"]).view(0)
    assert _discard(view, "x x") == ("TD", "KH")
    assert _discard(view, "xh 2") == ("2C", "KH")
    with pytest.raises(ce.CribbageError, match="x 2 could be 2C TD or 2C KH"):
        _discard(view, "x 2")


@pytest.mark.slow
def test_a_hint_has_the_numbers_of_advise(play):
    done, _ = play("greedy", "--rules", "short", "--seed", 1, "--records", "g", typed="hint\n")
    best = ca.advise(saved().game).moves[0]
    cards = " ".join(best.cards)
    assert f"Hint: discard {cards}." in done.out
    assert re.search(
        rf"{cards} +{best.win_chance:.1%} +{best.hand:.1f} .* {best.points:.1f}", done.out
    )


def test_the_board_has_the_players_names(play):
    done, _ = play("greedy", "random", "expert", "--records", "g", typed="")
    starts = {line[:18].rstrip() for line in done.out.splitlines()}
    assert {"You+random 2", "greedy 1+expert 3"} <= starts
    assert re.search(r"^expert 3 +0 ", done.out, re.MULTILINE)


@pytest.mark.parametrize("players", [2, 3])
def test_a_game_that_is_carried_on_with_its_seed_ends_as_an_unbroken_one(play, players):
    options = ("greedy", "--players", players, "--rule", "target=45", "--seed", 3, "--records")
    play(*options, "whole")
    done, _ = play(*options, "g", moves=2)
    assert "Carry on with: cribbage-rl play --resume g\n" in done.out
    while not saved().game.over:
        play("--resume", "g", "--seed", 3, moves=3)
    assert Path("g").read_text() == Path("whole").read_text()
    play("--resume", "g")[0].refused("is over")


def test_the_saved_game_gives_no_card_away_until_it_is_over(play):
    play("greedy", "--seed", 1, "--rule", "target=20", "--records", "g", moves=1)
    assert len(saved().game.view(1).hand) in (3, 4)
    assert not re.search(CARD, Path("g").read_text())
    play("--resume", "g")
    assert "concealed" not in Path("g").read_text()


@pytest.mark.parametrize("sample", ["unfinished-1.jsonl", "unfinished-2.jsonl"])
def test_a_game_saved_in_each_format_is_carried_on(play, sample):
    Path("g").write_text((DATA / sample).read_text().replace("champion", "greedy"))
    before = saved().game
    assert (before.scores, before.view(1).discards) == ((8, 7), ("7C", "9C"))
    play("--resume", "g", moves=1)
    assert saved().game.events[: len(before.events)] == before.events
    assert len(saved().game.events) > len(before.events)


def test_carrying_on_deals_new_cards(play):
    play("greedy", "--seed", 1, "--records", "g", moves=1)
    left, hands = Path("g").read_text(), set()
    for encoding in ("utf-8-sig", "utf-16"):  # As an editor may have saved it.
        Path("g").write_text(f"\n{left}\n", encoding, newline="\r\n")
        play("--resume", "g", moves=4)
        hands.add(saved().game.view(0).hand)
    assert len(hands) == 2


def test_only_a_game_that_play_saved_is_carried_on(play):
    play("greedy", "--records", "g", typed="")
    line = Path("g").read_text()
    refused = {
        line * 2: "not a game that play saved",
        line.replace('"you"', '"expert"'): "not a game that play saved",
        "players: you, greedy\ndealer: you\nyou: 5 5 6 K 2 3": "not a game that play saved",
        line.replace('"greedy"', '"cmd:touch ran"'): "name the bots again",
    }
    for text, why in refused.items():
        Path("other").write_text(text)
        play("--resume", "other")[0].refused(why)
        assert Path("other").read_text() == text
    play("expert", "--resume", "g")[0].refused("is against 'greedy'")
    play("--resume", "g", "--players", 3)[0].refused("own players")
    play("--resume", "lost/g")[0].refused("cannot read")
    assert sorted(path.name for path in Path().iterdir()) == ["g", "other"]


def test_leaving_early_saves_the_game(play):
    for name, status, how in (("end", 0, {"typed": ""}), ("ctrl-c", 130, {"moves": 7})):
        done, _ = play("greedy", "--seed", 1, "--records", name, **how)
        assert (done.status, saved(name).game.turn) == (status, 0)
        assert done.out.endswith(f"\nThe unfinished game is saved in {name}\n")
    assert sum(decision.bot == "you" for decision in saved("ctrl-c").decisions()) == 7


def test_a_bots_fault_saves_the_game_too(play):
    done, _ = play("cmd:cat", "--records", "g")
    done.refused("'cmd:cat' answered")
    assert not saved().game.over


def test_no_file_is_overwritten_or_left_by_a_bad_start(play, tmp_path, monkeypatch):
    (tmp_path / "g").write_text("mine")
    play("greedy", "--records", "g")[0].refused("already exists")
    play("greedy", "--records", "g/h")[0].refused("cannot write")
    play("gredy")[0].refused("did you mean 'greedy'")
    play("greedy", "greedy", "--players", 4)[0].refused("one for each of the 3")
    play("champion-v1", "--players", 3)[0].refused("trained for 2 players")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    monkeypatch.setattr("time.strftime", lambda _: "now")
    for _ in range(2):
        play("greedy", typed="")
    assert len(list(Path("runs").iterdir())) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "stop"), [({}, signal.SIGINT), ({"NO_COLOR": "1"}, signal.SIGTERM)]
)
def test_on_a_real_ascii_terminal(tmp_path, setting, stop):
    env = {key: value for key, value in os.environ.items() if "COLOR" not in key}
    env |= {"TERM": "xterm", "PYTHONIOENCODING": "ascii"} | setting
    ours, theirs = pty.openpty()
    command = [*PLAY, "greedy", "--rules", "short", "--records", tmp_path / "g"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=env) as process:
        os.close(theirs)
        try:
            os.write(ours, b"5\xff\n")
            screen = b""
            while screen.count(b"Discard 2") < 2:
                screen += os.read(ours, 4096)
        finally:
            process.send_signal(stop)
    os.close(ours)
    assert (process.returncode, saved(tmp_path / "g").game.phase) == (130, "discard")
    assert (b"\x1b[" in screen) == (not setting)
    assert b"Try again: unknown card" in screen
