"""From an outside bot's answers to probabilities, or to the first answer that is a fault."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cribbage_agents.bots.probabilities import normalised
from cribbage_agents.bots.process import protocol
from cribbage_env.errors import CribbageError, IllegalMove, quoted
from cribbage_env.kernel.actions import action_of, write_mask
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import SHOW, Array, Games, Record
from cribbage_env.kernel.turns import is_legal
from cribbage_env.moves import read_move
from cribbage_env.notation import parse, to_set

_LONGEST_CACHED = 100


class Fault(NamedTuple):
    place: int  # Among the lines that were sent together.
    cause: str  # It reads on from the bot's name.


@functools.lru_cache(maxsize=8192)
def _plain_cards(line: bytes) -> int:
    """The cards of an answer that means the same in any position. Of any other answer, none."""
    cards = (protocol.read_object(line) or {}).get("cards")
    try:
        return to_set(parse(cards)) if isinstance(cards, str | list) else 0
    except CribbageError:
        return 0


@compiled
def _mark_legal(games: Games, rows: Array, cards: Array, out: Array, marked: Array) -> None:
    for i in range(len(cards)):
        marked[i] = is_legal(games[rows[i]], cards[i])
        if marked[i]:
            out[i, action_of(games[rows[i]], cards[i])] = 1


def _spread(g: Record, given: Any, out: Array) -> None:
    """Put each of the probabilities at its action. `legal` lists the moves in that order."""
    mask = np.empty(len(out), np.int8)
    write_mask(g, g["turn"], mask)
    actions = np.flatnonzero(mask)
    if not isinstance(given, list) or not {*map(type, given)} <= {int, float}:
        raise CribbageError(f"gave the probabilities {quoted(given)}, not a list of numbers")
    if len(given) != len(actions):
        raise CribbageError(f"gave {len(given)} probabilities for {len(actions)} legal moves")
    try:
        out[actions] = given
    except OverflowError:
        raise CribbageError(f"gave a probability of {quoted(max(given, key=abs))}") from None


def _read(g: Record, line: bytes, out: Array) -> None:
    answer = protocol.read_object(line) or {}
    claims = g["phase"] == SHOW
    move = answer.get("points" if claims else "cards")
    if isinstance(move, (str, int) if claims else (str, list)):
        try:
            out[action_of(g, read_move(g, move))] = 1
        except IllegalMove as error:
            raise CribbageError(f"made an illegal move: {error}") from None
    elif "probabilities" in answer:
        _spread(g, answer["probabilities"], out)
    else:
        raise protocol.refusal(line, '{"points": 8}' if claims else '{"cards": ["5H"]}')


def read_answers(games: Games, rows: Array, lines: Sequence[bytes], out: Array) -> Fault | None:
    """Fill in a row of `out` for each line. Those from a fault on mean nothing."""
    cards = [_plain_cards(line) if len(line) <= _LONGEST_CACHED else 0 for line in lines]
    marked = np.empty(len(lines), bool)
    _mark_legal(games, rows, np.array(cards, np.int64), out, marked)
    if marked.all():
        return None
    weights = out[: len(lines)].astype(float)
    faults = []
    for place in np.flatnonzero(~marked).tolist():
        try:
            _read(games[rows[place]], lines[place], weights[place])
        except CribbageError as error:
            faults.append(Fault(place, str(error)))
            weights = weights[:place]
            break
    probabilities, causes = normalised(weights, np.ones(weights.shape, bool))
    out[: len(weights)] = probabilities
    faults += [Fault(place, cause) for place, cause in causes.items()]
    return min(faults, default=None)


def last_repeat(lines: Sequence[bytes], bad: int) -> int | None:
    """The place of an answer that came twice, if that could be why a later one is out of step."""
    answer = protocol.read_object(lines[bad]) or {}
    if answer.keys().isdisjoint({"cards", "points", "probabilities"}):
        return None
    repeats = [place for place in range(bad) if lines[place] == lines[place + 1]]
    return max(repeats, default=None)


def with_surplus(lines: Sequence[bytes], asked: int, fault: Fault | None) -> Fault:
    """The fault of a bot that gave more lines than it was asked for."""
    bad = fault.place if fault else asked
    place = last_repeat(lines, bad)
    if place is None:
        place = min(bad, asked - 1)
    first = quoted(lines[place].decode(errors="replace"))
    return Fault(place, f"flooded its output with more than one line, starting {first}")
