"""`serve` as a command: its address, its refusals and Ctrl-C."""

import contextlib
import json
import re
import signal
import socket
import subprocess
import sys
import threading
import urllib.request

import psutil
import pytest

from bot_processes import misbehaving, none_left
from helpers import wait_for

SERVE = [sys.executable, "-c", "from cribbage_agents.cli.main import main; main()", "serve"]
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def test_an_unknown_bot_or_a_port_in_use_is_refused(cli, tmp_path):
    cli("serve", "gredy", "--no-browser").refused("did you mean 'greedy'")
    cli("serve", "--port", 70_000, "--no-browser").refused("port", "65535")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        cli("serve", "--port", port, "--no-browser").refused(f"port {port}", "in use")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_it_listens_on_loopback_and_ctrl_c_stops_a_solve_and_a_hanging_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = [*SERVE, misbehaving("hang", 0), "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            address = run.stdout.readline()
            port, token = re.fullmatch(r"http://127.0.0.1:(\d+)/\?token=(\w+)\n", address).groups()

            def post(path, **form):
                url = f"http://127.0.0.1:{port}/api/{path}?token={token}"
                with DIRECT.open(url, json.dumps(form).encode()) as response:
                    return json.load(response)

            def advance():
                with contextlib.suppress(OSError):
                    post(f"games/{game['game']}/advance", at=game["at"])

            sockets = psutil.Process(run.pid).net_connections()
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
            assert post("analysis", hand="3 7 8 Q")["state"] == "running"
            game = post("games", dealer=0)
            threading.Thread(target=advance).start()
            wait_for((tmp_path / "misbehaved").exists)
            run.send_signal(signal.SIGINT)
            _, errors = run.communicate(timeout=60)
        finally:
            run.kill()
    assert run.returncode == 130, errors
    assert "Traceback" not in errors
    assert "error" not in errors
    wait_for(none_left, 10)  # A killed process takes a moment to end.
    assert len(list(tmp_path.glob("runs/serve/*.jsonl"))) == 1
