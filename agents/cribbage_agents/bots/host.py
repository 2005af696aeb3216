"""Runs a `module:Class` bot in a process of its own, speaking the bot protocol for it.

There it can be timed and stopped, can use a core of its own, and cannot reach the hidden cards.
"""

import importlib.util
import json
import numbers
import os
import random
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from cribbage_agents.bots import protocol
from cribbage_env.errors import quoted, unknown
from cribbage_env.score import score_hand
from cribbage_env.view import View


def _describe(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if f.filename != __file__ and "importlib" not in f.filename]
    where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{where}"


def _import(name: str) -> ModuleType:
    if not name.endswith(".py"):
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(name)
    path = Path(name).expanduser().resolve()
    sys.path.insert(0, str(path.parent))
    # Under a name of its own, since the file's may be taken, as random.py's is.
    found = importlib.util.spec_from_file_location("seated_bot", path)
    assert found is not None and found.loader is not None
    sys.modules[found.name] = module = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


def _load(spec: str) -> Any:
    module_name, _, class_name = spec.rpartition(":")
    module = _import(module_name)
    if not hasattr(module, class_name):
        classes = [name for name, value in vars(module).items() if isinstance(value, type)]
        raise ImportError(unknown("class", class_name, classes))
    bot = getattr(module, class_name)()
    if not any(callable(getattr(bot, method, None)) for method in ("discard", "play")):
        raise TypeError(f"{class_name} needs the methods discard(view) and play(view)")
    return bot


def _claim(bot: Any, view: View) -> int:
    if not hasattr(bot, "claim"):
        return score_hand(view.showing, view.starter, view.showing_crib, rules=view.rules).total
    points = bot.claim(view)
    if isinstance(points, tuple) and points in view.legal:
        return int(points[0])
    if isinstance(points, bool) or not isinstance(points, numbers.Integral):
        raise TypeError(f"claim() must return a whole number, not {quoted(points)}")
    return int(points)


def _answer(bot: Any, line: str) -> str:
    view, seed = protocol.read_request(line)
    random.seed(seed)
    if view.phase == "claim":
        return json.dumps({"points": _claim(bot, view)})
    cards = getattr(bot, view.phase)(view)
    if not isinstance(cards, Iterable):
        raise TypeError(f"{view.phase}() must return cards, not {quoted(cards)}")
    return json.dumps({"cards": cards if isinstance(cards, str) else list(cards)})


def main(spec: str) -> None:
    # Whatever the bot prints goes to standard error, and so cannot be taken for an answer.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    try:
        bot = _load(spec)
        print(json.dumps({"cards": []}), file=answers)  # Ready.
        for line in sys.stdin:
            print(_answer(bot, line), file=answers)
    except Exception as error:
        print(json.dumps({"error": _describe(error)[:500]}), file=answers)


if __name__ == "__main__":
    main(sys.argv[1])
