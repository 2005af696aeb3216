"""How long the app takes to answer, once it is warm: a move of the champion, and a step in a line.

Each figure is a round trip to the real server on loopback. The CPU time is that of the server and
of this client together. A request that does nothing is timed too, for comparison.
"""

import http.client
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cribbage_agents.app.guard import HOST, Access
from cribbage_agents.app.server import serving

SEED = 2026
GAMES = 3
REPLIES = 4  # The likeliest, to each move.
ROOTS = {
    "the lead": {"hand": "3H 7D 8S QC", "starter": "2C", "scores": "60,65"},
    "the third card": {"hand": "4H 6D 9D", "plays": "3S 8C", "starter": "2C", "scores": "60,65"},
}
OTHER_HANDS = ("A 2 K", "5 5 J", "6 7 8", "2 9 Q")


class Timed(NamedTuple):
    answer: Any
    wall: float
    cpu: float


class Client:
    def __init__(self, access: Access) -> None:
        self._connection = http.client.HTTPConnection(HOST, access.port)
        self._headers = {"Authorization": f"token {access.token}"}

    def _send(self, path: str, form: dict[str, Any] | None) -> Any:
        method = "GET" if form is None else "POST"
        body = None if form is None else json.dumps(form)
        self._connection.request(method, f"/api/{path}", body, self._headers)
        return json.load(self._connection.getresponse())

    def ask(self, path: str, form: dict[str, Any] | None = None) -> Timed:
        wall = time.perf_counter()
        cpu = time.process_time()
        answer = self._send(path, form)
        while answer.get("state") == "running":
            answer = self._send(f"jobs/{answer['job']}", None)
        if "job" in answer:
            answer = answer["result"]
        return Timed(answer, time.perf_counter() - wall, time.process_time() - cpu)


def moves(client: Client, seed: int) -> Iterator[Timed]:
    """The person makes the first legal move. Each time covers the answer and saving the game."""
    game = client.ask("games", {"seed": seed}).answer
    state = client.ask(f"games/{game['game']}/advance", {"at": game["at"]}).answer
    while not state["result"]:
        move = " ".join(state["choice"]["cards"][: state["choice"]["wanted"]])
        timed = client.ask(f"games/{game['game']}/move", {"at": state["at"], "move": move})
        state = timed.answer
        yield timed


def steps(client: Client, root: dict[str, str], solved: Any) -> Iterator[Timed]:
    """To the seat's next choice, which is the dearest kind of step."""
    for move in solved["advice"]["moves"]:
        for reply in move["replies"][:REPLIES]:
            line = f"{move['cards'][0]} {reply['card'].replace('none', 'go')}"
            timed = client.ask("analysis", root | {"line": line})
            if "advice" in timed.answer:
                yield timed


def other_hands(client: Client, root: dict[str, str]) -> Iterator[Timed]:
    for hand in OTHER_HANDS:
        fourth_card = "" if "plays" in root else " 10"
        yield client.ask("analysis", root | {"hand": hand + fourth_card})


def print_row(label: str, times: list[Timed]) -> None:
    cells = [label, str(len(times))]
    for seconds in ([timed.cpu for timed in times], [timed.wall for timed in times]):
        cells += [f"{1000 * statistics.median(seconds):.0f}", f"{1000 * max(seconds):.0f}"]
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    print("| Request | Times | CPU ms, median | most | Wall ms, median | most |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, serving([], Path(folder), 0) as running:
        client = Client(running.access)
        list(moves(client, 0))
        solves = {name: client.ask("analysis", root) for name, root in ROOTS.items()}
        print_row("One that does nothing", [client.ask("status") for _ in range(50)])
        played = [timed for game in range(GAMES) for timed in moves(client, SEED + game)]
        print_row("A move, and the champion's answer", played)
        for name, root in ROOTS.items():
            print_row(f"Solving from {name}", [solves[name]])
            print_row(f"A step from {name}", list(steps(client, root, solves[name].answer)))
            print_row(f"Another hand at {name}", list(other_hands(client, root)))


if __name__ == "__main__":
    main()
