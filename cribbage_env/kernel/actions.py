"""Actions of environment version 0: a card, two positions in the sorted hand, or a claim.

In the rank game an action's suit only counts the cards of a rank, as `in_first_suits` does.
"""

import itertools

import numpy as np

from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    CARDS,
    MAX_HAND,
    SUITS,
    in_first_suits,
    nth,
    of_rank,
    only,
    rank_of,
    suit_of,
    without_lowest,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import below, derive
from cribbage_env.kernel.show import MAX_SHOW
from cribbage_env.kernel.simd import write_bits
from cribbage_env.kernel.state import DISCARD, LOG_SIZE, PLAY, RANKS_ALONE, Array, Record
from cribbage_env.kernel.turns import claim_is_due, legal_cards

PAIRS = np.array(list(itertools.combinations(range(MAX_HAND), 2)), np.int8)
MAX_SPLITS = len(PAIRS)
MAX_ACTIONS = CARDS + MAX_SPLITS
CLAIMS = MAX_SHOW + 1  # Under muggins, so many more actions follow the others.
ILLEGAL = -1


def action_count(players: int, muggins: bool = False) -> int:
    return (MAX_ACTIONS if players == 2 else CARDS) + CLAIMS * muggins


@inlined
def claim_action(g: Record, points: int) -> int:
    return (MAX_ACTIONS if g["players"] == 2 else CARDS) + points


@inlined
def _discards_two(g: Record) -> bool:
    return (g["phase"] == DISCARD) & (g["players"] == 2)


@inlined
def split_count(g: Record) -> int:
    """How many ways there are to discard."""
    return MAX_SPLITS if g["players"] == 2 else 5


@inlined
def split(g: Record, index: int) -> int:
    """The cards that the seat in turn throws, in one of its ways to discard."""
    hand = g["hand"][g["turn"]]
    if g["players"] == 2:
        return only(nth(hand, PAIRS[index, 0])) | only(nth(hand, PAIRS[index, 1]))
    return only(nth(hand, index))


@inlined
def as_shown(g: Record, cards: int) -> int:
    """A seat's cards as its observation and its actions name them."""
    return in_first_suits(cards) if g["task"] == RANKS_ALONE else cards


@inlined
def action_cards(g: Record, action: int) -> int:
    """The cards that an action moves, or none if it is illegal."""
    if _discards_two(g):
        return split(g, action - CARDS) if CARDS <= action < MAX_ACTIONS else 0
    if not 0 <= action < CARDS:
        return 0
    if g["task"] == RANKS_ALONE:
        held = legal_cards(g) & of_rank(rank_of(action))
        return only(nth(held, suit_of(action))) if suit_of(action) < size(held) else 0
    return only(action) & legal_cards(g)


@inlined
def action_choice(g: Record, action: int) -> int:
    """The cards that an action moves or the points that it claims, unless it is `ILLEGAL`."""
    if claim_is_due(g):
        first = claim_action(g, 0)
        return action - first if first <= action < first + CLAIMS else ILLEGAL
    cards = action_cards(g, action)
    return cards if cards else ILLEGAL


@inlined
def legal_choice(g: Record, action: int) -> int:
    """`action_choice`, sooner, for an action that is known to be legal."""
    if g["phase"] == PLAY and g["task"] != RANKS_ALONE:
        return only(action)
    return action_choice(g, action)


@inlined
def action_of(g: Record, choice: int) -> int:
    """The action that moves these cards or claims these points."""
    if claim_is_due(g):
        return claim_action(g, choice)
    hand = g["hand"][g["turn"]]
    if g["task"] == RANKS_ALONE:
        rank = rank_of(lowest(choice))
        return SUITS * rank + size(hand & of_rank(rank) & (choice - 1))
    if not _discards_two(g):
        return lowest(choice)
    first = size(hand & (only(lowest(choice)) - 1))
    second = size(hand & (without_lowest(choice) - 1))
    return CARDS + first * (2 * MAX_HAND - 1 - first) // 2 + second - first - 1


@inlined
def legal_actions(g: Record) -> tuple[int, int]:
    """The first action of the kind that is due, and from it on a bit for each legal one."""
    if g["muggins"] and claim_is_due(g):
        return claim_action(g, 0), (1 << CLAIMS) - 1
    cards, two = as_shown(g, legal_cards(g)), _discards_two(g)
    return CARDS * two, (1 << MAX_SPLITS) - 1 if two else cards


@inlined
def write_actions(g: Record, first: int, legal: int, mask: Array) -> None:
    """Write what `legal_actions` returns as a mask."""
    write_bits(legal * (first == 0), CARDS, mask, 0)
    if g["players"] == 2:
        write_bits(legal * (first == CARDS), MAX_SPLITS, mask, CARDS)
    if g["muggins"] and len(mask) > claim_action(g, 0):
        write_bits(legal * (first == claim_action(g, 0)), CLAIMS, mask, claim_action(g, 0))


@compiled
def write_mask(g: Record, seat: int, mask: Array) -> None:
    first, legal = legal_actions(g)
    write_actions(g, first, legal * (seat == g["turn"]), mask)


@inlined
def decision_noise(g: Record) -> int:
    """Random bits for the decision at hand, from the game's noise and how far it has got."""
    return derive(g["noise"], int(g["deal"]) * LOG_SIZE + int(g["logged"]))


@inlined
def random_action(g: Record) -> int:
    word = decision_noise(g)
    if _discards_two(g):
        return CARDS + below(word, MAX_SPLITS)
    if claim_is_due(g):
        return claim_action(g, below(word, CLAIMS))
    legal = as_shown(g, legal_cards(g))
    return nth(legal, below(word, size(legal)))
