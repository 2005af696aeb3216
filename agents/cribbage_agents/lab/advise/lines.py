"""Going on from a position in the play, a card at a time, while the other hands stay unknown."""

import dataclasses
from collections.abc import Sequence

from cribbage_agents.engine.evaluator import Position
from cribbage_agents.lab.advise.result import as_typed
from cribbage_agents.search.seen import seen_cards
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.game import game_from
from cribbage_env.kernel import turns
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import MAX_COUNT, RANKS, of_rank, playable
from cribbage_env.kernel.state import PLAY, Games
from cribbage_env.notation import NAMES, RANK_LETTERS, names, parse
from cribbage_env.rules import Rules
from cribbage_env.typed.hands import Deck
from cribbage_env.view import View, view_of

GO = "go"


def _floors(root: Position, rules: Rules) -> dict[int, int]:
    """By seat: the lowest rank that its gos leave it able to hold."""
    floors = dict.fromkeys(range(rules.players), 0)
    for event in game_from(rules, root.game).events:
        if event.kind == "go":
            floors[event.seat] = max(floors[event.seat], MAX_COUNT - event.count)
    return floors


class Line:
    """A position, and the steps since: the mover's own cards, and the others' ranks and gos.

    The kernel makes every move. The other seats hold what the line has them play, and besides
    that the lowest cards that their gos allow, so they say go only where the line does.
    """

    def __init__(self, root: Position, rules: Rules) -> None:
        self._root = root
        self._rules = rules
        self._seat = int(root.game[0]["turn"])
        self._floors = _floors(root, rules)
        self._laid: list[tuple[int, int]] = []  # (seat, card)
        self._seen = seen_cards(root)
        self._suitless = root.suitless
        self._games = root.game

    def _replayed(self, floors: dict[int, int]) -> Games:
        games = self._root.game.copy()
        g = games[0]
        for seat in floors.keys() - {self._seat}:
            deck = Deck(parse(names(self._seen)))  # Its own, since any seat may hold the last ace.
            laid = sum(1 << card for by, card in self._laid if by == seat)
            unseen = int(g["hand"][seat]).bit_count() - laid.bit_count()
            g["hand"][seat] = laid | deck.stand_ins(unseen, floors[seat])
        for _, card in self._laid:
            turns.play(g, card)
        return games

    def _floors_after_a_go(self) -> dict[int, int]:
        g = self._games[0]
        return self._floors | {int(g["turn"]): MAX_COUNT - int(g["count"])}

    def _can_say_go(self) -> bool:
        if playable(self._games[0]["count"]) & of_rank(RANKS - 1):
            return False
        try:
            self._replayed(self._floors_after_a_go())
        except CribbageError:
            return False
        return True

    def _cards_by_step(self) -> dict[str, int]:
        """The cards that the seat in turn could play."""
        g = self._games[0]
        fitting = int(playable(g["count"]))
        if self.is_own_turn:
            held = names(int(g["hand"][self._seat]) & fitting)
            return {as_typed(card, self._root): NAMES.index(card) for card in held}
        ranks = range(self._floors[int(g["turn"])], RANKS)
        left = {RANK_LETTERS[rank]: of_rank(rank) & fitting & ~self._seen for rank in ranks}
        return {letter: int(lowest(cards)) for letter, cards in left.items() if cards}

    @property
    def turn(self) -> int | None:
        """None once a seat has pegged out."""
        g = self._games[0]
        return int(g["turn"]) if g["phase"] == PLAY else None

    @property
    def is_own_turn(self) -> bool:
        return self.turn == self._seat

    def steps(self) -> list[str]:
        """What may come next. A line stops at the mover's last card, which is no choice."""
        if self.turn is None:
            return []
        if self.is_own_turn:
            return list(self._cards_by_step()) if len(self.view().hand) > 1 else []
        return [*self._cards_by_step(), *([GO] if self._can_say_go() else [])]

    def take(self, step: str) -> None:
        if step not in self.steps():
            raise CribbageError(f"{quoted(step)} cannot come next in this line")
        if step == GO:
            self._floors = self._floors_after_a_go()
        else:
            card = self._cards_by_step()[step]
            if not self.is_own_turn:
                self._suitless |= 1 << card
            self._laid.append((int(self._games[0]["turn"]), card))
            self._seen |= 1 << card
        self._games = self._replayed(self._floors)

    def view(self) -> View:
        """What the first mover sees now, with each card as it was typed."""
        return typed_view(
            self._root._replace(game=self._games, suitless=self._suitless), self._seat, self._rules
        )


def typed_view(position: Position, seat: int, rules: Rules) -> View:
    """A seat's view, without the suits and the cards that the position had to make up."""

    def typed(cards: Sequence[str]) -> tuple[str, ...]:
        return tuple(as_typed(card, position) for card in cards)

    view = view_of(position.game[0], seat, rules)
    knows_starter = view.starter is not None and position.knows_starter
    return dataclasses.replace(
        view,
        hand=typed(view.hand),
        discards=typed(view.discards) if position.knows_discards else (),
        starter=as_typed(str(view.starter), position) if knows_starter else None,
        pile=typed(view.pile),
        plays=tuple((by, as_typed(card, position)) for by, card in view.plays),
        legal=tuple(map(typed, view.legal)),
    )
