"""From a seat's view to the environments' observation, so that a model can sit down as a bot."""

from collections.abc import Iterable

import numpy as np

from cribbage_env import position, spaces
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel import single
from cribbage_env.kernel.cards import KEPT, NO_CARD, only, rank_of
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.pegging import EMPTY_PILE, laid_on
from cribbage_env.kernel.state import (
    DISCARD,
    LOG_SIZE,
    OVER,
    PLAY,
    PLAYED,
    SHOW,
    Array,
    Games,
    Record,
    log,
    note_card,
    note_go,
)
from cribbage_env.notation import NAMES
from cribbage_env.view import View

_NUMBERS = {name: card for card, name in enumerate(NAMES)}
_PHASES = {"discard": DISCARD, "play": PLAY, "claim": SHOW}


def set_of(cards: Iterable[str]) -> int:
    return sum(1 << _NUMBERS[card] for card in cards)


def place_of(view: View, seat: int) -> int:
    """How many seats discard and show before this one."""
    return (seat - view.dealer - 1) % view.rules.players


def _set_hands(g: Record, view: View) -> None:
    """The other seats get the right number of cards. The observation shows no more of them."""
    for seat in range(view.rules.players):
        earlier = place_of(view, seat) < place_of(view, view.seat)
        dealt = KEPT if earlier or view.phase != "discard" else view.rules.hand_size
        played = [card for who, card in view.plays if who == seat and card != "go"]
        g["hand"][seat], g["kept"][seat] = ((1 << dealt) - 1) >> len(played), set_of(played)
    g["hand"][view.seat] = set_of(view.hand)
    if view.starter is not None:
        g["starter"], g["discards"][view.dealer] = _NUMBERS[view.starter], 1
    g["discards"][view.seat] = set_of(view.discards)


@compiled
def _note_plays(games: Games, plays: Array, in_pile: int) -> None:
    g = games[0]
    for i in range(len(plays)):
        seat, card = plays[i, 0], plays[i, 1]
        if card == NO_CARD:
            note_go(g, seat)
            continue
        note_card(g, seat, card)
        log(g, PLAYED, seat, card, 0)
        g["said_go"] *= g["pile"] != EMPTY_PILE  # Those were said in an earlier count.
        if only(card) & in_pile:
            g["pile"] = laid_on(g["pile"], rank_of(card))
    g["said_go"] *= g["pile"] != EMPTY_PILE


def _is_well_formed(view: View) -> bool:
    """A view can be built by hand, and the kernel checks nothing."""
    seats, laid = range(view.rules.players), [card for _, card in view.plays if card != "go"]
    cards = [*view.hand, *view.discards, *laid, *filter(None, [view.starter])]
    return (
        len(set(cards)) == len(cards)
        and {*cards, *view.pile, *view.showing} <= set(NAMES)
        and {view.seat, *(seat for seat, _ in view.plays)} <= set(seats)
        and len(laid) <= KEPT * len(seats)
        and len(view.plays) < LOG_SIZE
        and len(view.scores) == view.rules.sides
        and all(0 <= score <= view.rules.target for score in view.scores)
        and view.phase in ("discard", "play", "claim", "over")
    )


def record_of(view: View) -> Games:
    """A record, as an array of one, with what the seat knows of the cards and the play."""
    if not _is_well_formed(view):
        raise CribbageError("no deal fits this view")
    games = position.blank(view.rules, view.task, ranks=view.ranks, dealer=view.dealer)
    g = games[0]
    g["turn"], g["phase"], g["count"] = view.seat, _PHASES.get(view.phase, OVER), view.count
    g["scores"][: view.rules.sides] = view.scores
    _set_hands(g, view)
    plays = [(seat, _NUMBERS.get(card, NO_CARD)) for seat, card in view.plays]
    _note_plays(games, np.array(plays, np.int64).reshape(-1, 2), set_of(view.pile))
    return games


def observe(view: View) -> dict[str, Array]:
    """The `observation` and `action_mask` that the view's task gives the seat in turn.

    The actions that the mask allows are the moves of `view.legal`, in the same order.
    """
    if not isinstance(view, View):
        raise CribbageError(f"observe() takes a View, such as game.view(0), not {quoted(view)}")
    if not view.legal:
        raise CribbageError(f"observe() needs the view of the seat in turn, not seat {view.seat}'s")
    rules = view.rules
    games = record_of(view)
    g = games[0]
    if view.showing:
        g["claims"] = rules.players if view.showing_crib else place_of(view, view.seat)
        g["crib"] = g["kept"][view.seat] = set_of(view.showing)
    length, action_count = spaces.sizes(rules)
    seen, mask = np.empty(length, np.uint8), np.empty(action_count, np.int8)
    single.observe(games, view.seat, seen, mask)
    return {"observation": seen, "action_mask": mask}
