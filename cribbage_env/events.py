"""The kernel's log of a deal, in words."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

from cribbage_env.kernel.cards import NO_CARD
from cribbage_env.kernel.state import CRIB, DISCARDED, EVENTS, HAND, PLAYED, RESET, Record
from cribbage_env.notation import NAMES, names
from cribbage_env.rules import Rules
from cribbage_env.score import ScoreItem, count_of, score_hand, score_play
from cribbage_env.view import read_log

SHOWS = ("hand", "crib")
SKUNKS = ("", " with a skunk", " with a double skunk")

_PHRASES = {
    "deal": "deal{s}",
    "discard": "discard{s}",
    "starter": "turn{s}",
    "heels": "{has} his heels with",
    "play": "play{s}",
    "go": "say{s} go",
    "go_point": "peg{s} the go",
    "last_card": "peg{s} the last card",
    "reset": "lead{s} a new count",
    "hand": "show{s}",
    "crib": "show{s} the crib",
    "muggins": "call{s} muggins",
    "penalty": "peg{s} the penalty",
    "score": "move{s} to the written score",
}


def sentence(players: Sequence[str], phrase: str) -> str:
    """These players and what they do, with the verb to match: `Ann wins`, but `You win`."""
    who = " and ".join(players)
    plural = len(players) > 1 or who.lower() == "you"
    return f"{who} {phrase.format(s='' if plural else 's', has='have' if plural else 'has')}"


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
    pile: tuple[str, ...] = dataclasses.field(default=(), repr=False)
    """The cards of the current count, a card just played included."""
    starter: str | None = dataclasses.field(default=None, repr=False)
    """The card that a hand or a crib is counted with."""
    claimed: int | None = dataclasses.field(default=None, kw_only=True)
    """What the owner claimed for a hand or a crib, under muggins."""
    _items: tuple[ScoreItem, ...] | None = dataclasses.field(default=None, repr=False, kw_only=True)

    @property
    def count(self) -> int:
        return count_of(self.pile)

    @functools.cached_property
    def items(self) -> tuple[ScoreItem, ...]:
        """What the points were for."""
        if self._items is not None:  # A transcript's cards may be too vague to count from.
            return self._items
        if self.kind == "play":
            return score_play(self.pile, rules=self._rules).items
        if self.kind in SHOWS:
            crib = self.kind == "crib"
            score = score_hand(self.cards, self.starter, crib, rules=self._rules)
            missed = ScoreItem("unclaimed", (), self.points - score.total)
            return (*score.items, missed) if missed.points else score.items
        kind = self.kind.removesuffix("_point").replace("_", " ")
        return (ScoreItem(kind, self.cards, self.points),) if self.points else ()

    def headline(self, player: str) -> str:
        """Who does what, without the cards or the points."""
        return sentence([player], _PHRASES[self.kind])

    def describe(self, player: str) -> str:
        words = [self.headline(player), *self.cards]
        if self.points or self.kind in SHOWS:
            words.append(f"for {self.points}")
        if self.claimed not in (None, self.points):
            words.append(f"(claimed {self.claimed})")
        return " ".join(words)

    def __str__(self) -> str:
        return self.describe(f"seat {self.seat}")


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
        if kind == PLAYED:
            pile += cards
        elif kind in (RESET, HAND, CRIB):
            pile = ()
        yield Event(
            deal=deal,
            kind=EVENTS[kind],
            seat=seat,
            cards=cards,
            points=points,
            scores=tuple(scores),
            _rules=rules,
            pile=pile,
            starter=NAMES[g["starter"]] if kind in (HAND, CRIB) else None,
            claimed=card if kind in sets and card != NO_CARD else None,
        )
    for side, score in enumerate(g["scores"][: rules.sides].tolist()):
        if points := score - scores[side]:  # Only a transcript's score can differ from its count.
            scores[side] = score
            yield Event(deal, "score", side, (), points, tuple(scores), rules, _items=())
