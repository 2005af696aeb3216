"""From a move as typed to the kernel's cards or points, or to the reason why it is illegal."""

import re
from typing import Any

from cribbage_env.errors import CribbageError, IllegalMove, quoted, whole_number
from cribbage_env.kernel.actions import MAX_ACTIONS, as_shown, claim_action
from cribbage_env.kernel.cards import CARDS, MAX_COUNT, RANKS, of_rank, rank_of, value_of
from cribbage_env.kernel.show import MAX_SHOW
from cribbage_env.kernel.state import DISCARD, PLAY, RANKS_ALONE, Record, discard_size
from cribbage_env.kernel.turns import is_legal, legal_cards
from cribbage_env.notation import NAMES, Face, names, parse, to_set
from cribbage_env.view import is_claiming


def _refusal(g: Record, cards: int) -> str:
    """Why the kernel refuses a move that has the right number of cards."""
    seat = g["turn"]
    if missing := cards & ~int(g["hand"][seat]):
        held = " ".join(names(g["hand"][seat]))
        return f"seat {seat} does not hold {' or '.join(names(missing))}; it holds {held}"
    card = cards.bit_length() - 1
    count = g["count"] + value_of(rank_of(card))
    return f"{NAMES[card]} would take the count from {g['count']} to {count}, past {MAX_COUNT}"


def _read_claim(claim: object) -> int:
    if isinstance(claim, tuple | list) and len(claim) == 1:
        (claim,) = claim
    if isinstance(claim, str) and re.fullmatch(r"[0-9]{1,9}", claim.strip()):
        claim = int(claim)
    try:
        return whole_number("a claim", claim, 0, MAX_SHOW)
    except CribbageError as error:
        raise IllegalMove(str(error)) from None


def _alike(face: Face) -> int:
    """The cards of this rank, or every ten-card for an x."""
    return sum(of_rank(rank) for rank in range(RANKS) if face.fits(Face(rank, None)))


def read_move(g: Record, move: Any) -> int:
    """The cards of a legal move, or the points of a claim. Anything else raises `IllegalMove`."""
    if is_claiming(g):
        return _read_claim(move)
    if g["phase"] > PLAY:
        raise IllegalMove("the game is over")
    try:
        if g["phase"] == DISCARD:
            cards = to_set(parse(move, "a discard", (discard_size(g),)))
        else:
            (face,) = parse(move, "a play", (1,))
            held = int(g["hand"][g["turn"]]) & _alike(face)
            if face.suit is None and not held:
                raise CribbageError(f"seat {g['turn']} holds no {face.typed}")
            cards = held & -held if face.suit is None else to_set([face])
    except CribbageError as error:
        raise IllegalMove(str(error)) from None
    if not is_legal(g, cards):
        raise IllegalMove(_refusal(g, cards))
    return cards


def action_refusal(g: Record, action: object) -> str:
    """Why an environment's action is illegal."""
    if is_claiming(g):
        why = f"a claim is an action from {claim_action(g, 0)} to {claim_action(g, MAX_SHOW)}"
    elif g["phase"] > PLAY:
        why = "the game is over"
    elif g["phase"] == DISCARD and g["players"] == 2:
        why = f"a discard of two cards is an action from {CARDS} to {MAX_ACTIONS - 1}"
    elif not isinstance(action, int) or not 0 <= action < CARDS:
        why = f"a card is an action from 0 to {CARDS - 1}"
    elif g["task"] == RANKS_ALONE:
        allowed = as_shown(g, legal_cards(g))
        why = f"the mask allows only {[card for card in range(CARDS) if allowed >> card & 1]}"
    else:
        why = _refusal(g, 1 << action)
    return f"action {quoted(action)} is illegal: {why}"
