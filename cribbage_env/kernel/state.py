"""One game as one numpy record, with the rules that it is played under."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import KEPT, NO_CARD, only
from cribbage_env.kernel.jit import inlined

MAX_PLAYERS = 4
MAX_SIDES = 3
MAX_LAID = MAX_PLAYERS * KEPT
NOBODY = -1

# Phases. The last three need no decision, but for the show's claims under muggins.
DISCARD, PLAY, SHOW, DEAL_OVER, OVER = range(5)

TASKS = ("game", "deal", "pegging", "ranks")
WHOLE_GAME, ONE_DEAL, PEGGING_ALONE, RANKS_ALONE = range(len(TASKS))

HEELS = ("any", "black", "none")
ANY_JACK, BLACK_JACK, NO_HEELS = range(len(HEELS))

EVENTS = (
    "discard",
    "starter",
    "heels",
    "play",
    "go",
    "go_point",
    "last_card",
    "reset",
    "hand",
    "crib",
    "muggins",
    "penalty",
)
DISCARDED, CUT, HIS_HEELS, PLAYED, SAID_GO, GO_POINT, LAST_CARD, RESET, HAND, CRIB = range(10)
MUGGINS, PENALTY = EVENTS.index("muggins"), EVENTS.index("penalty")

# Four players log at most 4 discards, the cut, heels, 16 cards, 20 gos, 6 go points, 6 resets,
# 5 shows and 5 muggins or penalties.
LOG_SIZE = 64

# A set of cards has a bit for each (see cards.py). Sides are numbered as `side_of` says.
GAME = np.dtype(
    [
        # Randomness
        ("key", np.int64),  # Decides every card of the game.
        ("noise", np.int64),  # For bots that randomise. Tells nothing about the cards.
        # The cards of this deal, as sets
        ("hand", np.int64, MAX_PLAYERS),  # By seat: the cards still held.
        ("kept", np.int64, MAX_PLAYERS),  # By seat: the four cards for the show, once chosen.
        ("discards", np.int64, MAX_PLAYERS),  # By seat: what it gave to the crib.
        ("crib", np.int64),
        ("played", np.int64),  # By any seat.
        ("left_out", np.int64),  # Of the deck that the rank game's hands are dealt from.
        # Where the game stands
        ("pile", np.int64),  # The ranks of the current count, packed as pegging.py says.
        ("deal", np.int32),  # Counts the game's deals from 0.
        ("phase", np.int16),
        ("turn", np.int16),  # The seat that must move.
        ("dealer", np.int16),
        ("starter", np.int16),  # A card. Drawn with the deal, and hidden until the discards are in.
        ("count", np.int16),  # From 0 to 31.
        ("said_go", np.int16),  # A bit for each seat, in this count.
        ("winner", np.int16),  # A side, or NOBODY.
        ("forfeit", np.int16),  # The seat that gave the game up, or NOBODY.
        ("scores", np.int16, MAX_SIDES),  # By side. Never past the target.
        ("first_scores", np.int16, MAX_SIDES),  # The scores that the game started from.
        ("rewarded", np.int16, MAX_SIDES),  # The scores when rewards were last paid.
        # What is being played. Each field of `Rules` is copied to the field of its name.
        ("players", np.int16),
        ("sides", np.int16),
        ("target", np.int16),
        ("heels", np.int16),  # A position in HEELS.
        ("match_points", np.int16, 3),
        ("task", np.int16),  # A position in TASKS.
        ("blind_discards", np.bool_),  # The deal itself picks the cards that go to the crib.
        ("flushes", np.bool_),
        ("ordered_runs", np.bool_),
        ("go_on_call", np.bool_),
        ("last_card", np.bool_),
        ("go_scorer_leads", np.bool_),
        ("muggins", np.bool_),
        ("overclaim_penalty", np.bool_),
        # The events of this deal
        ("claims", np.int8),  # How many of its shows have been claimed.
        ("logged", np.int16),  # How many events there are.
        # The play again, by card, so that an observation need not search the log
        ("laid", np.uint8, MAX_LAID),  # The card plus 1, or 0 if it is yet to come.
        ("laid_by", np.uint8, MAX_LAID),  # A bit for its seat, then one for each go.
        # The log
        ("log_kind", np.int8, LOG_SIZE),  # A position in EVENTS.
        ("log_seat", np.int8, LOG_SIZE),
        ("log_card", np.int8, LOG_SIZE),  # Or NO_CARD. Under muggins, a show has its claim here.
        ("log_points", np.int8, LOG_SIZE),
    ],
    align=True,
)

Record: TypeAlias = Any  # One element of a structured array. `g` is always one of GAME.
Games: TypeAlias = NDArray[np.void]  # An array of GAME.
Array: TypeAlias = NDArray[Any]


@inlined
def as_index(seat: int) -> int:
    """The same seat or side, in a form that tells the compiler that it is from 0 to 3.

    numba then leaves out its test for an index from the end, and need not read the record's other
    fields again after a write.
    """
    return int(seat) & (MAX_PLAYERS - 1)


@inlined
def after(g: Record, seat: int, steps: int) -> int:
    """The seat so many steps clockwise, once round at most."""
    seat = int(seat) + int(steps)
    return seat - int(g["players"]) if seat >= g["players"] else seat


@inlined
def steps_to(g: Record, seat: int, other: int) -> int:
    """How many steps clockwise it is from `seat` to `other`."""
    return after(g, other, g["players"] - seat)


@inlined
def side_of(g: Record, seat: int) -> int:
    return int(seat - g["sides"] if seat >= g["sides"] else seat)


@inlined
def side_after(g: Record, seat: int, steps: int) -> int:
    return side_of(g, after(g, seat, steps))


@inlined
def discard_size(g: Record) -> int:
    return 2 if g["players"] == 2 else 1


@inlined
def hand_size(g: Record) -> int:
    return KEPT + discard_size(g)


@inlined
def is_play_alone(g: Record) -> bool:
    """The task has no heels and no show."""
    return g["task"] >= PEGGING_ALONE


@inlined
def has_said_go(g: Record, seat: int) -> bool:
    return (g["said_go"] >> seat) & 1 == 1


@inlined
def starter_is_up(g: Record) -> bool:
    return g["discards"][as_index(g["dealer"])] != 0


@inlined
def log(g: Record, kind: int, seat: int, card: int, points: int) -> None:
    at = int(g["logged"]) & (LOG_SIZE - 1)  # No change, but it helps as `as_index` does.
    g["log_kind"][at] = kind
    g["log_seat"][at] = seat
    g["log_card"][at] = card
    g["log_points"][at] = points
    g["logged"] += 1


@inlined
def note_card(g: Record, seat: int, card: int) -> None:
    place = size(g["played"]) % MAX_LAID  # A scratch record may play on and on.
    g["laid"][place], g["laid_by"][place] = card + 1, 1 << int(seat)
    g["played"] |= only(card)


@inlined
def note_go(g: Record, seat: int) -> None:
    g["laid_by"][(size(g["played"]) - 1) % MAX_LAID] |= 1 << int(g["players"] + seat)
    g["said_go"] |= 1 << int(seat)
    log(g, SAID_GO, seat, NO_CARD, 0)
