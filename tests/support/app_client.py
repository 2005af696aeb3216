"""Talking to the app in this process, as its page does."""

import contextlib
import re

from starlette.testclient import TestClient

from cribbage_agents.app.guard import Access
from cribbage_agents.app.routes import build_app
from cribbage_agents.app.service import Service

CARD = re.compile(r"\b[A2-9TJQK][CDHS]\b")
PORT = 8121  # It is only named in the headers. No socket is opened.


class Client:
    def __init__(self, service):
        self.service = service
        self.access = Access(PORT)
        app = build_app(service, self.access)
        self.stranger = TestClient(app, base_url=f"http://127.0.0.1:{PORT}")
        self.http = TestClient(app, base_url=f"http://127.0.0.1:{PORT}")
        self.http.get(self.access.address)

    def get(self, path):
        response = self.http.get(f"/api/{path}")
        assert response.status_code == 200, response.text
        return response.json()

    def post(self, path, **form):
        response = self.http.post(f"/api/{path}", json=form)
        assert response.status_code == 200, response.text
        return response.json()

    def finish(self, report):
        while report["state"] == "running":
            report = self.get(f"jobs/{report['job']}")
        return report

    def result(self, path, **form):
        report = self.finish(self.post(path, **form))
        assert report["state"] == "done", report
        return report["result"]

    def error(self, path, status=400, **form):
        """Of a request that is refused, or of the job that it starts."""
        response = self.http.post(f"/api/{path}", json=form)
        if response.status_code == 200:
            return self.finish(response.json())["error"]
        assert response.status_code == status
        return response.json()["error"]

    def start(self, **form):
        """The game's path, and its state at the person's first turn."""
        whole = self.post("games", **form)
        path = f"games/{whole['game']}"
        return path, self.post(f"{path}/advance", at=whole["at"])

    def move(self, path, state):
        return self.post(f"{path}/move", at=state["at"], move=first_move(state["choice"]))

    def play_out(self, path, state):
        while not state["result"]:
            state = self.move(path, state)
        return state


def first_move(choice):
    return "4" if choice["phase"] == "claim" else " ".join(choice["cards"][: choice["wanted"]])


@contextlib.contextmanager
def client_of(folder, *bots):
    with contextlib.closing(Service(bots, folder)) as service:
        yield Client(service)
