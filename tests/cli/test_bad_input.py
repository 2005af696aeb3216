"""Whatever is typed or saved gives a result or a clear error, and any terminal can show it."""

import contextlib
import os
import random
import subprocess
import sys

import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.lab.parse_position import read_position
from cribbage_env.game import game_from
from helpers import DATA
from reference import DECK

ODD = ["", " ", ",", "-", "=", ":", "'", '"', "\\", "\0", "\n", "\x1b[2J", "\ufeff", "\udcff", "é"]


def jumbles(pieces, count, longest):
    rng = random.Random(0)
    for _ in range(count):
        yield rng.choice(["", " ", " "]).join(rng.choices(pieces, k=rng.randrange(longest)))


@contextlib.contextmanager
def tallied(outcomes):
    try:
        yield
        outcomes.add("read")
    except ce.CribbageError as error:
        assert len(str(error).splitlines()) == 1
        outcomes.add("refused")


def test_fuzzed_cards():
    outcomes = set()
    for text in jumbles([*DECK, *"A59TJK", "10", "♠", "of", "hearts", "1", *ODD], 3000, 7):
        for read in (ce.score_hand, ce.score_play, ce.Game(seed=0).move):
            with tallied(outcomes):
                read(text)
    assert outcomes == {"read", "refused"}


def test_fuzzed_positions():
    rng, outcomes = random.Random(0), set()
    for plays in jumbles([*"A2345679TJQK", "5H", "KS", "KS", *["go"] * 4], 5000, 11):
        hand = rng.sample([*"A259TK", "5H", "KS"], rng.randint(1, 4))
        rules = ce.Rules.preset(rng.choice(["standard", "kitty"]), target=rng.choice([3, 121]))
        with tallied(outcomes):
            found = read_position(hand, plays, rng.choice([None, True]), None, None, None, rules)
            assert game_from(rules, found.game, []).legal_moves()
    assert outcomes == {"read", "refused"}


def test_fuzzed_bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pieces = ["greedy", "EXPERT", "search:", "discard=", ",pegging=", "~", "/", ".", "x" * 300]
    outcomes = set()
    for spec in jumbles([*pieces * 2, *(odd for odd in ODD if odd != ":")], 1500, 5):
        if not spec.strip().lower().startswith("search:") and ":" in spec:
            continue  # It could name a Python class, and trying that starts a process.
        with tallied(outcomes):
            ca.Bot(spec).close()
    for spec in ("cmd:", "cmd:'", "cmd:\0", "no_such:Bot", "nothing.py:Bot", None, 5, "g" * 5000):
        with pytest.raises(ce.CribbageError):
            ca.Bot(spec)
    assert outcomes == {"read", "refused"}


def test_fuzzed_records(tmp_path):
    rng, outcomes = random.Random(0), set()
    lines = [
        line
        for name in ("games-1.jsonl", "unfinished-1.jsonl")
        for line in (DATA / name).read_bytes().splitlines()
    ]
    for _ in range(1000):
        line = bytearray(rng.choice(lines))
        at = rng.randrange(len(line))
        new = rng.choice([b"", b"\xff", b"-", b"1e9", b"[", b" ", *([rng.choice(line)],) * 6])
        line[at : at + rng.choice([0, 1, 1, 3, 20])] = new
        (tmp_path / "game").write_bytes(line)
        with tallied(outcomes):
            for record in ce.read_records(tmp_path / "game"):
                record.decisions()
    assert outcomes == {"read", "refused"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["evaluate", "greedy", "expert", "random", "--games", "20"],
        ["advise", "5♥ 6♦ J♠", "--plays", "3 8", "--bot", "expert", "--samples", "20"],
    ],
    ids=lambda command: command[0],
)
def test_piped_output_is_plain_ascii_where_nothing_more_can_be_shown(command):
    done = subprocess.run(
        [sys.executable, "-c", "from cribbage_agents.cli.main import main; main()", *command],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii", "NO_COLOR": "1"},
        check=True,
    )
    text = done.stdout.decode("ascii")
    assert "95%" in text
    assert not {"\x1b", "\\"} & set(text)


def test_help_does_not_wait_for_the_engine():
    code = (
        "import sys; from cribbage_agents.cli.main import _app; _app(None); "
        "assert not {'numba', 'torch', 'numpy', 'matplotlib'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
