import json
import os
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
TORCHRUN += ["--rdzv-backend=c10d", "--rdzv-conf=store_type=file", "--local-addr=127.0.0.1"]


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
    """`name` is a script at the top of the repository, or the path of another without its `.py`."""
    command = [*TORCHRUN, *script(name, *args)[1:]]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, env=loopback())
    assert done.returncode == 0, done.stderr
    return done.stdout


def loopback():
    interface = "lo0" if sys.platform == "darwin" else "lo"
    return os.environ | {"GLOO_SOCKET_IFNAME": interface, "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
