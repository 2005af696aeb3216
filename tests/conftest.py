import json
import os
import shutil
import sys
import warnings
from typing import NamedTuple

import hypothesis
import pytest

from cribbage_agents.cli.main import main

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime would report its use to its makers.

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _own_data_folder(tmp_path_factory):
    """Neither a test nor a process that it starts may touch the real user's secret."""
    folder = str(tmp_path_factory.mktemp("user-data"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", folder)
        patch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", folder)
        yield


@pytest.fixture(autouse=True, scope="session")
def _repeatable_matches():
    """Where a match in this process would draw a fresh seed, it draws 0, so no test is flaky."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cribbage_agents.arena.plan._FRESH_SEEDS", [0])
        yield


@pytest.fixture(scope="session")
def browser():
    """One headless Chromium for all the tests of the pages and the app."""
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if program is None:
        pytest.skip(f"no browser on PATH: looked for {', '.join(BROWSERS)}")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def refused(self, *words):
        """It failed with one line that has these words."""
        lines = [line for line in self.err.splitlines() if "compiling the engine" not in line]
        assert self.status != 0
        assert len(lines) == 1, self.err
        assert lines[0].startswith("error: ")
        for word in words:
            assert word in lines[0]


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["cribbage-rl", *map(str, args)])
        with pytest.raises(SystemExit) as exit_, warnings.catch_warnings():
            main()
        return Done(exit_.value.code, *capsys.readouterr())

    return run
