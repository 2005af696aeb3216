"""What a stateful bot is told of its games: the start, every public event, and the result."""

import json

from cribbage_agents.bots.process.protocol import FORMAT, Json, game_fields
from cribbage_env.events import Event, deal_events
from cribbage_env.kernel.outcome import skunk
from cribbage_env.kernel.state import NOBODY, OVER, Record
from cribbage_env.rules import Rules


class Notices:
    """Those for one seat, in one game after another."""

    def __init__(self, seat: int, rules: Rules) -> None:
        self._seat = seat
        self._rules = rules
        self._events: list[Event] = []  # The current deal's so far. Between games, none.
        self._unsent: list[Json] = []
        self._dropped = False

    def follow(self, g: Record) -> None:
        """Note what is new. It must be given each deal as it ends."""
        told = self._events
        if not told:
            scores = tuple(g["first_scores"][: self._rules.sides].tolist())
            self._unsent.append(
                {"type": "start", "seat": self._seat, **game_fields(g, self._rules)}
            )
            self._dropped = False
        elif told[0].deal == g["deal"]:
            scores = told[0].scores
        else:
            scores = told[-1].scores
            told = []
        self._events = list(deal_events(g, self._rules, scores))
        self._unsent += map(self._event, self._events[len(told) :])
        if g["phase"] == OVER:
            self._unsent.append(self._end(g))
            self._events = []

    def _event(self, event: Event) -> Json:
        hidden = event.kind == "discard" and event.seat != self._seat
        return {
            "type": "event",
            "deal": event.deal,
            "kind": event.kind,
            "seat": event.seat,
            "cards": () if hidden else event.cards,
            "points": event.points,
            "scores": event.scores,
            "pile": event.pile,
            "starter": event.starter,
            "claimed": event.claimed,
        }

    def _end(self, g: Record) -> Json:
        return {
            "type": "end",
            "winner": None if g["winner"] == NOBODY else int(g["winner"]),
            "scores": self._events[-1].scores,
            "skunk": skunk(g),
            "forfeit": None if g["forfeit"] == NOBODY else int(g["forfeit"]),
        }

    def drop_game(self) -> None:
        """Say no more of this game. The process that knew of it has been ended."""
        self._dropped = True

    def take(self) -> list[bytes]:
        """The lines that have not been sent yet."""
        unsent = [] if self._dropped else self._unsent
        self._unsent = []
        return [json.dumps(notice | {"format": FORMAT}).encode() + b"\n" for notice in unsent]
