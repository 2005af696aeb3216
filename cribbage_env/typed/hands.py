"""What is known of a hand, and real cards to stand in for what is not."""

import collections
import re
from collections.abc import Sequence
from typing import NamedTuple

from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import CARDS, KEPT, SUITS
from cribbage_env.notation import Cards, Face, as_text, check_distinct, name_ten, name_tens, parse
from cribbage_env.rules import Rules

_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_UNSEEN = re.compile(r"\?\??")


class Hand(NamedTuple):
    """The cards that are known to have been dealt to a seat."""

    cards: tuple[Face, ...] = ()
    thrown: tuple[Face, ...] = ()
    size: int = KEPT
    """How many `cards` there would be if all were known. Those over four are discards too."""


def spelled(faces: Sequence[Face]) -> str:
    return " ".join(face.typed for face in faces)


def read_cards(text: str, what: str, most: int) -> tuple[list[Face], int]:
    """The cards that are named, and how many there are with those written as `?`."""
    faces = parse(_UNSEEN.sub(" ", text))
    if (size := len(faces) + len(_UNSEEN.findall(text))) > most:
        raise CribbageError(f"{what} has {most} card{'s' * (most > 1)}, not {size}")
    return faces, size


def read_hand(cards: Cards, rules: Rules) -> Hand:
    """Brackets are round the discards, or round the four cards that were kept, or both."""
    text, dealt = as_text(cards), rules.hand_size
    if re.search(r"[()\[\]]", outside := _BRACKETS.sub(" ", text)):
        raise CribbageError("a bracket has no partner")
    held, size = read_cards(outside, "a hand", dealt)
    groups = [read_cards(group, "a hand", dealt) for group in _BRACKETS.findall(text)]
    thrown = [face for faces, count in groups if count <= dealt - KEPT for face in faces]
    for faces, count in groups:
        if count > dealt - KEPT:
            thrown, held, size = thrown + held, faces, count
    rest, joined = match(held, thrown)
    if size == dealt and len(rest) + len(thrown) == len(held):  # The discards are listed twice.
        held, thrown, size = rest, joined, size - len(thrown)
    if len(thrown) > dealt - KEPT or size + len(thrown) > dealt:
        raise CribbageError(
            f"a hand keeps {KEPT} cards and throws {dealt - KEPT}, not {size} and {len(thrown)}"
        )
    check_distinct(name_tens(held + thrown))
    return Hand(tuple(held), tuple(thrown), KEPT if size <= KEPT else dealt - len(thrown))


def match(listed: Sequence[Face], seen: Sequence[Face]) -> tuple[list[Face], list[Face]]:
    """Find the seen cards in a list: the rest of the list, and all that is known of each seen."""
    rest, joined = list(listed), list(seen)
    # The vaguest go last on both sides, so that they are left for what nothing else fits.
    for at in sorted(range(len(seen)), key=lambda at: _vagueness(seen[at])):
        if alike := [face for face in rest if face.fits(seen[at])]:
            rest.remove(face := min(alike, key=_vagueness))
            joined[at] = face.joined(seen[at])
    return rest, joined


def _vagueness(face: Face) -> tuple[bool, bool]:
    return face.any_ten, face.suit is None


class Deck:
    """Gives out cards: those that were typed, and stand-ins for the rest."""

    def __init__(self, typed: Sequence[Face]) -> None:
        self._ranked = [face for face in typed if not face.any_ten]
        check_distinct(self._ranked)
        self._free = set(range(CARDS)) - {face.card for face in self._ranked}
        self._suits = collections.Counter(face.suit for face in typed)
        self.suitless = self.tens = self.unseen = 0
        """The cards whose suit was made up, whose rank was, and which were made up whole."""

    def card(self, face: Face, beside: Sequence[Face] | None = None) -> int:
        """An x gets a rank that scores nothing with the cards `beside` it, or with any."""
        if face.any_ten:
            face = name_ten(face, self._ranked if beside is None else beside, self._ranked)
            self._ranked.append(face)
            check_distinct(self._ranked)
        alike = self._free & set(range(SUITS * face.rank, SUITS * (face.rank + 1)))
        if (card := face.card) is None:
            card = min(alike, key=lambda card: (self._suits[card % SUITS], card))
            self._suits[card % SUITS] += 1
            self.suitless |= 1 << card
        self._free.discard(card)
        self.tens |= face.any_ten << card
        return card

    def cards(self, faces: Sequence[Face]) -> int:
        return sum(1 << self.card(face) for face in faces)

    def stand_ins(self, count: int, floor: int | None = None) -> int:
        """The highest cards left, which fit any go, or else the lowest from a rank upwards."""
        if floor is None:
            chosen = sorted(self._free, reverse=True)[:count]
        else:
            chosen = sorted(card for card in self._free if card >= SUITS * floor)[:count]
        if len(chosen) < count:
            raise CribbageError("the deck has too few high cards left for these gos")
        self._free -= set(chosen)
        cards = sum(1 << card for card in chosen)
        self.unseen |= cards
        return cards
