"""The observation and the state of environment version 0. docs/environment.md has the layout."""

import itertools

import numpy as np

from cribbage_env.kernel.actions import as_shown
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    CARDS,
    KEPT,
    MAX_COUNT,
    MAX_HAND,
    RANKS,
    SUITS,
    only,
    without_lowest,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import LONGEST_RUN, under_top
from cribbage_env.kernel.simd import aligned, write_bits, write_merged_rows, write_row
from cribbage_env.kernel.state import (
    CRIB,
    DISCARD,
    DISCARDED,
    HAND,
    MAX_PLAYERS,
    PLAY,
    RANKS_ALONE,
    Array,
    Record,
    starter_is_up,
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


_WIDE, _NARROW = 32, 8  # The bytes in a row of each table below.
_COUNTS = MAX_COUNT + 1
_FACE_ROWS = CARDS + 2
_BYTES = np.arange(256)


def _face_rows() -> Array:
    """By card plus 1, with no face before the first and after the last; then without suits."""
    rows, cards = np.zeros((2, _FACE_ROWS, _WIDE), np.uint8), np.arange(CARDS)
    rows[:, 1 + cards, cards // SUITS] = 1
    rows[0, 1 + cards, RANKS + cards % SUITS] = 1
    return rows.reshape(-1, _WIDE)


def _seat_rows(width: int, start: int) -> Array:
    """By players, observer and two sets of seats: those sets, clockwise from the observer."""
    rows = np.zeros((MAX_PLAYERS - 1, MAX_PLAYERS, len(_BYTES), width), np.uint8)
    for n in range(2, MAX_PLAYERS + 1):
        for seat, place in itertools.product(range(n), range(2 * n)):
            bit = place // n * n + (seat + place) % n
            rows[n - 2, seat, :, start + place] = (_BYTES >> bit) & 1
    return rows.reshape(-1, width)


def _two_rank_rows() -> Array:
    """By the lowest byte of a pile: the ranks of its top two cards."""
    one_hot = np.eye(16, RANKS, -1, np.uint8)  # By rank plus 1, as half a byte holds it.
    rows = np.zeros((len(_BYTES), _WIDE), np.uint8)
    rows[:, :RANKS] = one_hot[_BYTES % 16]
    rows[:, RANKS : 2 * RANKS] = one_hot[_BYTES // 16]
    return rows


# The parts are copied from these tables, with no branch on the cards for the processor to
# mispredict. Rows are padded with zeros to a size that one instruction copies, so the parts must
# be written in order: each covers the padding of the last.
_faces = aligned(_face_rows())
_seats = aligned(_seat_rows(_NARROW, start=0))
_seats_after_face = aligned(_seat_rows(_WIDE, start=FACE))
_two_ranks = aligned(_two_rank_rows())


@inlined
def _write_face(row: int, out: Array, at: int) -> None:
    write_row(_faces(), row, _WIDE, out, at)


@inlined
def _seat_row(n: int, seat: int, sets: int) -> int:
    return ((n - 2) * MAX_PLAYERS + seat) * len(_BYTES) + int(sets)


@inlined
def _write_seats(n: int, seat: int, sets: int, out: Array, at: int) -> None:
    write_row(_seats(), _seat_row(n, seat, sets), _NARROW, out, at)


@inlined
def _write_cards(g: Record, n: int, seat: int, suited: bool, out: Array) -> None:
    cards, faces = as_shown(g, g["hand"][seat]), 0 if suited else _FACE_ROWS
    write_bits(cards, CARDS, out, _HAND[n])
    for place in range(MAX_HAND if n == 2 else MAX_HAND - 1):
        _write_face(faces + 1 + lowest(cards | only(CARDS)), out, _SORTED_HAND[n] + place * FACE)
        cards = without_lowest(cards)
    write_bits(g["discards"][seat] * suited, CARDS, out, _DISCARDS[n])
    _write_face((g["starter"] + 1) * (starter_is_up(g) & suited), out, _STARTER[n])
    for place in range(KEPT * n):
        at = _PLAYS[n] + place * (FACE + 2 * n)
        face = faces + int(g["laid"][place])
        seats = _seat_row(n, seat, g["laid_by"][place])
        write_merged_rows(_faces(), face, _seats_after_face(), seats, _WIDE, out, at)


@inlined
def _write_table(g: Record, n: int, seat: int, out: Array) -> None:
    pile = g["pile"]
    for depth in range(0, LONGEST_RUN, 2):  # The count covers the one card too many.
        write_row(_two_ranks(), pile & 0xFF, _WIDE, out, _PILE[n] + depth * RANKS)
        pile = under_top(under_top(pile))
    write_bits(only(g["count"]), _COUNTS, out, _COUNT[n])
    _write_seats(n, seat, g["said_go"], out, _SAID_GO[n])
    for steps in range(n):
        out[_CARDS_HELD[n] + steps] = size(g["hand"][(seat + steps) % n])
    phase, waiting = g["phase"], g["muggins"] and claim_is_due(g)
    turn = only(n + g["turn"]) * ((phase <= PLAY) | waiting)
    _write_seats(n, seat, only(g["dealer"]) | turn, out, _DEALER[n])
    out[_PHASE[n]], out[_PHASE[n] + 1] = phase == DISCARD, phase == PLAY


@inlined
def _write_scores(g: Record, n: int, seat: int, shown: bool, out: Array) -> None:
    sides = 3 if n == 3 else 2
    for steps in range(sides):
        score = g["scores"][(seat + steps) % sides]
        out[_SCORES[n] + steps] = score * shown
        out[_POINTS_TO_GO[n] + steps] = (g["target"] - score) * shown


@inlined
def _write_claim(g: Record, n: int, out: Array) -> None:
    kind, _, cards = nth_show(g, g["claims"]) if claim_is_due(g) else (DISCARDED, 0, 0)
    write_bits(cards, CARDS, out, _SHOWING[n])
    out[_CLAIM[n]], out[_CLAIM[n] + 1] = kind == HAND, kind == CRIB


@inlined
def _write_parts(g: Record, n: int, seat: int, out: Array) -> None:
    suited = g["task"] != RANKS_ALONE
    _write_cards(g, n, seat, suited, out)
    _write_table(g, n, seat, out)
    _write_scores(g, n, seat, suited, out)
    if g["muggins"] and len(out) > _SHOWING[n]:  # An agent that never claims has no room for it.
        _write_claim(g, n, out)


@inlined
def write_observation(g: Record, seat: int, out: Array) -> None:
    seat = int(seat)
    if g["players"] == 2:  # A copy for two players, in which every place and length is a constant.
        _write_parts(g, 2, seat & 1, out)
    else:
        _write_parts(g, int(g["players"]), seat, out)


@compiled
def write_state(g: Record, out: Array) -> None:
    n, suited = int(g["players"]), g["task"] != RANKS_ALONE
    write_observation(g, 0, out)
    shift = _CLAIM_BYTES if g["muggins"] else 0
    for seat in range(n):
        at = shift + seat * CARDS
        write_bits(as_shown(g, g["hand"][seat]), CARDS, out, at + _ALL_HANDS[n])
        write_bits(g["discards"][seat] * suited, CARDS, out, at + _ALL_DISCARDS[n])
    write_bits(g["crib"] * suited, CARDS, out, shift + _CRIB[n])
    write_bits(only(g["starter"]) * suited, CARDS, out, shift + _DRAWN_STARTER[n])
