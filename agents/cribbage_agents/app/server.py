"""Running the app on a loopback port, until Ctrl-C."""

import contextlib
import socket
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import uvicorn

from cribbage_agents.app.compiling import warm_up
from cribbage_agents.app.guard import HOST, Access
from cribbage_agents.app.routes import build_app
from cribbage_agents.app.service import Service
from cribbage_agents.lab.deals import seated
from cribbage_env import files
from cribbage_env.errors import CribbageError, whole_number
from cribbage_env.rules import Rules

USUAL_PORT = 8121  # The same each time, so that links to positions last.
_STOPPING_SECONDS = 2


class Running(NamedTuple):
    access: Access
    thread: threading.Thread


def _check_bot(bot: str) -> None:
    """It must be able to sit in some game."""
    errors = []
    for players in (2, 3, 4):
        try:
            with seated(bot, Rules(players)):
                return
        except CribbageError as error:
            errors.append(error)
    raise errors[0]


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    port = whole_number("the port", port or 0, 0, 65535)
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise CribbageError(f"cannot use port {port}: {cause}; try --port 0") from None


@contextlib.contextmanager
def serving(bots: Sequence[str], folder: Path, port: int | None) -> Iterator[Running]:
    """The server has a thread of its own, so Ctrl-C comes to the caller whatever it is doing."""
    for bot in bots:
        _check_bot(bot)
    with _listen(port) as listener:
        with files.explained("write", folder):
            folder.mkdir(parents=True, exist_ok=True)
        # Accepted sockets inherit it. Without it, an answer's second packet may wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        access = Access(listener.getsockname()[1])
        service = Service(bots, folder)
        config = uvicorn.Config(
            build_app(service, access),
            lifespan="off",
            ws="none",
            log_level="error",
            proxy_headers=False,
            server_header=False,
        )
        server = uvicorn.Server(config)
        stop = threading.Event()
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        warming = threading.Thread(target=warm_up, args=[service.models, stop], daemon=True)
        thread.start()
        warming.start()
        try:
            yield Running(access, thread)
        finally:
            stop.set()
            server.should_exit = True
            service.close()
            thread.join(_STOPPING_SECONDS)
            warming.join(_STOPPING_SECONDS)
