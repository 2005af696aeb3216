"""The decisions of a recorded game, each with only what its seat is known to have seen."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cribbage_agents.engine.evaluator import Position
from cribbage_agents.engine.moves import distinct_moves
from cribbage_agents.lab.advise.command import typed_position
from cribbage_agents.lab.advise.result import cards_as_typed
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import WHOLE_GAME
from cribbage_env.notation import RANK_LETTERS, SUIT_LETTERS, names
from cribbage_env.replay import Decision, GameRecord, positions_of, unknown_in
from cribbage_env.unknown import UNSEEN
from cribbage_env.view import Move, View, view_of


class Case(NamedTuple):
    """A decision in which a known hand had a choice."""

    decision: Decision
    event: int
    """The move's index in the record's events."""
    view: View
    """The decision's own, with a rank in place of each x."""
    position: Position
    cards: int
    """The move that was made, in `position`."""

    def as_written(self, cards: int) -> Move:
        written = dict(zip(self.view.hand, self.decision.view.hand, strict=True))
        return tuple(written[card] for card in cards_as_typed(cards, self.position))


def _cards_in(position: Position, move: Move) -> int:
    """The cards of the hand that are spelled so."""
    g = position.game[0]
    hand = int(g["hand"][g["turn"]])
    cards = 0
    for wanted in move:
        left = (1 << card for card in range(hand.bit_length()) if (hand & ~cards) >> card & 1)
        cards |= next(card for card in left if cards_as_typed(card, position) == (wanted,))
    return cards


def cases_in(record: GameRecord) -> Iterator[Case]:
    deal_events = [at for at, event in enumerate(record.events) if event.kind == "deal"]
    for decision, game, cards in positions_of(record):
        g = game[0]
        if len(distinct_moves(g)) == 1:
            continue
        event = deal_events[decision.deal] + 1 + int(g["logged"])
        if g["task"] != WHOLE_GAME:  # It cannot be typed, and it has no unknown cards.
            yield Case(decision, event, decision.view, Position(game), cards)
            continue
        unknown = unknown_in(record, decision.deal)._replace(tens=0)
        view = unknown.view(view_of(g, int(g["turn"]), record.game.rules))
        position = typed_position(view)
        made = _cards_in(position, unknown.spell_all(names(cards)))
        yield Case(decision, event, view, position, made)


def _kept(case: Case) -> list[str]:
    view = case.view
    if view.phase == "play":
        played = [card for seat, card in view.plays if seat == view.seat and card != "go"]
        return [*view.hand, *played]
    g = case.position.game[0]
    return list(cards_as_typed(int(g["hand"][g["turn"]]) & ~case.cards, case.position))


def _with_suits(case: Case, suits: Mapping[str, str], starter: str | None) -> Case | None:
    """With a suit for one kept card of each of these ranks. None if such a card is elsewhere."""
    view = case.view
    unused = dict(suits)

    def suited(card: str) -> str:
        return card + unused.pop(card, "")

    made = cards_as_typed(case.cards, case.position)
    others = list(view.hand)
    for card in made:
        others.remove(card)
    others = [suited(card) for card in others]
    if view.phase == "play":
        made = tuple(map(suited, made))
    plays = tuple((seat, suited(card) if seat == view.seat else card) for seat, card in view.plays)
    view = dataclasses.replace(view, hand=(*others, *made), plays=plays, starter=starter)
    try:
        position = typed_position(view)
    except CribbageError:
        return None
    return case._replace(view=view, position=position, cards=_cards_in(position, made))


def _with_a_flush(case: Case) -> Iterator[Case | None]:
    kept = _kept(case)
    bare = [card for card in kept if card in RANK_LETTERS]
    has_a_pair = len({card[0] for card in kept}) < len(kept)
    if has_a_pair or not bare or not case.view.rules.flushes:
        return
    for suit in SUIT_LETTERS:
        if all(card in bare or card.endswith(suit) for card in kept):
            yield _with_suits(case, dict.fromkeys(bare, suit), case.view.starter)


def _with_nobs_settled(case: Case, has_nobs: bool) -> Iterator[Case | None]:
    starter = case.view.starter
    jack = next((card for card in _kept(case) if card.startswith("J")), None)
    if starter is None or starter == UNSEEN or jack is None:
        return
    if starter not in RANK_LETTERS and jack not in RANK_LETTERS:
        return
    for jacks_suit in jack[1:] or SUIT_LETTERS:
        for starters_suit in starter[1:] or SUIT_LETTERS:
            if (jacks_suit == starters_suit) == has_nobs:
                yield _with_suits(
                    case, {jack: jacks_suit} if jack == "J" else {}, starter[0] + starters_suit
                )


def with_other_suits(case: Case) -> Iterator[Case]:
    """The case as its player may have seen it, where suits that were not written could matter."""
    for ways in (
        _with_a_flush(case),
        _with_nobs_settled(case, True),
        _with_nobs_settled(case, False),
    ):
        yield from itertools.islice(filter(None, ways), 1)
