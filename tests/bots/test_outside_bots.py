import json
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cribbage_env as ce
from bot_processes import MISBEHAVIOURS, misbehaving, none_left
from cribbage_agents import BotFault, evaluate
from helpers import ROOT, figures, script, wait_for


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules", [ce.Rules(), ce.Rules.preset("kitty", players=4, target=61, muggins=True)]
)
@pytest.mark.parametrize("language", ["python", "node"])
def test_the_example_bots_give_greedys_results(language, rules):
    if language == "node" and not shutil.which("node"):
        pytest.skip("Node is not installed")
    bot, games = {
        "python": (f"{ROOT / 'examples/greedy_bot.py'}:Greedy", 12),
        "node": ("cmd:" + shlex.join(["node", str(ROOT / "examples/greedy_bot.js")]), 100),
    }[language]
    outside, built_in = (evaluate(b, "expert", games=games, rules=rules) for b in (bot, "greedy"))
    assert figures(outside) == figures(built_in)
    assert outside["bots"][0]["seconds_per_decision"] > 0


@pytest.mark.slow
def test_a_python_bot_may_print_and_randomise(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import random\nprint('loading')\nclass Bot:\n"
        "    def play(self, view):\n        print('hm')\n        return random.choice(view.legal)\n"
    )
    args = ("evaluate", "pegging=mine:Bot", "expert", "--games", 40, "--json", "--threads")
    one, two = cli(*args, 1), cli(*args, 2)
    assert figures(one.json) == figures(two.json)
    assert "hm" in one.err
    assert "did you mean 'Bot'" in cli("evaluate", "mine:bot", "expert").err
    assert "no attribute 'discard'" in cli("evaluate", "mine.py:Bot", "expert").err


def test_a_python_bots_exception_is_named_with_its_line(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Bot:\n    def discard(self, view):\n        return 1 / 0\n"
    )
    cli("evaluate", "mine:Bot", "greedy").refused(
        "'mine:Bot'", "ZeroDivisionError", "mine.py, line 3"
    )


def test_a_bot_that_fails_at_once_can_be_tried_again(cli, tmp_path):
    args = ("evaluate", "bots/random.py:Bot", "greedy", "--games", 2, "--records", "g")
    (tmp_path / "bots").mkdir()
    for answer, status in (("None", 1), ("view.legal[0]", 0)):
        (tmp_path / "bots/random.py").write_text(
            f"class Bot:\n    discard = play = lambda _, view: {answer}\n"
        )
        assert cli(*args).status == status


def test_requests_are_complete_and_commands_get_no_shell(cli, tmp_path):
    (tmp_path / "spy.py").write_text(
        "import json, sys\nfor line in sys.stdin:\n    open(sys.argv[1], 'a').write(line)\n"
        "    answer = json.dumps({'cards': json.loads(line)['legal'][-1]})\n"
        "    print('\\n' + answer, end='\\r\\n', flush=True)\n"
    )
    done = cli(
        "evaluate",
        f"cmd:{shlex.quote(sys.executable)} spy.py $HOME;x",
        "greedy",
        "--games",
        2,
        "--records",
        "g",
    )
    assert done.status == 0
    requests = [json.loads(line) for line in (tmp_path / "$HOME;x").read_text().splitlines()]
    asked = [
        d.view
        for r in ce.read_records("g")
        for d in r.decisions()
        if d.bot != "greedy" and len(d.view.legal) > 1
    ]
    views = [json.loads(json.dumps(vars(view) | {"rules": vars(view.rules)})) for view in asked]
    assert len(requests) == len(views)
    for view in views:  # Only a claim's request has these.
        assert (view.pop("showing"), view.pop("showing_crib")) == ([], False)
        assert (view["task"], view.pop("ranks")) == ("game", None)
    for request in requests:
        assert (request.pop("format"), type(request.pop("seed"))) == (1, int)
        assert {"phase": request.pop("type"), **request} in views


@pytest.mark.slow
@pytest.mark.parametrize(("how", "cause"), MISBEHAVIOURS)
def test_misbehaviour_stops_the_match_and_keeps_what_is_finished(cli, how, cause):
    done = cli(
        "evaluate", misbehaving(how, 400), "greedy", "--time-limit", 1, "--threads", 2, "--json"
    )
    message = done.err.splitlines()[-1]
    assert done.status == 1
    for words in ("misbehaving.py", cause, "scores", "hand"):
        assert words in message
    assert "Traceback" not in done.err
    assert "\x1b" not in done.err
    (kept,) = Path("runs").glob("*/results.json")
    assert json.loads(kept.read_text()) == done.json
    assert done.json["games"] > 0
    assert not done.json["complete"]
    wait_for(none_left, 5)


def test_a_fault_can_be_a_forfeit(cli):
    args = (
        "--games",
        12,
        "--forfeit",
        "--json",
        "--records",
        "g",
        "--players",
        3,
        "--rules",
        "short",
    )
    done = cli("evaluate", misbehaving("illegal", 0), "greedy", "expert", *args)
    bot = done.json["bots"][0]
    assert (done.status, bot["forfeits"], bot["win_rate"]) == (0, 12, 0)
    assert "forfeits" in done.err
    assert all("misbehaving" not in r.bots[r.game.winner] for r in ce.read_records("g"))
    wait_for(none_left, 5)


def test_python_callers_get_the_fault(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BotFault, match="hello"):
        evaluate(misbehaving("nonsense", 3), "greedy")
    wait_for(none_left, 5)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_a_bot_that_is_thinking(monkeypatch, tmp_path, how):
    monkeypatch.chdir(tmp_path)
    process = subprocess.Popen(
        script("evaluate", misbehaving("hang", 1), "greedy", "--time-limit", 600)
    )
    wait_for(Path("misbehaved").exists)
    process.send_signal(how)
    assert process.wait(60) == 130
    wait_for(none_left, 5)
