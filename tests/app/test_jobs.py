"""Long work: its turns, its limit and its cancelling."""

import math
import threading

import pytest

from cribbage_agents.app import jobs
from cribbage_agents.app.jobs import GAME, MAX_JOBS, STUDY
from helpers import wait_for


@pytest.fixture(autouse=True)
def _no_job_is_abandoned(monkeypatch):
    """A test may not ask after its job for a long time, while other code is compiled."""
    monkeypatch.setattr(jobs, "_ABANDONED_SECONDS", math.inf)


def endless(progress):
    while True:
        progress(0.5, "solving")
        threading.Event().wait(0.01)


def start_endless(app, key):
    job = app.service.jobs.start(STUDY, key, endless)
    while not job.report(0.01)["remark"]:
        pass
    return job


def test_a_long_solve_stalls_neither_a_game_nor_its_solves_and_can_be_cancelled(app):
    first = start_endless(app, 1)
    second = start_endless(app, 2)
    assert second.report(0)["remark"] == "waiting for another solve"
    app.play_out(*app.start(scores=[118, 118]))
    hint = app.service.jobs.start(GAME, 3, lambda progress: progress(0, "solving") or {})
    assert hint.report(60)["state"] == "done"
    assert app.get(f"jobs/{first.id}")["done"] == 0.5
    app.post(f"jobs/{first.id}/cancel")
    assert app.finish(first.report(0))["state"] == "cancelled"
    while second.report(0.01)["remark"] != "solving":
        pass


def test_too_many_jobs_are_refused_and_the_same_one_is_joined(app):
    running = [app.service.jobs.start(STUDY, key, endless) for key in range(MAX_JOBS)]
    assert app.service.jobs.start(STUDY, 0, endless) is running[0]
    assert f"{MAX_JOBS} solves" in app.error("analysis", 429, hand="4 5 6 7")


def test_a_job_that_no_page_asks_after_is_dropped(app, monkeypatch):
    monkeypatch.setattr(jobs, "_ABANDONED_SECONDS", 0.05)
    job = app.service.jobs.start(STUDY, 1, endless)
    assert job.finished.wait(60)
    assert job.report(0)["state"] == "cancelled"


def test_the_status_says_when_code_is_compiling(app):
    import numba
    from numba.extending import overload

    during = []

    def probe():
        pass

    @overload(probe)
    def _typed_while_compiling():
        during.append(app.get("status")["compiling"])
        return lambda: None

    numba.njit(lambda: probe())()
    assert during[0] is True
    # An earlier test's server may still be warming up in this process.
    wait_for(lambda: app.get("status") == {"compiling": False})
