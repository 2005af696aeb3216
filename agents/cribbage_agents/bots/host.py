"""Runs a `module:Class` bot in a process of its own, speaking the bot protocol for it.

There it can be timed and stopped, can use a core of its own, and cannot reach the hidden cards.
"""

import json
import numbers
import os
import random
import sys
from collections.abc import Iterable
from typing import Any

from cribbage_agents.bots import protocol
from cribbage_agents.util import plugins
from cribbage_env.errors import quoted
from cribbage_env.score import score_hand
from cribbage_env.view import View


def _has(kind: Any, *methods: str) -> bool:
    return any(callable(getattr(kind, method, None)) for method in methods)


def _load(spec: str) -> Any:
    """The bot, or None for a batched policy, which the caller builds in its own process."""
    build = plugins.load(spec)
    if _has(build.func, "probabilities") and not _has(build.func, "discard", "play"):
        return None
    if not _has(bot := build(), "discard", "play"):
        raise TypeError(
            f"{type(bot).__name__} needs the methods discard(view) and play(view), "
            "or probabilities(observation, action_mask)"
        )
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
        print(json.dumps({"cards": [], "batched": bot is None}), file=answers)  # Ready.
        for line in sys.stdin:
            print(_answer(bot, line), file=answers)
    except Exception as error:
        print(json.dumps({"error": plugins.describe(error)}), file=answers)


if __name__ == "__main__":
    main(sys.argv[1])
