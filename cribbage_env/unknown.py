"""The cards that stand in for what a transcript leaves out, and how to keep them out of sight."""

import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

from cribbage_env.events import Event
from cribbage_env.notation import NAMES
from cribbage_env.score import ScoreItem
from cribbage_env.view import View

UNSEEN = "?"


class Unknown(NamedTuple):
    """For one deal. Each field is a set of cards."""

    unseen: int = 0
    """Made up whole."""
    suitless: int = 0
    tens: int = 0
    """Written as x."""
    unowned: int = 0
    """Seen in the crib or in the play, but not known to be from the hand that has them here."""
    guessed: int = 0
    """Played at a turn that may have been another seat's."""

    @property
    def hidden(self) -> int:
        """The cards that a hand is not known to hold."""
        return self.unseen | self.unowned

    def spell(self, name: str, in_hand: bool = False) -> str:
        """A card as it was written: `KH`, `K`, `x` or `?`."""
        card = 1 << NAMES.index(name)
        if card & (self.hidden if in_hand else self.unseen):
            return UNSEEN
        return ("x" if card & self.tens else name[0]) + ("" if card & self.suitless else name[1])

    def ranked(self, name: str) -> str:
        """A card as it is counted: without a suit that was made up."""
        return name[0] if self.suitless >> NAMES.index(name) & 1 else name

    def spell_all(self, names: Iterable[str], in_hand: bool = False) -> tuple[str, ...]:
        """Any `?` goes last, since its place would hint at a made-up rank."""
        return tuple(sorted((self.spell(name, in_hand) for name in names), key=UNSEEN.__eq__))

    def view(self, view: View) -> View:
        if not any(self):
            return view
        return dataclasses.replace(
            view,
            hand=self.spell_all(view.hand, in_hand=True),
            discards=self.spell_all(view.discards, in_hand=True),
            starter=view.starter and self.spell(view.starter),
            pile=self.spell_all(view.pile),
            plays=tuple((by, c if c == "go" else self.spell(c)) for by, c in view.plays),
            legal=tuple(map(self.spell_all, view.legal)),
        )

    def event(self, event: Event) -> Event:
        if not any(self):
            return event
        cards = self.spell_all(event.cards, in_hand=event.kind in ("discard", "hand"))
        starter = event.starter and self.spell(event.starter)
        return dataclasses.replace(
            event,
            cards=cards,
            pile=self.spell_all(event.pile),
            starter=starter,
            _items=() if UNSEEN in (*cards, starter) else self._items(event),
        )

    def _items(self, event: Event) -> tuple[ScoreItem, ...]:
        """What the points were for, counted again without the suits that were made up."""
        return dataclasses.replace(
            event,
            cards=tuple(map(self.ranked, event.cards)),
            pile=tuple(map(self.ranked, event.pile)),
            starter=event.starter and self.ranked(event.starter),
        ).items
