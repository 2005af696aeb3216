import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import cribbage_env as ce
from reference import DECK

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
CASES = json.loads((DATA / "cases.json").read_text())
TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
TORCHRUN += ["--rdzv-backend=static", "--master-addr=127.0.0.1", "--local-addr=127.0.0.1"]


def cases(kind):
    return {case["name"]: case for case in CASES if case["kind"] == kind}


def random_rules(random, players, muggins=False):
    switches = ("flushes", "ordered_runs", "go_on_call", "last_card", "go_scorer_leads")
    return ce.Rules(
        players,
        muggins=muggins,
        overclaim_penalty=muggins and random.random() < 0.5,
        target=random.choice([31, 61, 120, 121]),
        heels=random.choice(["any", "black", "none"]),
        **{switch: random.random() < 0.5 for switch in switches},
    )


def random_deal(random, rules, deck=DECK):
    cards, size = random.sample(deck, len(deck)), rules.hand_size
    hands = [sorted(cards[seat * size :][:size], key=DECK.index) for seat in range(rules.players)]
    return {
        "hands": hands,
        "crib_card": cards[-2] if rules.players == 3 else None,
        "starter": cards[-1],
    }


def play_out(game, random):
    while not game.over:
        game.move(random.choice(game.legal_moves()))
    return game


def figures(results):
    """Results without what may differ between two runs of one match: names and timings."""
    ignored = ("name", "seconds_per_decision")
    return [
        {key: value for key, value in bot.items() if key not in ignored} for bot in results["bots"]
    ]


def script(name, *args):
    return [sys.executable, str(ROOT / f"{name}.py"), *map(str, args)]


def torchrun(name, *args):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [*TORCHRUN, f"--master-port={port}", *script(name, *args)[1:]]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, env=loopback())
    assert done.returncode == 0, done.stderr
    return done.stdout


def loopback():
    return os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
