"""Itemised counts of a hand and of a card in the play."""

import dataclasses
import functools
import itertools

import numpy as np

from cribbage_env.errors import CribbageError, switch
from cribbage_env.kernel import pegging, show
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, NO_CARD, value_of
from cribbage_env.notation import (
    COUNT_NOTE,
    Cards,
    Face,
    as_text,
    check_distinct,
    name_tens,
    names,
    parse,
    tens_note,
    to_set,
)
from cribbage_env.rules import Rules, as_rules

_SETS = {1: "pair", 2: "three of a kind", 3: "four of a kind"}


@dataclasses.dataclass(frozen=True)
class ScoreItem:
    """One thing that scores, such as a fifteen, and the cards that make it."""

    kind: str
    cards: tuple[str, ...]
    points: int

    def __str__(self) -> str:
        return " ".join([self.kind, *self.cards, f"for {self.points}"])


@dataclasses.dataclass(frozen=True)
class Score:
    """A count, item by item. `note` says what was assumed of missing suits, and of any x."""

    items: tuple[ScoreItem, ...]
    note: str = ""

    @property
    def total(self) -> int:
        return sum(item.points for item in self.items)

    def __str__(self) -> str:
        parts = (", ".join(map(str, self.items)) or "nothing", self.note)
        return f"{self.total}: {'; '.join(filter(None, parts))}"


@functools.lru_cache(maxsize=2**15)
def _combinations(ranks: tuple[int, ...]) -> list[tuple[str, list[int], int]]:
    """Cached, because a bot counts hundreds of hands for each discard."""
    picks = show.subsets(len(ranks))
    return [
        (kind, picks[i].tolist(), int(points[0, i]))
        for kind, points in show.combinations(np.array([ranks], np.int32)).items()
        for i in np.flatnonzero(points)
    ]


def _tens_note(faces: list[Face]) -> str:
    return tens_note(str(face) for face in faces if face.any_ten)


def count_of(pile: Cards) -> int:
    """What these cards add up to in the play."""
    return sum(value_of(face.rank) for face in parse(pile))


def read_pile(cards: Cards) -> list[Face]:
    """The cards of one count, without any notes such as (15-2)."""
    return parse(COUNT_NOTE.sub(" ", as_text(cards)))


def split_starter(cards: Cards, starter: str | None) -> tuple[list[str], str | None]:
    """A hand and its starter, which may be given as a fifth card."""
    faces = [f.typed for f in parse(cards, "a hand", (KEPT,) if starter else (KEPT, KEPT + 1))]
    return faces[:KEPT], faces[KEPT] if faces[KEPT:] else starter


def score_hand(
    hand: Cards, starter: str | None = None, crib: bool = False, *, rules: Rules | str | None = None
) -> Score:
    """Count four cards in the show, with the starter or before it is turned."""
    crib = switch("crib", crib)
    held = parse(hand, "a hand, without its starter,", (KEPT,))
    cut = [] if starter is None else parse(starter, "the starter", (1,))
    faces = name_tens(held + cut)
    held, cut = faces[:KEPT], faces[KEPT:]
    check_distinct(faces)
    labels = [str(face) for face in faces]
    items = [
        ScoreItem(kind, tuple(itertools.compress(labels, pick)), points)
        for kind, pick, points in _combinations(tuple(face.rank for face in faces))
    ]
    suited = to_set(face for face in held if face.suit is not None)
    card = cut[0].card if cut and cut[0].card is not None else NO_CARD
    if as_rules(rules).flushes and (flush := show.flush_points(suited, card, crib)):
        items.append(ScoreItem("flush", tuple(labels[:flush]), flush))
    if card != NO_CARD and (jack := show.nobs(suited, card)):
        items.append(ScoreItem("nobs", names(jack), 1))
    notes = [_tens_note(faces)]
    if any(face.suit is None for face in faces):
        notes.append("a card without a suit is part of no flush and no nobs")
    return Score(tuple(items), "; ".join(filter(None, notes)))


def score_play(cards: Cards, *, rules: Rules | str | None = None) -> Score:
    """Count the last card of one count, without the go."""
    faces = read_pile(cards)
    if not faces:
        raise CribbageError("the play needs at least one card")
    count, pile = 0, pegging.EMPTY_PILE
    for face in faces:
        count += value_of(face.rank)
        if count > MAX_COUNT:
            raise CribbageError(f"{face} takes the count to {count}, past {MAX_COUNT}")
        pile = pegging.laid_on(pile, face.rank)
    pile, rank = pegging.under_top(pile), faces[-1].rank
    labels = tuple(map(str, faces))
    items = []
    if points := pegging.count_points(count):
        items.append(ScoreItem("thirty-one" if count == MAX_COUNT else "fifteen", labels, points))
    if same := pegging.matching(pile, rank):
        items.append(ScoreItem(_SETS[same], labels[-same - 1 :], pegging.pair_points(pile, rank)))
    if run := pegging.run_points(pile, rank, as_rules(rules).ordered_runs):
        items.append(ScoreItem("run", labels[-run:], run))
    return Score(tuple(items), _tens_note(faces))
