"""The observation and the state of environment version 0. docs/environment.md has the layout."""

import itertools

import numpy as np

from cribbage_env.kernel.actions import as_shown
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    CARDS,
    KEPT,
    MAX_COUNT,
    RANKS,
    SUITS,
    rank_of,
    suit_of,
    without_lowest,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import LONGEST_RUN, top_rank, under_top
from cribbage_env.kernel.state import (
    CRIB,
    DISCARD,
    MAX_PLAYERS,
    PLAY,
    PLAYED,
    RANKS_ALONE,
    SAID_GO,
    Array,
    Record,
    after,
    has_said_go,
    side_after,
    starter_is_up,
    steps_to,
)
from cribbage_env.kernel.turns import claim_is_due, nth_show

FACE = RANKS + SUITS  # A card as a one-hot rank and a one-hot suit.
_CLAIM_FIELDS = {"showing": CARDS, "claim": 2}
_CLAIM_BYTES = sum(_CLAIM_FIELDS.values())


def fields(players: int, muggins: bool = False) -> dict[str, int]:
    """The observation's parts and their sizes, in order."""
    sides = 3 if players == 3 else 2
    return {
        "hand": CARDS,
        "sorted_hand": (6 if players == 2 else 5) * FACE,
        "discards": CARDS,
        "starter": FACE,
        "plays": KEPT * players * (FACE + 2 * players),
        "pile": LONGEST_RUN * RANKS,
        "count": MAX_COUNT + 1,
        "said_go": players,
        "cards_held": players,
        "dealer": players,
        "turn": players,
        "phase": 2,
        "scores": sides,
        "points_to_go": sides,
    } | (_CLAIM_FIELDS if muggins else {})


def state_fields(players: int, muggins: bool = False) -> dict[str, int]:
    """Seat 0's observation, then what it cannot see."""
    hidden = {"all_hands": players * CARDS, "all_discards": players * CARDS, "crib": CARDS}
    return fields(players, muggins) | hidden | {"drawn_starter": CARDS}


def layout(sizes: dict[str, int]) -> dict[str, slice]:
    ends = itertools.accumulate(sizes.values())
    return {name: slice(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)}


def _starts(name: str, muggins: bool = False) -> Array:
    """Where a part starts, by the number of players."""
    return np.array([layout(state_fields(n, muggins))[name].start for n in range(MAX_PLAYERS + 1)])


(
    _HAND, _SORTED_HAND, _DISCARDS, _STARTER, _PLAYS, _PILE, _COUNT, _SAID_GO, _CARDS_HELD,
    _DEALER, _TURN, _PHASE, _SCORES, _POINTS_TO_GO, _ALL_HANDS, _ALL_DISCARDS, _CRIB,
    _DRAWN_STARTER,
) = map(_starts, state_fields(2))  # fmt: skip
_SHOWING, _CLAIM = (_starts(name, muggins=True) for name in _CLAIM_FIELDS)


@inlined
def _write_set(out: Array, at: int, cards: int) -> None:
    while cards:
        out[at + lowest(cards)] = 1
        cards = without_lowest(cards)


@inlined
def _write_face(g: Record, out: Array, at: int, card: int) -> None:
    out[at + rank_of(card)] = 1
    out[at + RANKS + suit_of(card)] = g["task"] != RANKS_ALONE


@inlined
def _write_own_cards(g: Record, seat: int, out: Array) -> None:
    n = g["players"]
    cards, at = as_shown(g, g["hand"][seat]), _SORTED_HAND[n]
    while cards:
        out[_HAND[n] + lowest(cards)] = 1
        _write_face(g, out, at, lowest(cards))
        cards, at = without_lowest(cards), at + FACE


@inlined
def _write_play(g: Record, seat: int, out: Array) -> None:
    n = int(g["players"])
    width = FACE + 2 * n  # The card, who played it, and who said go to it.
    at = _PLAYS[n] - width
    for event in range(g["logged"]):
        who = steps_to(g, seat, g["log_seat"][event])
        if g["log_kind"][event] == PLAYED:
            at += width
            _write_face(g, out, at, g["log_card"][event])
            out[at + FACE + who] = 1
        elif g["log_kind"][event] == SAID_GO:
            out[at + FACE + n + who] = 1
    pile, depth = g["pile"], 0
    while pile and depth < LONGEST_RUN:
        out[_PILE[n] + depth * RANKS + top_rank(pile)] = 1
        pile, depth = under_top(pile), depth + 1
    out[_COUNT[n] + g["count"]] = 1


@inlined
def _write_table(g: Record, seat: int, out: Array) -> None:
    n = g["players"]
    for steps in range(n):
        other = after(g, seat, steps)
        out[_SAID_GO[n] + steps] = has_said_go(g, other)
        out[_CARDS_HELD[n] + steps] = size(g["hand"][other])
    out[_DEALER[n] + steps_to(g, seat, g["dealer"])] = 1
    if g["phase"] <= PLAY:
        out[_TURN[n] + steps_to(g, seat, g["turn"])] = 1
        out[_PHASE[n] + g["phase"] - DISCARD] = 1


@inlined
def _write_beyond_ranks(g: Record, seat: int, out: Array) -> None:
    """The parts that the rank game leaves out."""
    n = g["players"]
    _write_set(out, _DISCARDS[n], g["discards"][seat])
    if starter_is_up(g):
        _write_face(g, out, _STARTER[n], g["starter"])
    for steps in range(g["sides"]):
        score = g["scores"][side_after(g, seat, steps)]
        out[_SCORES[n] + steps] = score
        out[_POINTS_TO_GO[n] + steps] = g["target"] - score


@inlined
def _write_claim(g: Record, seat: int, out: Array) -> None:
    n = g["players"]
    kind, owner, cards = nth_show(g, g["claims"])
    out[_TURN[n] + steps_to(g, seat, owner)] = 1
    _write_set(out, _SHOWING[n], cards)
    out[_CLAIM[n] + int(kind == CRIB)] = 1


@compiled
def write_observation(g: Record, seat: int, out: Array) -> None:
    for at in range(len(out)):
        out[at] = 0
    _write_own_cards(g, seat, out)
    _write_play(g, seat, out)
    _write_table(g, seat, out)
    if g["task"] != RANKS_ALONE:
        _write_beyond_ranks(g, seat, out)
    if claim_is_due(g):
        _write_claim(g, seat, out)


@compiled
def write_state(g: Record, out: Array) -> None:
    n = g["players"]
    write_observation(g, 0, out)
    shift = _CLAIM_BYTES if g["muggins"] else 0
    for seat in range(n):
        _write_set(out, shift + _ALL_HANDS[n] + seat * CARDS, as_shown(g, g["hand"][seat]))
    if g["task"] == RANKS_ALONE:
        return
    for seat in range(n):
        _write_set(out, shift + _ALL_DISCARDS[n] + seat * CARDS, g["discards"][seat])
    _write_set(out, shift + _CRIB[n], g["crib"])
    out[shift + _DRAWN_STARTER[n] + g["starter"]] = 1
