"""A batch of requests as JSON lines, written by compiled code.

Each holds the fields of the seat's `View`, as `json.dumps` would write them.
"""

import numpy as np

from cribbage_agents.bots.process import protocol
from cribbage_env.kernel.actions import CLAIMS, decision_noise, split, split_count
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import rank_of, suit_of, without_lowest
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import (
    CRIB,
    DISCARD,
    PLAY,
    PLAYED,
    RESET,
    SAID_GO,
    SHOW,
    Array,
    Games,
    Record,
    starter_is_up,
)
from cribbage_env.kernel.turns import legal_cards, nth_show
from cribbage_env.notation import RANK_LETTERS, SUIT_LETTERS
from cribbage_env.rules import Rules

_MOST_BYTES = 1500  # Of a request without its rules. A claim among four players is under 900.
_RANKS, _SUITS = RANK_LETTERS.encode(), SUIT_LETTERS.encode()
_QUOTE, _OPEN, _ZERO = b'"[0'
_FORMAT = protocol.FORMAT

# Each function writes into `out` from `at`, and returns where it stopped.


@compiled
def _text(out: Array, at: int, text: bytes) -> int:
    for i in range(len(text)):
        out[at + i] = text[i]
    return at + len(text)


@compiled
def _item(out: Array, at: int) -> int:
    """The comma before any item of a list but its first."""
    return at if out[at - 1] == _OPEN else _text(out, at, b", ")


@compiled
def _number(out: Array, at: int, number: int) -> int:
    number, power = int(number), 1
    while 10 * power <= number:
        power *= 10
    while power:
        out[at] = _ZERO + number // power % 10
        at, power = at + 1, power // 10
    return at


@compiled
def _card(out: Array, at: int, card: int) -> int:
    out[at] = out[at + 3] = _QUOTE
    out[at + 1], out[at + 2] = _RANKS[rank_of(card)], _SUITS[suit_of(card)]
    return at + 4


@compiled
def _cards(out: Array, at: int, cards: int) -> int:
    at = _text(out, at, b"[")
    while cards:
        at = _card(out, _item(out, at), lowest(cards))
        cards = without_lowest(cards)
    return _text(out, at, b"]")


@compiled
def _pile(out: Array, at: int, g: Record) -> int:
    first = at
    for event in range(g["logged"] if g["count"] else 0):
        if g["log_kind"][event] == RESET:
            at = first
        elif g["log_kind"][event] == PLAYED:
            at = _card(out, _item(out, at), g["log_card"][event])
    return at


@compiled
def _plays(out: Array, at: int, g: Record) -> int:
    for event in range(g["logged"]):
        kind = g["log_kind"][event]
        if kind in (PLAYED, SAID_GO):
            at = _number(out, _text(out, _item(out, at), b"["), g["log_seat"][event])
            at = _item(out, at)
            at = _card(out, at, g["log_card"][event]) if kind == PLAYED else _text(out, at, b'"go"')
            at = _text(out, at, b"]")
    return at


@compiled
def _legal(out: Array, at: int, g: Record) -> int:
    if g["phase"] == DISCARD:
        for index in range(split_count(g)):
            at = _cards(out, _item(out, at), split(g, index))
    elif g["phase"] == PLAY:
        cards = legal_cards(g)
        while cards:
            at = _cards(out, _item(out, at), cards & -cards)
            cards = without_lowest(cards)
    else:
        for points in range(CLAIMS):
            at = _number(out, _item(out, at), points)
    return at


@compiled
def _request(out: Array, at: int, g: Record, rules: bytes) -> int:
    seat, phase = g["turn"], g["phase"]
    at = _text(out, at, b'{"type": "')
    at = _text(out, at, b"discard" if phase == DISCARD else b"play" if phase == PLAY else b"claim")
    at = _number(out, _text(out, at, b'", "seat": '), seat)
    at = _number(out, _text(out, at, b', "dealer": '), g["dealer"])
    at = _text(out, at, b', "scores": [')
    for side in range(g["sides"]):
        at = _number(out, _item(out, at), g["scores"][side])
    at = _cards(out, _text(out, at, b'], "hand": '), g["hand"][seat])
    at = _cards(out, _text(out, at, b', "discards": '), g["discards"][seat])
    at = _text(out, at, b', "starter": ')
    at = _card(out, at, g["starter"]) if starter_is_up(g) else _text(out, at, b"null")
    at = _number(out, _text(out, at, b', "count": '), g["count"])
    at = _pile(out, _text(out, at, b', "pile": ['), g)
    at = _plays(out, _text(out, at, b'], "plays": ['), g)
    at = _legal(out, _text(out, at, b'], "legal": ['), g)
    at = _text(out, _text(out, at, b'], "rules": '), rules)
    if phase == SHOW:
        kind, _, showing = nth_show(g, g["claims"])
        at = _cards(out, _text(out, at, b', "showing": '), showing)
        at = _text(out, at, b', "showing_crib": ')
        at = _text(out, at, b"true" if kind == CRIB else b"false")
    at = _number(out, _text(out, at, b', "seed": '), decision_noise(g) & (2**32 - 1))
    at = _number(out, _text(out, at, b', "format": '), _FORMAT)
    return _text(out, at, b"}\n")


@compiled
def _requests(out: Array, games: Games, rows: Array, rules: bytes) -> int:
    at = 0
    for row in rows:
        at = _request(out, at, games[row], rules)
    return at


def write_requests(games: Games, rows: Array, rules: Rules) -> bytes:
    """A line for the seat in turn in each of `games[rows]`."""
    rules_json = protocol.rules_json(rules)
    out = np.empty(len(rows) * (_MOST_BYTES + len(rules_json)), np.uint8)
    return out[: _requests(out, games, rows, rules_json)].tobytes()
