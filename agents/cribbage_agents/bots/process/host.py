"""Runs a `module:Class` bot in a process of its own, speaking the bot protocol for it.

There it can be timed and stopped, can use a core of its own, and cannot reach the hidden cards.
"""

import functools
import json
import numbers
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from cribbage_agents.bots.process import protocol
from cribbage_agents.bots.process.protocol import Json
from cribbage_agents.bots.process.seeding import Generators, seed_all
from cribbage_agents.util import imports, plugins
from cribbage_env.errors import IllegalMove, quoted
from cribbage_env.notation import parse
from cribbage_env.rules import Rules
from cribbage_env.score import score_hand
from cribbage_env.view import Move, View


def _has(kind: Any, *methods: str) -> bool:
    return any(callable(getattr(kind, method, None)) for method in methods)


def _load(spec: str) -> Any:
    """The bot, or None for a batched policy, which the caller builds in its own process."""
    build = plugins.load(spec)
    if _has(build.func, "probabilities") and not _has(build.func, "discard", "play"):
        return None
    seed_all(0)  # So that every process builds the same bot.
    bot = build()
    if not _has(bot, "discard", "play"):
        raise TypeError(
            f"{type(bot).__name__} needs the methods discard(view) and play(view), "
            "or probabilities(observation, action_mask)"
        )
    return bot


@functools.lru_cache(maxsize=8192)
def _cards_line(cards: Move) -> str:
    return json.dumps({"cards": cards})


def _place(move: Any, view: View) -> int:
    """Where a move stands in `view.legal`, however it is written."""
    if move in view.legal:
        return view.legal.index(move)
    written = {str(move)} if view.phase == "claim" else set(map(str, parse(move)))
    for place, legal in enumerate(view.legal):
        by_rank = view.phase == "play" and written == {legal[0][0]}
        if by_rank or written == set(legal):
            return place
    raise IllegalMove(f"it gave a probability to {quoted(move)}, which is not a legal move")


def _probabilities(given: Mapping[Any, Any], view: View) -> str:
    probabilities = [0.0] * len(view.legal)
    for move, probability in given.items():
        if probability != 0:
            probabilities[_place(move, view)] += float(probability)
    return json.dumps({"probabilities": probabilities})


def _claim(points: Any, view: View) -> str:
    move = (points,) if isinstance(points, str) else points
    if isinstance(move, tuple) and move in view.legal:
        points = int(move[0])
    if isinstance(points, bool) or not isinstance(points, numbers.Integral):
        raise TypeError(f"claim() must return a whole number, not {quoted(points)}")
    return json.dumps({"points": int(points)})


def _decide(bot: Any, view: View) -> str:
    if view.phase == "claim" and not hasattr(bot, "claim"):
        show = score_hand(view.showing, view.starter, view.showing_crib, rules=view.rules)
        return _claim(show.total, view)
    answer = getattr(bot, view.phase)(view)
    if type(answer) is tuple and view.phase != "claim" and answer in view.legal:
        return _cards_line(answer)
    if isinstance(answer, Mapping):
        return _probabilities(answer, view)
    if view.phase == "claim":
        return _claim(answer, view)
    if not isinstance(answer, Iterable):
        raise TypeError(f"{view.phase}() must return cards, not {quoted(answer)}")
    return json.dumps({"cards": answer if isinstance(answer, str) else list(answer)})


@functools.cache
def _read_rules(fields: str) -> Rules:
    return Rules(**json.loads("{" + fields + "}"))


class _Host:
    def __init__(self, bot: Any) -> None:
        self._bot = bot
        self._rules = Rules()
        self.stateful = getattr(bot, "stateful", False) is True
        self._generators = Generators(may_repeat=not self.stateful)

    def answer(self, line: str) -> str:
        # The rules are half of a request and never change, so they are cut out and read once.
        before, has_rules, rest = line.partition(', "rules": {')
        fields, _, after = rest.partition("}")
        if has_rules:
            self._rules = _read_rules(fields)
        message = json.loads(before + after)
        if "seed" not in message:
            self._tell(message)
            return "{}"
        view = protocol.read_view(message, self._rules)
        return self._generators.seeded(message["seed"], _decide, self._bot, view)

    def _tell(self, notice: Json) -> None:
        bot = self._bot
        kind = notice["type"]
        if kind == "start" and _has(bot, "start_game"):
            bot.start_game(notice["seat"], self._rules)
        elif kind == "event" and _has(bot, "observe"):
            bot.observe(protocol.read_event(notice, self._rules))
        elif kind == "end" and _has(bot, "end_game"):
            bot.end_game(notice["winner"], tuple(notice["scores"]))


def main(spec: str) -> None:
    # Whatever the bot prints goes to standard error, and so cannot be taken for an answer.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    try:
        bot = _load(spec)
        host = _Host(bot)
        answers.write(json.dumps({"batched": bot is None, "stateful": host.stateful}) + "\n")
        with imports.of(bot).by_default():
            for line in sys.stdin:
                answers.write(host.answer(line) + "\n")
    except Exception as error:
        answers.write(json.dumps({"error": plugins.describe(error)}) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
