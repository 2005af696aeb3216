"""From a seat's view to the environments' observation, so that a model can sit down as a bot."""

import numpy as np

from cribbage_env import position, spaces
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel import single
from cribbage_env.kernel.cards import KEPT, NO_CARD, rank_of
from cribbage_env.kernel.pegging import EMPTY_PILE, laid_on
from cribbage_env.kernel.state import DISCARD, PLAY, PLAYED, SAID_GO, SHOW, Array, Record
from cribbage_env.notation import NAMES
from cribbage_env.view import View

_NUMBERS = {name: card for card, name in enumerate(NAMES)}
_PHASES = {"discard": DISCARD, "play": PLAY, "claim": SHOW}


def _set_of(cards: tuple[str, ...]) -> int:
    return sum(1 << _NUMBERS[card] for card in cards)


def _place(view: View, seat: int) -> int:
    """How many seats discard and show before this one."""
    return (seat - view.dealer - 1) % view.rules.players


def _set_hands(g: Record, view: View) -> None:
    """The other seats get the right number of cards. The observation shows no more of them."""
    for seat in range(view.rules.players):
        earlier = _place(view, seat) < _place(view, view.seat)
        dealt = KEPT if earlier or view.phase != "discard" else view.rules.hand_size
        played = sum(who == seat and card != "go" for who, card in view.plays)
        g["hand"][seat] = (1 << (dealt - played)) - 1
    g["hand"][view.seat] = _set_of(view.hand)
    if view.starter is not None:
        g["starter"], g["discards"][view.dealer] = _NUMBERS[view.starter], 1
    g["discards"][view.seat] = _set_of(view.discards)


def _set_play(g: Record, view: View) -> None:
    pile, counting = EMPTY_PILE, False
    for at, (seat, card) in enumerate(view.plays):
        g["log_kind"][at], g["log_seat"][at] = SAID_GO if card == "go" else PLAYED, seat
        g["log_card"][at] = _NUMBERS.get(card, NO_CARD)
        if card in view.pile:
            pile, counting = laid_on(pile, rank_of(_NUMBERS[card])), True
        elif counting:
            g["said_go"] |= 1 << seat
    g["logged"], g["pile"], g["count"] = len(view.plays), pile, view.count


def observe(view: View) -> dict[str, Array]:
    """The `observation` and `action_mask` that the environments give the seat in turn.

    The actions that the mask allows are the moves of `view.legal`, in the same order.
    """
    if not isinstance(view, View):
        raise CribbageError(f"observe() takes a View, such as game.view(0), not {quoted(view)}")
    if not view.legal:
        raise CribbageError(f"observe() needs the view of the seat in turn, not seat {view.seat}'s")
    rules = view.rules
    games = position.blank(rules, dealer=view.dealer, scores=view.scores)
    g = games[0]
    g["turn"], g["phase"] = view.seat, _PHASES[view.phase]
    _set_hands(g, view)
    _set_play(g, view)
    if view.showing:
        g["claims"] = rules.players if view.showing_crib else _place(view, view.seat)
        g["crib"] = g["kept"][view.seat] = _set_of(view.showing)
    length, action_count = spaces.sizes(rules)
    seen, mask = np.empty(length, np.uint8), np.empty(action_count, np.int8)
    single.observe(games, view.seat, seen, mask)
    return {"observation": seen, "action_mask": mask}
