"""The `cribbage-rl` command, and the one place where errors become a line and an exit status."""

import importlib
import io
import os
import pkgutil
import signal
import sys
import warnings

import typer

from cribbage_agents.cli import commands
from cribbage_agents.util import signals
from cribbage_agents.util.text import printable

COMMANDS = [module.name for module in pkgutil.iter_modules(commands.__path__)]
# How Python and torch word a lack of memory, for which they raise no MemoryError.
_NO_MEMORY = ("can't start new thread", "can't allocate", "not enough memory", "out of memory")


def _app(only: str | None) -> typer.Typer:
    app = typer.Typer(
        help="Train cribbage agents and measure bots. Example: cribbage-rl evaluate expert greedy",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [only] if only else COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))
    return app


def _say(kind: str, message: object) -> None:
    print(f"{kind}: {printable(str(message))}", file=sys.stderr)


def _run(only: str | None) -> int:
    try:
        status = _app(only)(sys.argv[1:] or ([] if only else ["--help"]), standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except typer.TyperException as error:
        _say("error", error.format_message())
        return 2
    except ValueError as error:
        from cribbage_env.errors import CribbageError

        if not isinstance(error, CribbageError):
            raise
        _say("error", error)
        return 2
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(said in str(error) for said in _NO_MEMORY):
            raise
        _say("error", "there is not enough memory; try fewer threads, or fewer games at a time")
        return 1
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # Then a reader such as `head` has seen enough.
            _say("error", error)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def main(only: str | None = None) -> None:
    """Run the command line; with `only`, as that one command."""
    warnings.showwarning = lambda message, *_, **__: _say("warning", message)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with signals.handled_by(signal.default_int_handler):  # Each unwinds as Ctrl-C does.
        sys.exit(_run(only))
