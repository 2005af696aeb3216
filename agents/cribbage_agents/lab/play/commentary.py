"""A game told to the person in seat 0, who hears nothing of the others' discards."""

from collections.abc import Iterator, Sequence

from cribbage_agents.util.text import printable
from cribbage_env.events import SHOWS, SKUNKS, Event, sentence
from cribbage_env.game import Game
from cribbage_env.rules import Rules
from cribbage_env.score import ScoreItem

PERSON = 0
_LONGEST_NAME = 20  # On the board, for a side.


def count_lines(items: Sequence[ScoreItem]) -> list[str]:
    """A show, item by item, and its total."""
    rows = [(item.kind, " ".join(item.cards), item.points) for item in items]
    rows.append(("total", "", sum(item.points for item in items)))
    return [f"    {kind:9} {cards:14} {points:3}" for kind, cards, points in rows]


def result_sentence(game: Game, names: Sequence[str]) -> str:
    assert game.winner is not None
    wins = sentence(names[game.winner :: game.rules.sides], "win{s}")
    scores = " to ".join(map(str, sorted(game.scores, reverse=True)))
    return f"{wins}{SKUNKS[game.skunk]}, {scores}."


class Commentary:
    def __init__(self, rules: Rules, bots: Sequence[str]) -> None:
        """`bots` names the seats after the person's."""
        self._rules = rules
        self.names = ["You"] + [
            printable(bot) + f" (seat {seat})" * (len(bots) > 1) for seat, bot in enumerate(bots, 1)
        ]
        self._bots = bots
        self._told = 0

    def board_names(self) -> list[str]:
        """Short enough to stand beside the lanes."""
        room = _LONGEST_NAME // (self._rules.players // self._rules.sides)
        seats = [f" {seat}" * (len(self._bots) > 1) for seat in range(1, self._rules.players)]
        bots = zip(map(printable, self._bots), seats, strict=True)
        return ["You", *(bot[: room - len(seat)] + seat for bot, seat in bots)]

    def opening(self) -> str:
        if self._rules.players == 4:
            left, partner, right = self.names[1:]
            sides = f"with {partner} against {left} and {right}"
        else:
            sides = f"against {' and '.join(self.names[1:])}"
        return f"You are seat {PERSON}, playing to {self._rules.target} {sides}."

    def crib(self, dealer: int) -> str:
        return "your crib" if dealer == PERSON else f"the crib of {self.names[dealer]}"

    def news(self, game: Game) -> Iterator[str]:
        """Lines on what has happened since the last call."""
        events = game.events
        for event in events[self._told :]:
            yield from self._tell(event)
        self._told = len(events)

    def skip_to(self, event: int) -> None:
        """Make this event the next to be told."""
        self._told = event

    def _tell(self, event: Event) -> Iterator[str]:
        name = self.names[event.seat]
        headline, cards = event.headline(name), " ".join(event.cards)
        if event.kind == "deal":
            yield ""
        if event.kind == "discard" and event.seat != PERSON:
            yield f"{headline}."
        elif event.kind == "play":
            pegs = ", ".join(f"{item.kind} for {item.points}" for item in event.items)
            yield f"{headline} {cards}, making {event.count}{': ' * bool(pegs)}{pegs}."
        elif event.kind in SHOWS:
            claim = "" if event.claimed is None else f", claiming {event.claimed}"
            yield f"{headline} {cards} with {event.starter}{claim}:"
            yield from count_lines(event.items)
            if event.claimed is not None and event.claimed > event.points:
                yield f"The claim is corrected to {event.points}."
        else:
            yield f"{event.describe(name)}."
