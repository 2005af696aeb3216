"""What a hand or a crib scored, which people write after its cards: `5D JC QD QH (8)`."""

import contextlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import KEPT
from cribbage_env.notation import Face
from cribbage_env.rules import Rules
from cribbage_env.score import score_hand
from cribbage_env.typed.hands import Hand, read_cards, read_hand, spelled

# None of these can be cards.
_SAID = re.compile(
    r"[(\[]?(?:(?:=|\bfor\b) ?(\d\d?)(?: ?(?:points?|pts?))?|\b(\d\d?) ?(?:points?|pts?))\b[)\]]?",
    re.IGNORECASE,
)
_IN_BRACKETS = re.compile(r"[(\[] ?(\d\d?) ?[)\]]")
_AT_THE_END = re.compile(r"(?<=[\s,\-])(\d\d?)$")


class _Split(NamedTuple):
    cards: str
    number: int


def _split_at(pattern: re.Pattern[str], text: str) -> _Split | None:
    """The text without the last match, and that match's number."""
    matches = list(pattern.finditer(text))
    if not matches:
        return None
    last = matches[-1]
    return _Split(f"{text[: last.start()]} {text[last.end() :]}", int(last[1] or last[2]))


def _are_suited(faces: Sequence[Face]) -> bool:
    return all(face.suit is not None for face in faces)


def _count(cards: Sequence[Face], cut: Sequence[Face], crib: bool, rules: Rules) -> int | None:
    """What the cards are seen to score, if all five are written."""
    if len(cards) != KEPT or not cut or any(face.any_ten for face in (*cards, *cut)):
        return None
    with contextlib.suppress(CribbageError):  # A card that is there twice is reported later.
        return score_hand(spelled(cards), str(cut[0]), crib, rules=rules).total
    return None


def _slips(
    cards: Sequence[Face], cut: Sequence[Face], crib: bool, number: int, rules: Rules
) -> list[str]:
    count = _count(cards, cut, crib, rules)
    if count in (None, number) or not _are_suited([*cards, *cut]):
        return []
    return [f"{spelled(cards)} counts {count}, not {number}"]


def _with_number_as_cards(text: str, bracketed: bool, rules: Rules) -> Hand | None:
    """The hand, if the number supplies just the cards that it lacks."""
    try:
        hand = read_hand(text, rules)
    except CribbageError:
        return None
    discards = rules.hand_size - KEPT
    whole = len(hand.cards) + len(hand.thrown) == rules.hand_size
    return hand if len(hand.thrown) == discards or (whole and not bracketed) else None


def _number_in_hand(text: str, rules: Rules) -> _Split | None:
    """A bare number stands out from the cards only after four or more that have suits."""
    if split := _split_at(_IN_BRACKETS, text):
        return split
    if split := _split_at(_AT_THE_END, text):
        with contextlib.suppress(CribbageError):
            hand = read_hand(split.cards, rules)
            if len(hand.cards) >= KEPT and _are_suited(hand.cards + hand.thrown):
                return split
    return None


def read_counted_hand(text: str, cut: Sequence[Face], rules: Rules) -> tuple[Hand, list[str]]:
    """The hand, and notes on a count that is wrong, or that might have been a discard."""
    said = _split_at(_SAID, text)
    split = said or _number_in_hand(text, rules)
    if split is None:
        return read_hand(text, rules), []
    bracketed = bool(_IN_BRACKETS.search(text))
    as_cards = None if said else _with_number_as_cards(text, bracketed, rules)
    hand = read_hand(split.cards, rules)
    if as_cards is None:
        return hand, _slips(hand.cards, cut, False, split.number, rules)
    if hand.thrown:
        return as_cards, []
    suited = len(hand.cards) == KEPT and _are_suited(hand.cards)
    adds_up = _count(hand.cards, cut, False, rules) == split.number
    if suited and (adds_up or not cut):
        return hand, [f"{split.number} is taken for the hand's count; give a discard its suit"]
    if suited or adds_up:
        return as_cards, [f"{split.number} is taken for a discard; write a count as '= 8'"]
    return as_cards, []


def read_counted_crib(text: str, cut: Sequence[Face], rules: Rules) -> tuple[list[Face], list[str]]:
    """The crib's cards, and a note if its count is wrong."""
    said = _split_at(_SAID, text)
    split = said or _split_at(_IN_BRACKETS, text)
    cards, size = read_cards(split.cards if split else text, "the crib", KEPT)
    if split is None:
        return cards, []
    if not said and size == KEPT - 1:  # With three players, the card that was dealt to it.
        return read_cards(text, "the crib", KEPT)[0], []
    return cards, _slips(cards, cut, True, split.number, rules)
