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
    write_mask(g, g["turn"], mask := np.empty(len(out), np.int8))
    (actions,) = mask.nonzero()
    if not isinstance(given, list) or not {*map(type, given)} <= {int, float}:
        raise CribbageError(f"gave the probabilities {quoted(given)}, not a list of numbers")
    if len(given) != len(actions):
        raise CribbageError(f"gave {len(given)} probabilities for {len(actions)} legal moves")
    try:
        out[actions] = given
    except OverflowError:
        raise CribbageError(f"gave a probability of {quoted(max(given, key=abs))}") from None


def _read(g: Record, line: bytes, out: Array) -> None:
    answer, claims = protocol.read_object(line) or {}, g["phase"] == SHOW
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
    _mark_legal(games, rows, np.array(cards, np.int64), out, marked := np.empty(len(lines), bool))
    if marked.all():
        return None
    weights, faults = out[: len(lines)].astype(float), []
    for place in np.flatnonzero(~marked).tolist():
        try:
            _read(games[rows[place]], lines[place], weights[place])
        except CribbageError as error:
            weights, faults = weights[:place], [Fault(place, str(error))]
            break
    out[: len(weights)], causes = normalised(weights, np.ones(weights.shape, bool))
    return min([*faults, *map(Fault._make, causes.items())], default=None)


def last_repeat(lines: Sequence[bytes], bad: int) -> int | None:
    """The place of an answer that came twice, if that could be why a later one is out of step."""
    if not (protocol.read_object(lines[bad]) or {}).keys() & {"cards", "points", "probabilities"}:
        return None
    return max((place for place in range(bad) if lines[place] == lines[place + 1]), default=None)


def with_surplus(lines: Sequence[bytes], asked: int, fault: Fault | None) -> Fault:
    """The fault of a bot that gave more lines than it was asked for."""
    bad = fault.place if fault else asked
    if (place := last_repeat(lines, bad)) is None:
        place = min(bad, asked - 1)
    first = quoted(lines[place].decode(errors="replace"))
    return Fault(place, f"flooded its output with more than one line, starting {first}")
