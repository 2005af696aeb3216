import gc
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import cribbage_env as ce
from bot_processes import misbehaving, none_left, signalled_when_stuck
from cribbage_agents import Bot, BotFault, evaluate
from cribbage_agents.bots import loading
from cribbage_agents.bots.process.child import Child
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from helpers import script, wait_for

GOOD = misbehaving("hang", 10**9)


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def moves_rightly(bot, seed):
    game = ce.Game(seed=seed)
    return bot.move(game) == game.legal_moves()[0]


def test_an_interrupted_move_leaves_no_stale_answer():
    with Bot(misbehaving("stall", 0)) as bot:
        with signalled_when_stuck(signal.SIGINT), pytest.raises(KeyboardInterrupt):
            bot.move(ce.Game(seed=1))
        Path("go").touch()
        assert moves_rightly(bot, 2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_gets_a_process_of_its_own():
    def work(close):
        assert moves_rightly(bot, 2)
        if close:
            bot.close()

    with Bot(GOOD) as bot:
        for close in (True, False):
            assert moves_rightly(bot, 1)
            worker = multiprocessing.get_context("fork").Process(target=work, args=(close,))
            worker.start()
            worker.join()
            assert worker.exitcode == 0
        assert moves_rightly(bot, 3)
    assert len(Path("pids").read_text().splitlines()) == 3
    wait_for(none_left, 10)


def test_a_closed_bot_says_so():
    with Bot(GOOD) as bot:
        bot.close()
    with pytest.raises(ce.CribbageError, match="has been closed"):
        bot.move(ce.Game(seed=1))


def test_a_bot_that_is_never_closed_is_ended():
    assert moves_rightly(Bot(GOOD), 1)
    gc.collect()
    wait_for(none_left, 5)


@pytest.mark.parametrize("method", ["environ", "children"])
def test_a_bot_is_ended_though_psutil_fails_as_on_macos(monkeypatch, method):
    def fail(process, **options):
        if method == "children" or process.pid == os.getpid():
            raise SystemError("returned a result with an exception set")
        return works(process, **options)

    works = getattr(psutil.Process, method)
    monkeypatch.setattr(psutil.Process, method, fail)
    with Bot(misbehaving("illegal", 0)) as bot, pytest.raises(BotFault):
        bot.move(ce.Game(seed=1))
    wait_for(none_left, 5)


def test_requests_may_be_sent_far_ahead():
    echo = "import sys\nfor line in sys.stdin: print(line, end='', flush=True)"
    child = Child([sys.executable, "-S", "-c", echo], threading.Event())
    lines = [b"%500d" % number for number in range(2000)]  # More than the pipes hold.
    child.send(b"".join(line + b"\n" for line in lines), len(lines))
    answers = []
    while len(answers) < len(lines):
        answers += child.receive(30)
    assert answers == lines
    child.end()


TRAIN = ("train", "--out", "run", "--steps", 1, "--set", "learner.games_per_shard=8")
ONE_DEAL = ("greedy", "--task", "deal", "--threads", 1)
STUCK = misbehaving("hang", 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("args", "how"),
    [
        (("advise", "5H 5C 6D 7S JD KC", "--bot", STUCK), signal.SIGTERM),
        (("review", "g", "--bot", STUCK), signal.SIGHUP),
        (("review", "g", "--bot", STUCK), signal.SIGINT),
        (("evaluate", misbehaving("hang", 150), *ONE_DEAL), signal.SIGINT),
        (("evaluate", misbehaving("hang", 9, stateful=True), *ONE_DEAL), signal.SIGTERM),
        (("tables", STUCK, "--out", "t"), signal.SIGINT),
        ((*TRAIN, "--set", f"opponent={json.dumps(STUCK)}"), signal.SIGINT),
    ],
)
def test_a_signal_does_not_wait_for_a_stuck_bot(cli, args, how):
    cli("evaluate", "greedy", "greedy", "--games", 2, "--records", "g")
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Even under nohup.
    with signalled_when_stuck(how):
        done = cli(*args)
    signal.signal(signal.SIGHUP, before)
    assert done.status == 130, done.err
    assert time.time() - Path("misbehaved").stat().st_mtime < 9  # Its time limit is 10.
    wait_for(none_left, 5)


def test_a_stuck_bot_ends_when_its_owner_is_killed():
    process = subprocess.Popen(script("evaluate", STUCK, "greedy", "--time-limit", 600))
    wait_for(Path("misbehaved").exists)
    process.kill()
    process.wait()
    wait_for(none_left, 10)


def test_the_watchdog_leaves_no_warning_at_exit():
    code = (
        "import sys; from cribbage_agents.bots.process import process_tree;"
        "process_tree.start([sys.executable, '-S', '-c', ''])[0].communicate()"
    )
    command = [sys.executable, "-W", "default::ResourceWarning", "-c", code]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""


@pytest.mark.slow
def test_time_spent_suspended_is_not_the_bots():
    args = ("--time-limit", 1, "--games", 2, "--threads", 1, "--no-luck")
    process = subprocess.Popen(script("evaluate", misbehaving("stall", 1), "greedy", *args))
    wait_for(Path("misbehaved").exists)
    process.send_signal(signal.SIGSTOP)
    time.sleep(1.2)
    process.send_signal(signal.SIGCONT)
    time.sleep(0.1)
    Path("go").touch()
    assert process.wait(60) == 0


def test_a_discarders_fault_is_nobodys_forfeit():
    discarder = misbehaving("illegal", 0)
    with pytest.raises(BotFault, match=r"misbehaving\.py"):
        evaluate("greedy", "expert", games=2, task="pegging", discarder=discarder, forfeit=True)


def test_a_windows_command_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr(loading, "SubprocessPolicy", lambda _, command, *__, **___: command)
    with monkeypatch.context() as windows:
        windows.setattr(os, "sep", "\\")
        command = loading.load_policy(r'cmd:bots\a.exe "C:\My Bots\" #1', BotOptions(ce.Rules()))
    assert command == [r"bots\a.exe", "C:\\My Bots\\", "#1"]
