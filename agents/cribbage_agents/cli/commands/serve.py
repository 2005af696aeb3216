"""The options of `serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_FOLDER = Path("runs/serve")


def serve(
    bots: Annotated[list[str] | None, Argument(metavar="BOT", show_default=False)] = None,
    port: Annotated[
        int | None, Option(help="0 takes any free port. Default: 8121, if that is free.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the app in your browser.")] = True,
    out: Annotated[Path, Option(help="The folder for your games and practice.")] = _FOLDER,
) -> None:
    """Play, analyse, review and practise in the browser. Only this machine can connect.

    Name each BOT that you want to play. The default is the champion and the baselines.

    Example: cribbage-rl serve runs/mine champion
    """
    from cribbage_agents.cli.serving import serve_until_stopped

    serve_until_stopped(bots or [], out, port, browser)
