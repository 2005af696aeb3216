"""A batch of requests as JSON lines, written by compiled code.

Each holds the fields of the seat's `View`, as `json.dumps` would write them. A JSON library needs
Python objects to be made for every request first: with msgspec, the `cmd:` bot of
benchmarks/outside_bots.py played 13% fewer games a CPU-second.
"""

import json

import numpy as np

from cribbage_agents.bots.process import protocol
from cribbage_env.kernel.actions import CLAIMS, decision_noise, split, split_count
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import only, rank_of, suit_of, without_lowest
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

_MOST_BYTES = 1500  # Of a request without its `game_fields`. The longest is under 900.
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
    number = int(number)
    power = 1
    while 10 * power <= number:
        power *= 10
    while power:
        out[at] = _ZERO + number // power % 10
        at += 1
        power //= 10
    return at


@compiled
def _card(out: Array, at: int, card: int) -> int:
    out[at] = _QUOTE
    out[at + 1] = _RANKS[rank_of(card)]
    out[at + 2] = _SUITS[suit_of(card)]
    out[at + 3] = _QUOTE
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
            at = _item(out, at)
            at = _text(out, at, b"[")
            at = _number(out, at, g["log_seat"][event])
            at = _item(out, at)
            card = g["log_card"][event]
            at = _card(out, at, card) if kind == PLAYED else _text(out, at, b'"go"')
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
            at = _cards(out, _item(out, at), only(lowest(cards)))
            cards = without_lowest(cards)
    else:
        for points in range(CLAIMS):
            at = _number(out, _item(out, at), points)
    return at


@compiled
def _request(out: Array, at: int, g: Record, game_fields: bytes) -> int:
    seat = g["turn"]
    if g["phase"] == DISCARD:
        at = _text(out, at, b'{"type": "discard"')
    elif g["phase"] == PLAY:
        at = _text(out, at, b'{"type": "play"')
    else:
        at = _text(out, at, b'{"type": "claim"')
    at = _text(out, at, b', "seat": ')
    at = _number(out, at, seat)
    at = _text(out, at, b', "dealer": ')
    at = _number(out, at, g["dealer"])
    at = _text(out, at, b', "scores": [')
    for side in range(g["sides"]):
        at = _number(out, _item(out, at), g["scores"][side])
    at = _text(out, at, b'], "hand": ')
    at = _cards(out, at, g["hand"][seat])
    at = _text(out, at, b', "discards": ')
    at = _cards(out, at, g["discards"][seat])
    at = _text(out, at, b', "starter": ')
    at = _card(out, at, g["starter"]) if starter_is_up(g) else _text(out, at, b"null")
    at = _text(out, at, b', "count": ')
    at = _number(out, at, g["count"])
    at = _text(out, at, b', "pile": [')
    at = _pile(out, at, g)
    at = _text(out, at, b'], "plays": [')
    at = _plays(out, at, g)
    at = _text(out, at, b'], "legal": [')
    at = _legal(out, at, g)
    at = _text(out, at, b"], ")
    at = _text(out, at, game_fields)
    if g["phase"] == SHOW:
        kind, _, showing = nth_show(g, g["claims"])
        at = _text(out, at, b', "showing": ')
        at = _cards(out, at, showing)
        at = _text(out, at, b', "showing_crib": ')
        at = _text(out, at, b"true" if kind == CRIB else b"false")
    at = _text(out, at, b', "seed": ')
    at = _number(out, at, decision_noise(g) & (2**32 - 1))
    at = _text(out, at, b', "format": ')
    at = _number(out, at, _FORMAT)
    return _text(out, at, b"}\n")


@compiled
def _requests(out: Array, games: Games, rows: Array, game_fields: bytes) -> int:
    at = 0
    for row in rows:
        at = _request(out, at, games[row], game_fields)
    return at


def write_requests(games: Games, rows: Array, rules: Rules) -> bytes:
    """A line for the seat in turn in each of `games[rows]`, which all have one task."""
    in_braces = json.dumps(protocol.game_fields(games[rows[0]], rules))
    game_fields = in_braces[1:-1].encode()
    out = np.empty(len(rows) * (_MOST_BYTES + len(game_fields)), np.uint8)
    length = _requests(out, games, rows, game_fields)
    return out[:length].tobytes()
