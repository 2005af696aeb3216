import contextlib
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

import cribbage_env as ce
from bot_processes import MISBEHAVIOURS, misbehaving, none_left, program
from cribbage_agents import BotFault, evaluate
from cribbage_agents.arena.runner import next_round_size
from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process import protocol, subprocess_policy
from cribbage_agents.bots.process.answers import Fault, with_surplus
from cribbage_agents.bots.process.child import Child
from cribbage_agents.bots.process.requests import write_requests
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_env import position
from cribbage_env.game import position_of
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.state import PLAY
from helpers import ROOT, figures, random_rules, wait_for

QUICK = {"luck": False, "threads": 1}


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sent(monkeypatch):
    """How many requests went together, each time."""
    counts, send = [], Child.send

    def noting(child, requests, answers_owed):
        counts.append(answers_owed)
        send(child, requests, answers_owed)

    monkeypatch.setattr(Child, "send", noting)
    return counts


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_request_holds_the_seats_view(players):
    rng = random.Random(players)
    for seed in range(4):
        game = ce.Game(random_rules(rng, players, muggins=seed % 2 == 0), seed)
        while not game.over:
            line = write_requests(position_of(game), np.arange(1), game.rules)
            request = json.loads(line)
            assert line == json.dumps(request).encode() + b"\n"
            assert protocol.read_view(request, ce.Rules(**request["rules"])) == game.view(game.turn)
            game.move(rng.choice(game.legal_moves()))


NOTES_THE_TASK = """
class Bot:
    def play(self, view):
        print(json.dumps([view.task, view.ranks]), file=open("told", "w"), flush=True)
        return view.legal[0]

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        told = [request["task"], request.get("ranks")]
        print(json.dumps(told), file=open("told", "w"), flush=True)
        print(json.dumps({"cards": request["legal"][0]}), flush=True)
"""


@pytest.mark.parametrize("as_class", [False, True])
def test_a_bot_is_told_the_task(as_class):
    command = program(NOTES_THE_TASK)
    bot = load_policy("bot.py:Bot" if as_class else command, BotOptions(ce.Rules()))
    with contextlib.closing(bot):
        for task, ranks in {"game": None, "deal": None, "pegging": None, "ranks": "A 5 K"}.items():
            blank = position.blank(ce.Rules(), task, ranks=ranks)
            games = play_deals(blank, Baseline("random"), 1, seed=1, until=PLAY)
            bot.probabilities(games, np.arange(1))
            assert json.loads(Path("told").read_text()) == [task, ranks and ranks.split()]


def test_the_requests_in_the_manual_are_ones_that_are_sent():
    page = (ROOT / "docs/protocol.md").read_text().partition("## Answers")[0]
    shown = [json.loads(block) for block in re.findall(r"```json\n(.*?)```", page, re.DOTALL)]
    game = ce.Game(seed=0)
    requests = []
    while len(requests) < 10:
        request = json.loads(write_requests(position_of(game), np.arange(1), game.rules))
        requests.append(request | {"rules": {"players": 2, "target": 121}})
        game.move(game.legal_moves()[0])
    assert [request["type"] for request in shown] == ["discard", "play"]
    assert all(request in requests for request in shown)
    assert "go" in [card for _, card in shown[1]["plays"]]


@pytest.mark.slow
@pytest.mark.parametrize("stateful", [False, True])
@pytest.mark.parametrize(("how", "cause"), MISBEHAVIOURS)
def test_a_fault_is_charged_to_the_move_that_caused_it(sent, how, cause, stateful):
    bot = misbehaving(how, 50 if stateful else 150, stateful)
    with pytest.raises(BotFault, match=re.escape(cause)) as fault:
        evaluate(bot, "greedy", time_limit=1, task="game" if stateful else "deal", **QUICK)
    request = json.loads(Path("misbehaved").read_text())
    assert f"scores {'-'.join(map(str, request['scores']))}" in str(fault.value)
    assert f"hand {' '.join(request['hand'])}" in str(fault.value)
    assert sent[-1] == 1 if stateful else max(sent) > 1
    wait_for(none_left, 5)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*forfeits")
def test_forfeits_are_those_of_one_request_at_a_time(monkeypatch, sent):
    bot = program("""
        for line in sys.stdin:
            request = json.loads(line)
            answer, trouble = json.dumps({"cards": request["legal"][0]}), request["seed"] % 500
            if trouble == 0:
                sys.exit()
            os.write(1, {1: "[]", 2: f"{answer}\\n{answer}"}.get(trouble, answer).encode() + b"\\n")
    """)
    ahead = evaluate(bot, "greedy", games=40, forfeit=True, **QUICK)
    assert max(sent) > 4
    monkeypatch.setattr(subprocess_policy, "MOST_AHEAD", 1)
    assert figures(ahead) == figures(evaluate(bot, "greedy", games=40, forfeit=True, **QUICK))
    assert 2 < ahead["bots"][0]["forfeits"] < 20


# It answers all that is waiting before it flushes. Each trouble strikes in one request in 40.
TROUBLED = """
    sys.stdout, unread = open(1, "w"), b""
    while chunk := os.read(0, 1 << 20):
        *lines, unread = (unread + chunk).split(b"\\n")
        for request in map(json.loads, lines):
            troubled = request["seed"] % 40 == 0
            if troubled:
                {before}
            sys.stdout.write(json.dumps({{"cards": request["legal"][0]}}) + "\\n")
            if troubled:
                {after}
        sys.stdout.flush()
"""
TROUBLES = {
    "a crash with answers unsent": ("os._exit(1)", "pass"),
    "a hang with answers unsent": ("time.sleep(600)", "pass"),
    "a line before the answer": ("print('{}')", "pass"),
    "a line after the answer": ("pass", "print('done')"),
}


@pytest.mark.filterwarnings("ignore:.*forfeits")
@pytest.mark.parametrize("trouble", TROUBLES)
def test_only_the_games_in_which_it_fails_are_forfeited(sent, trouble):
    before, after = TROUBLES[trouble]
    bot = program(TROUBLED.format(before=before, after=after))
    games = position.blank(ce.Rules()).repeat(100)
    start_all(games, 1, 0)
    rows = np.arange(len(games))
    requests = write_requests(games, rows, ce.Rules()).splitlines()
    troubled = [json.loads(line)["seed"] % 40 == 0 for line in requests]
    options = BotOptions(ce.Rules(), time_limit=0.3, forfeit=True)
    with contextlib.closing(load_policy(bot, options)) as policy:
        forfeited = policy.probabilities(games, rows).sum(axis=1) == 0
    assert forfeited.tolist() == troubled
    assert any(troubled) and max(sent) > 4


def test_a_stray_line_is_not_blamed_on_two_answers_that_happen_to_agree():
    five, six = b'{"cards": ["5H"]}', b'{"cards": ["6H"]}'
    assert with_surplus([five, five, b"debug", six], 3, Fault(2, "")).place == 2
    assert with_surplus([six, five, five, six], 3, Fault(2, "")).place == 1


def test_each_answer_has_a_time_limit_of_its_own(sent):
    bot = program("""
        for number, line in enumerate(sys.stdin):
            time.sleep(0.3 * (200 <= number < 205))
            print(json.dumps({"cards": json.loads(line)["legal"][0]}), flush=True)
    """)
    assert evaluate(bot, "greedy", games=400, task="deal", time_limit=1, **QUICK)["complete"]
    assert max(sent) > 8


def test_each_answer_has_its_own_allowance_of_logging(capsys):
    bot = program("""
        for number, line in enumerate(sys.stdin):
            os.write(2, b"x" * 990_000 * (200 <= number < 204))
            print(json.dumps({"cards": json.loads(line)["legal"][0]}), flush=True)
    """)
    assert evaluate(bot, "greedy", games=400, task="deal", **QUICK)["complete"]


def test_a_bot_that_takes_each_read_for_one_request_is_told_so():
    bot = program("""
        while line := os.read(0, 65536):
            print(json.dumps({"cards": json.loads(line)["legal"][0]}), flush=True)
    """)
    with pytest.raises(BotFault, match=r"cannot read two requests at once.*a line at a time"):
        evaluate(bot, "greedy", games=20, **QUICK)


def test_blocks_grow_for_a_bot_that_never_has_a_quick_round():
    sets, elapsed = 1, 0
    while elapsed < 600:
        took = 1 + 0.01 * sets
        elapsed += took
        sets = next_round_size(sets, 1, took, elapsed)
    assert sets == 1024
    assert next_round_size(8, 1, took=60, elapsed=10**6) == 8
