"""The options of `serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def serve(
    bots: Annotated[list[str] | None, Argument(metavar="BOT", show_default=False)] = None,
    port: Annotated[
        int | None, Option(help="0 takes any free port. Default: 8121, if that is free.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the app in your browser.")] = True,
    out: Annotated[Path, Option(help="The folder for your games and practice.")] = Path(
        "runs/serve"
    ),
) -> None:
    """Play, analyse, review and practise in the browser. Only this machine can connect.

    Name each BOT that you want to play. The default is the champion and the baselines.

    Example: cribbage-rl serve runs/mine champion
    """
    import threading
    import webbrowser

    from cribbage_agents.app.server import serving
    from cribbage_agents.cli.output import terminal

    with serving(bots or [], out, port) as running:
        print(running.access.address, flush=True)
        terminal.note(f"Open that address. Games are kept in {out}, and Ctrl-C stops the server.")
        if browser:  # A browser in the terminal would not return until it was closed.
            address = running.access.single_use_address()
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        while running.thread.is_alive():
            running.thread.join(1)  # On Windows, Ctrl-C does not end a wait that has no limit.
