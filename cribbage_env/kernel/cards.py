"""A card is 4 * rank + suit, ace low, suits CDHS. A set of cards has one bit for each."""

from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.jit import inlined

RANKS = 13
SUITS = 4
CARDS = RANKS * SUITS
JACK = 10
CLUBS, DIAMONDS, HEARTS, SPADES = range(SUITS)
NO_CARD = -1
DECK = (1 << CARDS) - 1
KEPT = 4
MAX_HAND = 6
MAX_VALUE = 10
MAX_COUNT = 31

_ACES = 0b1111
_ALL_CLUBS = DECK // _ACES


@inlined
def rank_of(card: int) -> int:
    return int(card) >> 2


@inlined
def suit_of(card: int) -> int:
    return int(card) & 3


@inlined
def value_of(rank: int) -> int:
    return min(int(rank) + 1, MAX_VALUE)


@inlined
def only(card: int) -> int:
    """The set that holds just this card."""
    return 1 << int(card)


@inlined
def of_rank(rank: int) -> int:
    return _ACES << (SUITS * int(rank))


@inlined
def of_suit(suit: int) -> int:
    return _ALL_CLUBS << int(suit)


@inlined
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@inlined
def nth(cards: int, position: int) -> int:
    """The card at this position of a hand, counting from its lowest."""
    for passed in range(MAX_HAND - 1):  # Always as long, so that no branch is mispredicted.
        cards &= cards - int(passed < position)
    return lowest(cards)


@inlined
def in_first_suits(cards: int) -> int:
    """The same ranks, with the first card of each a club, the second a diamond and so on."""
    found = 0
    while cards:
        rank = rank_of(lowest(cards))
        found |= (found + only(SUITS * rank)) & of_rank(rank)
        cards = without_lowest(cards)
    return found


@inlined
def playable(count: int) -> int:
    """Every card that can be laid on this count."""
    room = MAX_COUNT - int(count)
    return (1 << (SUITS * (RANKS if room >= MAX_VALUE else room))) - 1
