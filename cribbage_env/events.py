"""The kernel's log of a deal, in words."""

import dataclasses
import functools
from collections.abc import Iterator

from cribbage_env.kernel.cards import NO_CARD
from cribbage_env.kernel.state import CRIB, DISCARDED, EVENTS, HAND, PLAYED, RESET, Record
from cribbage_env.notation import NAMES, names
from cribbage_env.rules import Rules
from cribbage_env.score import ScoreItem, score_hand, score_play
from cribbage_env.view import read_log

_PHRASES = {
    "deal": "deals",
    "discard": "discards",
    "starter": "turns",
    "heels": "has his heels with",
    "play": "plays",
    "go": "says go",
    "go_point": "pegs the go",
    "last_card": "pegs the last card",
    "reset": "leads a new count",
    "hand": "shows",
    "crib": "shows the crib",
    "muggins": "calls muggins",
}


@dataclasses.dataclass(frozen=True)
class Event:
    """One thing that happened. docs/rules.md lists the kinds."""

    deal: int
    kind: str
    seat: int
    cards: tuple[str, ...]
    points: int
    """In full, even where fewer were needed to win."""
    scores: tuple[int, ...]
    """Each side's score afterwards."""
    _rules: Rules = dataclasses.field(repr=False)
    _beside: tuple[str, ...] = dataclasses.field(default=(), repr=False)  # The pile or starter.
    claimed: int | None = dataclasses.field(default=None, kw_only=True)
    """What the owner claimed for a hand or a crib, under muggins."""

    @functools.cached_property
    def items(self) -> tuple[ScoreItem, ...]:
        """What the points were for."""
        if self.kind == "play":
            return score_play(self._beside + self.cards, rules=self._rules).items
        if self.kind in ("hand", "crib"):
            crib = self.kind == "crib"
            score = score_hand(self.cards, self._beside[0], crib, rules=self._rules)
            missed = ScoreItem("unclaimed", (), self.points - score.total)
            return (*score.items, missed) if missed.points else score.items
        kind = self.kind.removesuffix("_point").replace("_", " ")
        return (ScoreItem(kind, self.cards, self.points),) if self.points else ()

    def __str__(self) -> str:
        words = [f"seat {self.seat}", _PHRASES[self.kind], *self.cards]
        if self.points or self.kind in ("hand", "crib"):
            words.append(f"for {self.points}")
        if self.claimed not in (None, self.points):
            words.append(f"(claimed {self.claimed})")
        return " ".join(words)


def deal_events(g: Record, rules: Rules, opening: tuple[int, ...]) -> Iterator[Event]:
    """The events of the record's deal, which started from the `opening` scores."""
    deal, scores = int(g["deal"]), list(opening)
    yield Event(deal, "deal", int(g["dealer"]), (), 0, opening, rules)
    pile: tuple[str, ...] = ()
    for kind, seat, card, points in read_log(g):
        side = seat % rules.sides
        scores[side] = min(scores[side] + points, rules.target)
        sets = {DISCARDED: g["discards"][seat], HAND: g["kept"][seat], CRIB: g["crib"]}
        cards = names(sets.get(kind, 0)) if kind in sets or card == NO_CARD else (NAMES[card],)
        claimed = card if kind in sets and card != NO_CARD else None
        beside = (NAMES[g["starter"]],) if kind in (HAND, CRIB) else pile
        yield Event(
            deal, EVENTS[kind], seat, cards, points, tuple(scores), rules, beside, claimed=claimed
        )
        if kind in (PLAYED, RESET):
            pile = pile + cards if kind == PLAYED else ()
