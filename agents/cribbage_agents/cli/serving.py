"""What `serve` does in the terminal: print the address, open it, and wait for Ctrl-C."""

import os
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

from cribbage_agents.app.server import Running, serving
from cribbage_agents.cli.output import terminal


def _announce(running: Running, folder: Path, browser: bool) -> None:
    print(running.access.address, flush=True)
    terminal.note(f"Open that address. Games are kept in {folder}, and Ctrl-C stops the server.")
    if browser:  # One that runs in the terminal would not return until it was closed.
        address = running.access.single_use_address()
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


def _leave_other_threads_behind() -> None:
    """A thread cannot be stopped inside the compiler or a solve, and Python's own way out would
    abort on it. By now the games are saved and their bots have ended."""
    if threading.active_count() > 1:
        sys.stderr.flush()
        os._exit(terminal.INTERRUPTED)


def serve_until_stopped(bots: Sequence[str], folder: Path, port: int | None, browser: bool) -> None:
    try:
        with serving(bots, folder, port) as running:
            _announce(running, folder, browser)
            while running.thread.is_alive():
                running.thread.join(1)  # On Windows, Ctrl-C does not end a wait with no limit.
    except KeyboardInterrupt:
        _leave_other_threads_behind()
        raise
