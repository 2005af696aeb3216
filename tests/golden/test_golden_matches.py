"""Seeded matches play as they did in release 0.1.0, and its unfinished ones resume."""

import csv
import hashlib
import json
import shlex
import shutil
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import cribbage_agents as ca
import cribbage_env as ce
from helpers import DATA

GOLDEN = DATA / "golden"

# Three sides play to 61, because their luck tables take seconds to fit at 121.
MATCHES = {
    "expert-greedy": "expert greedy",
    "greedy-random": "greedy random --luck",
    "three": "expert greedy random --players 3 --rules short --luck",
    "four-expert-greedy": "expert greedy --players 4",
    "four-greedy-random": "greedy random --players 4",
    "kitty": "expert greedy --rules kitty",
    "muggins": "expert random --rule muggins=true",
    "deal": "expert greedy --task deal",
    "pegging": "expert greedy --task pegging",
    "pegging-kept": "greedy random --task pegging --discarder expert",
    "endgame": "expert greedy --scores 112,115 --dealer 1",
    "champion": "champion-v1 expert",
    "champion-pegging": "champion-v1 greedy --task pegging",
    "champion-discards": "discard=champion-v1,pegging=greedy expert",
}
UNBROKEN_GAMES = {"match": "bc1dfabfbddc1aee", "league": "ee05869ae8b18d39"}
RECORD = ("format", "bots", "rules", "task", "discarder", "dealer", "scores", "winner", "skunk")
DEAL = ("hands", "crib_card", "discards", "starter", "plays", "claims", "scores")
RULES = ("players", "target", "heels", "flushes", "ordered_runs", "go_on_call", "last_card")
RULES += ("go_scorer_leads", "match_points", "muggins")
REQUEST = ("type", "seat", "dealer", "scores", "hand", "discards", "starter", "count", "pile")
REQUEST += ("plays", "legal", "rules", "showing", "showing_crib", "seed", "format")

LISTENER = """
import json, sys
with open(sys.argv[1], "a") as log:
    for line in sys.stdin:
        print(line, end="", file=log, flush=True)
        request = json.loads(line)
        move = request["legal"][request["seed"] % len(request["legal"])]
        print(json.dumps({"points" if request["type"] == "claim" else "cards": move}), flush=True)
"""
DICE = """
import random
class Dice:
    def play(self, view):
        return view.legal[int(random.random() * len(view.legal))]
    discard = play
    def claim(self, view):
        return int(random.random() * 12)
"""


def pinned(name):
    return json.loads((GOLDEN / name).read_text())


def is_pinned(key):
    """Intervals may be corrected, and timings never repeat."""
    return "_ci95" not in key and key != "seconds_per_decision"


def check(found, expected, where="results"):
    """Later releases may add keys, so only the expected ones are compared."""
    if isinstance(expected, dict):
        for key in filter(is_pinned, expected):
            check(found[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        for place, pair in enumerate(zip(found, expected, strict=True)):
            check(*pair, f"{where}[{place}]")
    elif isinstance(expected, float):
        # The luck tables are float32, whose last bits may depend on the processor.
        slack = 1e-5 if where.endswith("luck_adjusted_win_rate") else 1e-6
        assert found == pytest.approx(expected, abs=slack), where
    else:
        assert found == expected, where


def only(keys, fields):
    kept = {key: fields[key] for key in keys if key in fields}
    if "rules" in kept:
        kept["rules"] = only(RULES, kept["rules"])
    return kept


def digest_of_games(path):
    games = [
        only(RECORD, game) | {"deals": [only(DEAL, deal) for deal in game["deals"]]}
        for game in map(json.loads, Path(path).read_text().splitlines())
    ]
    return hashlib.sha256(json.dumps(games).encode()).hexdigest()[:16]


def match(cli, *args, games=120):
    done = cli("evaluate", *args, "--games", games, "--seed", 11, "--json", "--records", "games")
    assert done.status == 0, done.err
    return done.json | {"digest_of_games": digest_of_games("games")}


@pytest.mark.parametrize("name", MATCHES)
def test_built_in_bots(cli, name):
    check(match(cli, *MATCHES[name].split()), pinned("matches.json")[name])


@pytest.mark.parametrize("name", ["rollout", "ppo"])
def test_stored_weights(cli, name):
    shutil.copy(GOLDEN / name / "weights.safetensors", "agent.safetensors")
    found = match(cli, "agent.safetensors", "greedy", "--rule", "target=31")
    check(found, pinned("matches.json")[name])


def test_a_python_bot_that_uses_random(cli):
    Path("dice.py").write_text(DICE)
    found = match(cli, "dice.py:Dice", "greedy", "--rule", "muggins=true", "--threads", 1, games=8)
    check(found, pinned("matches.json")["python"])


def test_a_seated_strategy(cli):
    # Only a whole deck's strategy can be seated, and a solved one is too big to keep or to make
    # here. This has its layout, with made-up weights.
    entries, pattern = 109_530_445, (np.arange(251) ** 2 % 251).astype("<u2").tobytes() * 1000
    packer, (whole, rest) = zlib.compressobj(1), divmod(2 * entries, len(pattern))
    packed = b"".join(map(packer.compress, [pattern] * whole + [pattern[:rest]])) + packer.flush()
    tensors = {"kept": np.ones((2, 1820)), "weights": np.frombuffer(packed, np.uint8)}
    header = {
        "kind": "strategy",
        "format": 1,
        "rules": pinned("match/progress.json")["plan"]["rules"],
    }
    header = json.dumps(header | {"ranks": list(range(13)), "about": {}})
    checksum = hashlib.sha256(header.encode() + tensors["kept"].tobytes() + packed).hexdigest()
    metadata = {"cribbage-rl": header, "sha256": checksum}
    safetensors.numpy.save_file(tensors, "strategy.safetensors", metadata)
    found = match(cli, "pegging=strategy.safetensors", "greedy")
    check(found, pinned("matches.json")["strategy"])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_requests_of_format_1(tmp_path, players):
    log, script = tmp_path / "log", tmp_path / "listener.py"
    script.write_text(LISTENER)
    rules = ce.Rules(players, target=21, muggins=players == 2)
    bots = ["cmd:" + shlex.join([sys.executable, str(script), str(log)])]
    bots += ["greedy"] * (rules.sides - 1)
    ca.evaluate(*bots, games=2, seed=11, rules=rules, luck=False, threads=1)
    sent = {json.dumps(only(REQUEST, json.loads(line))) for line in log.read_text().splitlines()}
    assert sorted(sent) == (GOLDEN / f"requests-{players}.jsonl").read_text().splitlines()


def table(path):
    def cell(text):
        try:
            return float(text)
        except ValueError:
            return text

    with Path(path).open(newline="") as file:
        return [{key: cell(text) for key, text in row.items()} for row in csv.DictReader(file)]


@pytest.mark.parametrize("name", ["match", "league"])
def test_an_unfinished_match_resumes_to_the_results_of_an_unbroken_one(cli, name):
    folder = shutil.copytree(GOLDEN / name, Path("kept"))
    before = (folder / "games.jsonl").read_bytes()
    done = cli("evaluate", "--resume", "--out", folder, "--json")
    assert done.status == 0, done.err
    unbroken = pinned(f"{name}-unbroken.json")
    check(done.json, unbroken)
    check(json.loads((folder / "results.json").read_text()), unbroken)
    check(table(folder / "results.csv"), table(GOLDEN / f"{name}-unbroken.csv"))
    assert (folder / "games.jsonl").read_bytes().startswith(before)
    assert digest_of_games(folder / "games.jsonl") == UNBROKEN_GAMES[name]
    assert len(list(ce.read_records(folder / "games.jsonl"))) == unbroken["games"]


def test_stored_games_are_counted_and_not_played_again(cli):
    folder = shutil.copytree(GOLDEN / "match", Path("kept"))
    progress = pinned("match/progress.json")
    progress["tallies"][0]["forfeits"] = [3, 0]  # No replay of these games could give that.
    (folder / "progress.json").write_text(json.dumps(progress))
    assert cli("evaluate", "--resume", "--out", folder, "--json").json["bots"][0]["forfeits"] == 3
