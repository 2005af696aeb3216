"""Cards as people type them, and as the engine prints them."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.cards import JACK, MAX_VALUE, SUITS

Cards: TypeAlias = str | Iterable[str]

MAX_TEXT = 1000
RANK_LETTERS = "A23456789TJQK"
SUIT_LETTERS = "CDHS"
NAMES = tuple(rank + suit for rank in RANK_LETTERS for suit in SUIT_LETTERS)

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
_RANKS = {"10": 9, "deuce": 1}
_RANKS |= {
    text: r for words in (RANK_LETTERS.lower(), _RANK_WORDS.split()) for r, text in enumerate(words)
}
_GLYPHS = "♣♦♥♠♧♢♡♤"
_SUIT_WORDS = ("club", "diamond", "heart", "spade", "clubs", "diamonds", "hearts", "spades")
_SUITS = {text: i % SUITS for i, text in enumerate((*SUIT_LETTERS.lower(), *_GLYPHS, *_SUIT_WORDS))}
_SUITS["❤"] = _SUITS["h"]
_FILLERS = ("of", "and")
_TOKEN = re.compile("|".join(sorted((*_RANKS, "x", *_SUITS, *_FILLERS), key=len, reverse=True)))
_SEPARATORS = re.compile(r"[\s,;()\[\]\-\u2013\u2014]+")
# The count, and perhaps the points, after a card in the play: (15-2), (15 for 2) or (15).
COUNT_NOTE = re.compile(r"[(\[]\s*(\d\d?)(?:\s*(?:[-\u2013\u2014]|for)\s*(\d\d?))?\s*[)\]]", re.I)
# 5X, or 5x among cards with suits, is more likely a slip in the suit than two cards.
_X_AS_SUIT = re.compile(r"\b(10|[2-9atjqk])x\b", re.I)
_ZERO_FOR_TEN = re.compile(r"(?<!\d)0(?!\d)")  # 0C is the ten of clubs, but 20 is not two cards.
_TENS = tuple(map(RANK_LETTERS.index, "KQTJ"))
_INVISIBLE = re.compile("[\ufe0e\ufe0f\ufeff]")  # Emoji selectors, and a byte order mark.


class Face(NamedTuple):
    """A card as typed. People often leave out the suit."""

    rank: int
    suit: int | None
    any_ten: bool = False
    """It was typed as x, and the rank is the one that it was taken for."""

    def __str__(self) -> str:
        return RANK_LETTERS[self.rank] + ("" if self.suit is None else SUIT_LETTERS[self.suit])

    @property
    def card(self) -> int | None:
        return None if self.suit is None else self.rank * SUITS + self.suit

    @property
    def typed(self) -> str:
        return "x" + str(self)[1:] if self.any_ten else str(self)

    def fits(self, other: "Face") -> bool:
        """Whether the two could be one card."""
        tens = (self.any_ten or other.any_ten) and self.rank in _TENS and other.rank in _TENS
        suits = {self.suit, other.suit} - {None}
        return (tens or self.rank == other.rank) and len(suits) < 2

    def joined(self, other: "Face") -> "Face":
        """All that two mentions of one card say of it."""
        ranked = other if self.any_ten else self
        return ranked._replace(suit=other.suit if self.suit is None else self.suit)


def as_text(cards: Cards) -> str:
    pieces = cards if isinstance(cards, Iterable) and not isinstance(cards, str) else [cards]
    text = ""
    for piece in pieces:
        if not isinstance(piece, str):
            raise CribbageError(f"cards are written as text, like '5H', not {quoted(piece)}")
        text += piece + " "
        if len(text) > MAX_TEXT + 1:
            raise CribbageError(f"cards are limited to {MAX_TEXT} characters of text")
    return _INVISIBLE.sub("", text)


def _not_a_card(word: str) -> CribbageError:
    return CribbageError(
        f"unknown card {quoted(word)}; write a rank ({RANK_LETTERS}) and a suit ({SUIT_LETTERS})"
    )


def name_ten(face: Face, beside: Sequence[Face], taken: Sequence[Face]) -> Face:
    """An x as a card that is not `taken`, and that makes no run or pair with those `beside` it."""
    ranks, gone = [other.rank for other in beside], [other.rank for other in taken]

    def drawbacks(rank: int) -> tuple[int, ...]:
        named = face._replace(rank=rank).card
        twice = named is not None and any(other.card == named for other in taken)
        run = any({*range(low, low + 3)} <= {rank, *ranks} for low in range(rank - 2, rank + 1))
        impossible = twice or gone.count(rank) >= SUITS
        return impossible, run, ranks.count(rank), rank == JACK, gone.count(rank)

    return face._replace(rank=min(_TENS, key=drawbacks))


def name_tens(faces: Sequence[Face]) -> list[Face]:
    """The cards, with a rank chosen afresh for each x so that it matters as little as it can."""
    named, settled = list(faces), [face for face in faces if not face.any_ten]
    for at, face in enumerate(faces):
        if face.any_ten:
            named[at] = name_ten(face, settled, settled)
            settled.append(named[at])
    return named


def tens_note(cards: Iterable[str]) -> str:
    """Says which ranks these cards, each typed as x, were taken for."""
    ranks = ", ".join(card[0] for card in cards)
    return ranks and f"x was taken for {ranks}"


@functools.lru_cache(maxsize=1024)
def _read(text: str) -> tuple[Face, ...]:
    faces: list[Face] = []
    leading_suit: int | None = None
    word = ""
    # A low count is left in, since (8-3) may be two cards in brackets.
    text = COUNT_NOTE.sub(lambda note: " " if int(note[1]) > MAX_VALUE else note[0], text)
    for word in filter(None, _SEPARATORS.split(text)):
        spelling = _ZERO_FOR_TEN.sub("10", word.lower())
        tokens = _TOKEN.findall(spelling)
        if "".join(tokens) != spelling:
            raise _not_a_card(word)
        suits_lead = word[0] in _GLYPHS and len(tokens) > 1
        for token in tokens:
            if token in _RANKS or token == "x":
                faces.append(Face(_RANKS.get(token, _TENS[0]), leading_suit, token == "x"))
                leading_suit = None
            elif token in _FILLERS:
                continue
            elif faces and faces[-1].suit is None and not suits_lead:
                faces[-1] = faces[-1]._replace(suit=_SUITS[token])
            elif leading_suit is None and not token.isascii():
                leading_suit = _SUITS[token]
            else:
                raise _not_a_card(word)
    if leading_suit is not None:
        raise _not_a_card(word)
    slip = _X_AS_SUIT.search(text)
    if slip and (slip[0].endswith("X") or any(face.suit is not None for face in faces)):
        raise _not_a_card(slip[0])
    return tuple(name_tens(faces))


def check_distinct(faces: Iterable[Face]) -> None:
    """Refuse what one deck cannot hold."""
    faces = [Face(face.rank, face.suit) if face.any_ten else face for face in faces]
    if len(set(faces)) == len(faces) and all(face.suit is not None for face in faces):
        return
    for face, times in Counter(faces).items():
        if times > 1 and face.suit is not None:
            raise CribbageError(f"{face} appears more than once")
    for rank, times in Counter(face.rank for face in faces).items():
        if times > SUITS:
            raise CribbageError(f"a deck has four cards of rank {RANK_LETTERS[rank]}, not {times}")


def parse(cards: Cards, what: str = "", sizes: tuple[int, ...] = ()) -> list[Face]:
    """Read cards, with or without suits. With `sizes`, there must be one of so many."""
    faces = list(_read(as_text(cards)))
    check_distinct(faces)
    if sizes and len(faces) not in sizes:
        wanted = " or ".join(map(str, sizes)) + (" card" if sizes == (1,) else " cards")
        given = f": {' '.join(map(str, faces))}" if faces else ""
        raise CribbageError(f"{what} must be {wanted}, not {len(faces)}{given}")
    return faces


def to_set(faces: Iterable[Face]) -> int:
    """The kernel's set of these cards, each of which needs its suit."""
    cards = 0
    for face in faces:
        if face.card is None:
            raise CribbageError(f"{face} needs its suit here, as in {face}H")
        cards |= 1 << face.card
    return cards


def names(cards: int) -> tuple[str, ...]:
    """The names of a set of cards, lowest first."""
    cards, found = int(cards), []
    while cards:
        found.append(NAMES[(cards & -cards).bit_length() - 1])
        cards &= cards - 1
    return tuple(found)
