"""The last cards of a two-player play, laid in a given order.

The lookahead plays a few hundred such endings for one decision, so they are played on bare ranks
and not on the kernel's records. What each card and each go pegs is still the kernel's to say.
"""

from typing import NamedTuple

from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import MAX_COUNT, RANKS, rank_of, value_of, without_lowest
from cribbage_env.kernel.go import call_points, go_points, last_player_leads
from cribbage_env.kernel.jit import inlined
from cribbage_env.kernel.pegging import (
    EMPTY_PILE,
    count_points,
    laid_on,
    pair_points,
    peg_points,
    under_top,
)
from cribbage_env.kernel.state import Record

NONE = RANKS  # In place of a rank: no card, or no reply.


class LastCards(NamedTuple):
    """The ranks that a seat still holds. It plays the first of them that fits."""

    first: int
    second: int


class Points(NamedTuple):
    ours: int
    theirs: int


class PlayState(NamedTuple):
    """Where the current count stands."""

    pile: int
    total: int
    we_played_last: bool
    go_was_said: bool


@inlined
def lowest_rank(cards: int) -> int:
    return rank_of(lowest(cards)) if cards else NONE


@inlined
def lowest_two(cards: int) -> LastCards:
    return LastCards(lowest_rank(cards), lowest_rank(without_lowest(cards)))


@inlined
def fits(rank: int, count: int) -> bool:
    return rank != NONE and count + value_of(rank) <= MAX_COUNT


@inlined
def with_card(state: PlayState, rank: int, ours: bool) -> PlayState:
    pile = laid_on(state.pile, rank)
    return PlayState(pile, state.total + value_of(rank), ours, state.go_was_said)


@inlined
def _first_that_fits(cards: LastCards, count: int) -> tuple[int, LastCards]:
    """That rank, or `NONE`, and the cards that are then left."""
    if fits(cards.first, count):
        return cards.first, LastCards(cards.second, NONE)
    if fits(cards.second, count):
        return cards.second, LastCards(cards.first, NONE)
    return NONE, cards


@inlined
def _peg_points(pile: int, count: int, rank: int, ordered: bool) -> int:
    """Most of the last cards fall on piles too short for a run, which is slow to look for."""
    if under_top(pile):
        return peg_points(pile, count, rank, ordered)
    return count_points(count + value_of(rank)) + pair_points(pile, rank)


@inlined
def play_out(
    g: Record, state: PlayState, ours: LastCards, theirs: LastCards, needs: Points
) -> Points:
    """What each seat pegs by the rules of `g`, until the cards run out or one has pegged out."""
    pile, count, we_played_last, go_was_said = state
    a_call_pegs = call_points(g, 0, False) > 0  # If not, none needs following.
    we_peg = 0
    they_peg = 0
    while we_peg < needs.ours and they_peg < needs.theirs:
        our_rank, our_rest = _first_that_fits(ours, count)
        their_rank, their_rest = _first_that_fits(theirs, count)

        if our_rank == NONE and their_rank == NONE:
            cards_are_left = ours.first != NONE or theirs.first != NONE
            go = go_points(g, count, go_was_said, cards_are_left)
            we_peg += go if we_played_last else 0
            they_peg += 0 if we_played_last else go
            if not cards_are_left:
                break
            if last_player_leads(g, count):
                we_played_last = not we_played_last  # So that the turn comes back to it.
            pile = EMPTY_PILE
            count = 0
            go_was_said = False
            continue

        we_play = their_rank == NONE or (our_rank != NONE and not we_played_last)
        rank = our_rank if we_play else their_rank
        points = _peg_points(pile, count, rank, g["ordered_runs"])
        if a_call_pegs and we_play == we_played_last:
            passed_over = theirs if we_play else ours
            if passed_over.first != NONE:  # It holds cards, so it says go.
                points += call_points(g, count, go_was_said)
                go_was_said = True
        pile = laid_on(pile, rank)
        count += value_of(rank)
        we_played_last = we_play
        if we_play:
            we_peg += points
            ours = our_rest
        else:
            they_peg += points
            theirs = their_rest
    return Points(we_peg, they_peg)
