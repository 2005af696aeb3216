"""A game told to the person in seat 0, who hears nothing of the others' discards."""

from collections.abc import Iterator, Sequence

from cribbage_agents.util.text import printable
from cribbage_env.events import Event
from cribbage_env.game import Game
from cribbage_env.kernel.cards import value_of
from cribbage_env.notation import parse
from cribbage_env.rules import Rules
from cribbage_env.score import ScoreItem

PERSON = 0

# The verb takes an s for anybody but the person.
_SAYINGS = {
    "deal": "deal{s}.",
    "discard": "discard{s}{cards}.",
    "starter": "turn{s} up{cards}.",
    "heels": "peg{s} {points} for his heels.",
    "go": "say{s} go.",
    "go_point": "peg{s} {points} for the go.",
    "last_card": "peg{s} {points} for the last card.",
    "reset": "lead{s} a new count.",
    "muggins": "call{s} muggins and peg{s} {points}.",
}
_SKUNKS = ("", " It is a skunk.", " It is a double skunk.")


def count_lines(items: Sequence[ScoreItem]) -> list[str]:
    """A show, item by item, and its total."""
    rows = [(item.kind, " ".join(item.cards), item.points) for item in items]
    rows.append(("total", "", sum(item.points for item in items)))
    return [f"    {kind:9} {cards:14} {points:3}" for kind, cards, points in rows]


class Commentary:
    def __init__(self, rules: Rules, bots: Sequence[str]) -> None:
        """`bots` names the seats after the person's."""
        self._rules = rules
        self._names = ["You"] + [
            printable(bot) + f" (seat {seat})" * (len(bots) > 1) for seat, bot in enumerate(bots, 1)
        ]
        self._told = 0
        self._count = 0
        self._starter = ""

    def opening(self) -> str:
        if self._rules.players == 4:
            left, partner, right = self._names[1:]
            sides = f"with {partner} against {left} and {right}"
        else:
            sides = f"against {' and '.join(self._names[1:])}"
        return f"You are seat {PERSON}, playing to {self._rules.target} {sides}."

    def crib(self, dealer: int) -> str:
        return "your crib" if dealer == PERSON else f"the crib of {self._names[dealer]}"

    def news(self, game: Game) -> Iterator[str]:
        """Lines on what has happened since the last call."""
        events = game.events
        for event in events[self._told :]:
            yield from self._tell(event)
        self._told = len(events)

    def result(self, game: Game) -> str:
        assert game.winner is not None
        seats = range(game.winner, self._rules.players, self._rules.sides)
        winners = " and ".join(self._names[seat] for seat in seats)
        verb = "wins" if len(seats) == 1 and game.winner != PERSON else "win"
        scores = " to ".join(map(str, sorted(game.scores, reverse=True)))
        return f"{winners} {verb}, {scores}.{_SKUNKS[game.skunk]}"

    def _tell(self, event: Event) -> Iterator[str]:
        name, s = self._names[event.seat], "s" * (event.seat != PERSON)
        secret = event.kind == "discard" and event.seat != PERSON
        cards = "" if secret else "".join(f" {card}" for card in event.cards)
        if event.kind == "deal":
            yield ""
        if event.kind == "starter":
            (self._starter,) = event.cards
        if event.kind in ("deal", "reset"):
            self._count = 0
        if event.kind == "play":
            self._count += value_of(parse(event.cards)[0].rank)
            pegs = ", ".join(f"{item.kind} for {item.points}" for item in event.items)
            yield f"{name} play{s}{cards}, making {self._count}{': ' * bool(pegs)}{pegs}."
        elif event.kind in ("hand", "crib"):
            shown = " the crib" * (event.kind == "crib") + cards
            claim = "" if event.claimed is None else f", and claim{s} {event.claimed}"
            yield f"{name} show{s}{shown} with {self._starter}{claim}:"
            yield from count_lines(event.items)
            if event.claimed is not None and event.claimed > event.points:
                yield f"The claim is corrected to {event.points}."
        else:
            yield f"{name} {_SAYINGS[event.kind].format(s=s, cards=cards, points=event.points)}"
