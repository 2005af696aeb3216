"""The `features` encoding, which the rollout learner uses: the position, and each open move.

Stored weights depend on the order and meaning of these numbers, and so on baselines/odds.py. To
change them, add an encoding beside this one, and list it in architecture.py.
"""

import functools

import numpy as np

from cribbage_agents.baselines.odds import (
    best_peg,
    crib_mean,
    crib_sign,
    crib_with,
    nearest_rival,
    need,
    own_show,
    reply_odds,
    show_total,
    to_go,
    unseen,
)
from cribbage_agents.engine.moves import list_moves, most_moves
from cribbage_agents.neural.features import (
    Features,
    blank_features,
    hand_ranks,
    one_hot,
    rank_counts,
    scalar,
    two_hot,
)
from cribbage_env import position
from cribbage_env.kernel.actions import MAX_SPLITS
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    KEPT,
    MAX_COUNT,
    MAX_VALUE,
    RANKS,
    SUITS,
    of_rank,
    of_suit,
    only,
    rank_of,
    suit_of,
    value_of,
    without_lowest,
)
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.hidden import ruled_out
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import laid_on, peg_points, top_rank, under_top
from cribbage_env.kernel.show import RANK_POINTS, rank_index, suit_points
from cribbage_env.kernel.state import (
    DISCARD,
    PLAYED,
    Array,
    Games,
    Record,
    after,
    has_said_go,
    steps_to,
)
from cribbage_env.rules import Rules

# Points to go: exact near the end, and shared between neighbouring knots further out.
NEEDS = np.array([*range(13), 14, 16, 18, 20, *range(23, 70, 3), *range(73, 122, 6)])
_LEADS = np.array([-45, -30, -22, -15, -10, -5, 0, 5, 10, 15, 22, 30, 45])
_SHOWS = np.array([0, 2, 4, 6, 8, 12, 16, 24])
_BIG_HAND = 18
_NEAR_MISSES = 8
PILE_DEPTH = 3
_USUAL_CRIB = 4.7
SHOW_FEATURES = _BIG_HAND + 1 + _NEAR_MISSES + 2  # A discard ends with its chances, and two means.


@compiled
def _scores(g: Record, use_scores: bool, out: Array) -> int:
    at = one_hot(out, 0, steps_to(g, g["dealer"], g["turn"]), g["players"])
    for steps in range(g["sides"]):
        at = two_hot(out, at, to_go(g, steps, use_scores), NEEDS)
    return two_hot(out, at, nearest_rival(g) - need(g, 0) if use_scores else 0, _LEADS)


@inlined
def _show_chances(g: Record, kept: int, points_needed: int, out: Array, at: int) -> int:
    """The chances of showing at least 0, 1, 2... and of coming within 0, 1, 2... of the end."""
    starters, row = unseen(g), rank_index(kept)
    each = 1 / size(starters)
    while starters:  # A pass for each number of points by suit. Most hands need one.
        by_suit, alike = suit_points(kept, lowest(starters), False, g["flushes"]), 0
        for suit in range(SUITS):
            if suit_points(kept, suit, False, g["flushes"]) == by_suit:
                alike |= starters & of_suit(suit)
        for rank in range(RANKS):
            points = min(RANK_POINTS[row, rank] + by_suit, _BIG_HAND)
            out[at + points] += each * size(alike & of_rank(rank))
        starters &= ~alike
    for points in range(_BIG_HAND, 0, -1):
        out[at + points - 1] += out[at + points]
    near = at + _BIG_HAND + 1
    for miss in range(_NEAR_MISSES):
        if points_needed - miss <= _BIG_HAND:
            out[near + miss] = out[at + max(points_needed - miss, 0)]
    return near + _NEAR_MISSES


@compiled
def _discard(g: Record, thrown: int, use_scores: bool, out: Array) -> tuple[int, float]:
    kept = g["hand"][g["turn"]] & ~thrown
    hand, crib = show_total(g, kept) / size(unseen(g)), crib_mean(g, thrown)
    low, high = lowest(thrown), lowest(without_lowest(thrown) or thrown)
    at = hand_ranks(out, 0, kept)
    at = rank_counts(out, at, thrown)
    at = one_hot(out, at, rank_of(high) - rank_of(low), 5)
    at = scalar(out, at, 1.0 if suit_of(low) == suit_of(high) else 0.0)
    at = _show_chances(g, kept, to_go(g, 0, use_scores), out, at)
    at = scalar(out, at, (hand - 7) / 3)
    at = scalar(out, at, (crib - _USUAL_CRIB) / 1.5)
    return at, hand + crib_sign(g) * crib


@inlined
def other_seat(g: Record, seat: int, out: Array, at: int) -> int:
    at = hand_ranks(out, at, g["kept"][seat] & g["played"])
    at = one_hot(out, at, size(g["hand"][seat]), KEPT + 1)
    at = scalar(out, at, 1.0 if has_said_go(g, seat) else 0.0)
    return one_hot(out, at, min(size(ruled_out(g, seat)) // SUITS, MAX_VALUE) - 1, MAX_VALUE)


@inlined
def opening(g: Record, out: Array, at: int) -> int:
    """The deal's first two cards: what a seat chose, or passed up, hints at what it holds."""
    seen = 0
    for event in range(g["logged"]):
        if g["log_kind"][event] == PLAYED and seen < 2:
            out[at + seen * RANKS + rank_of(g["log_card"][event])] = 1
            seen += 1
    return at + 2 * RANKS


@compiled
def _play_context(g: Record, use_scores: bool, out: Array) -> int:
    seat = g["turn"]
    shown = own_show(g) if use_scores else 0
    crib = crib_with(g, g["discards"][seat], rank_of(g["starter"])) if use_scores else _USUAL_CRIB
    at = _scores(g, use_scores, out)
    at = two_hot(out, at, to_go(g, 0, use_scores) - shown, NEEDS)
    at = two_hot(out, at, shown, _SHOWS)
    at = scalar(out, at, (crib - _USUAL_CRIB) / 3)
    at = rank_counts(out, at, g["discards"][seat] | only(g["starter"]))
    at = one_hot(out, at, rank_of(g["starter"]), RANKS)
    at = rank_counts(out, at, g["kept"][seat] & g["played"])
    at = one_hot(out, at, size(g["hand"][seat]) - 1, KEPT)
    for steps in range(1, g["players"]):
        at = other_seat(g, after(g, seat, steps), out, at)
    pile = g["pile"]
    for _ in range(PILE_DEPTH):
        at = one_hot(out, at, top_rank(pile), RANKS)
        pile = under_top(pile)
    return opening(g, out, at)


@compiled
def play_features(g: Record, card: int, use_scores: bool, out: Array) -> tuple[int, float]:
    rank, left = rank_of(card), g["hand"][g["turn"]] & ~only(card)
    count = g["count"] + value_of(rank)
    points = peg_points(g["pile"], g["count"], rank, g["ordered_runs"])
    reply, answer, stuck = reply_odds(g, card)
    at = one_hot(out, 0, rank, RANKS)
    at = one_hot(out, at, count - 1, MAX_COUNT)
    at = hand_ranks(out, at, left)
    at = one_hot(out, at, abs(rank - top_rank(g["pile"])) if g["pile"] else -1, 5)
    at = scalar(out, at, points / 2)
    at = scalar(out, at, 1.0 if points >= to_go(g, 0, use_scores) else 0.0)
    at = scalar(out, at, reply)
    at = scalar(out, at, answer)
    at = scalar(out, at, stuck)
    at = scalar(out, at, best_peg(g, laid_on(g["pile"], rank), count, left) / 2)
    at = scalar(out, at, float(size(left & of_rank(rank))))
    return at, float(points)


@compiled
def _encode(g: Record, use_scores: bool, features: Features, i: int) -> tuple[int, int]:
    """Fill row i, which must be all zeros. Returns the widths of a context and of a move."""
    width = 0
    for k in range(list_moves(g, features.cards[i])):
        cards, out = features.cards[i, k], features.moves[i, k]
        if g["phase"] == DISCARD:
            width, features.prior[i, k] = _discard(g, cards, use_scores, out)
        else:
            width, features.prior[i, k] = play_features(g, lowest(cards), use_scores, out)
    if g["phase"] == DISCARD:
        return _scores(g, use_scores, features.context[i]), width
    return _play_context(g, use_scores, features.context[i]), width


@compiled
def write(games: Games, rows: Array, use_scores: bool, features: Features) -> tuple[int, int]:
    widths = (0, 0)
    for i in range(len(rows)):
        widths = _encode(games[rows[i]], use_scores, features, i)
    return widths


@functools.cache
def shape(players: int, phase: int) -> tuple[int, int, int]:
    """The most moves in a decision, the width of its context and the width of a move."""
    games = position.blank(Rules(players), "game" if phase == DISCARD else "pegging")
    start_all(games, 0, 0)
    probe = blank_features(1, MAX_SPLITS, 1024, 1024)
    widths = write(games, np.arange(1), True, probe)
    return (most_moves(players, phase), *widths)


def encode(games: Games, rows: Array, phase: int, use_scores: bool) -> Features:
    """The decisions that wait in these games. They are all in this phase."""
    features = blank_features(len(rows), *shape(int(games[0]["players"]), phase))
    write(games, rows, use_scores, features)
    return features
