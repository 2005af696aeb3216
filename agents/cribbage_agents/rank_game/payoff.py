"""What the end of the play is worth to the dealer: its net pegging, or its value on the board.

By the last card both hands are known, so the show is only a table to look up. What their ranks
leave out (flushes, nobs and the crib) is averaged into that table.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.engine.deal_end import values_by_needs
from cribbage_agents.rank_game.hands import DEALER, PONE, SHOW_POINTS
from cribbage_agents.rank_game.start import MOST_PEGGED, Start
from cribbage_agents.rank_game.tree import unplayed
from cribbage_env.kernel.cards import JACK, KEPT
from cribbage_env.kernel.jit import inlined
from cribbage_env.kernel.show import MAX_SHOW
from cribbage_env.kernel.state import Array

CRIB = 2  # After the pone's hand and the dealer's.
NOBS, FLUSH, FIVE_FLUSH = range(3)
_SUIT_POINTS = KEPT + 3  # From none to a flush of five with nobs.
_SPAN = MOST_PEGGED + MAX_SHOW + 1
_WITH_SUITS = _SPAN + _SUIT_POINTS - 1
MOST_POINTS = _WITH_SUITS + MAX_SHOW + _SUIT_POINTS  # More than it can score in a deal.
_GAINS = np.arange(MOST_POINTS, dtype=np.float64)
# A seat's points in the deal, to go with tables of final values.
PONE_POINTS, DEALER_POINTS = np.meshgrid(_GAINS, _GAINS, indexing="ij")


class Show(NamedTuple):
    """The odds of all that the show depends on, beside the ranks of the two hands."""

    starters: Array  # The ranks that may have been cut.
    cribs: Array  # [starter, hand]: the chance that the crib has these ranks.
    suits: Array  # [PONE or DEALER or CRIB, hand, NOBS or FLUSH or FIVE_FLUSH]: its chance.


class Payoff(NamedTuple):
    finals: Array  # [pone's points, dealer's points]: the value of a deal that ends with these.
    needs: tuple[int, int]  # The points that put each seat out.
    starters: Array  # None of them, if the show does not count.
    place: Array  # [seat, hand, starter]: its row or column of `shown`, before any pegging.
    shown: Array  # [starter, row, column]: the mean value, over the shows that leave the pone in.
    pone_out: Array  # [starter, row]: the chance of the other shows.


def finals_shape(start: Start) -> tuple[int, ...]:
    return tuple(min(need + 1, MOST_POINTS) for need in start.needs)


def final_values(start: Start, reward: int, board: BoardValues) -> Array:
    """The dealer's value, by each seat's points in the deal, up to those that put it out."""
    pone_need, dealer_need = start.needs
    by_needs = values_by_needs(start.blank(), reward, board, max(start.needs))
    by_points = by_needs.T[pone_need::-1, dealer_need::-1]
    return by_points[:MOST_POINTS, :MOST_POINTS].copy()


def _suit_points(suits: Array, starter: int) -> Array:
    """[row of `suits`, points]: the chance of scoring so many for a flush and nobs."""
    flush, nobs = np.zeros((len(suits), _SUIT_POINTS)), suits[:, [NOBS]] * (starter != JACK)
    flush[:, KEPT], flush[:, KEPT + 1] = suits[:, FLUSH], suits[:, FIVE_FLUSH]
    flush[:, 0] = 1 - flush.sum(axis=1)
    return (1 - nobs) * flush + nobs * np.roll(flush, 1, axis=1)


def _adding(chances: Array, length: int) -> Array:
    """A matrix that averages a table over some more points, with `length` rows for each mix."""
    mixes, most = chances.shape
    matrix, rows = np.zeros((mixes, length, length + most - 1)), np.arange(length)[:, None]
    matrix[:, rows, rows + np.arange(most)] = chances[:, None]
    return matrix.reshape(mixes * length, -1)


def _crib_points(show: Show, number: int) -> Array:
    starter = show.starters[number]
    chances = show.cribs[number, :, None] * _suit_points(show.suits[CRIB], starter)
    points = SHOW_POINTS[:, [starter]] + np.arange(_SUIT_POINTS)
    return np.bincount(points.ravel(), chances.ravel(), MAX_SHOW + _SUIT_POINTS)


def _padded(finals: Array) -> Array:
    return np.pad(finals, [(0, MOST_POINTS - length) for length in finals.shape], "edge")


def pegging_payoff(start: Start, finals: Array = DEALER_POINTS - PONE_POINTS) -> Payoff:
    """A payoff that leaves the show out: by default, the dealer's pegging less the pone's."""
    pone, dealer = finals_shape(start)
    return Payoff(
        finals=_padded(finals[:pone, :dealer]),
        needs=start.needs,
        starters=np.zeros(0, np.int64),
        place=np.zeros((0, 0, 0), np.uint16),
        shown=np.zeros((0, 0, 0)),
        pone_out=np.zeros((0, 0)),
    )


def board_payoff(start: Start, finals: Array, show: Show) -> Payoff:
    """A payoff that counts the pone's hand, and then the dealer's hand and the crib."""
    payoff, shown, pone_out = pegging_payoff(start, finals), [], []
    out = np.arange(_WITH_SUITS) >= payoff.needs[PONE]
    # Hands with the same odds of a flush and nobs share their rows and columns.
    kinds, kind_of = np.unique(show.suits[:CRIB].reshape(-1, 3), axis=0, return_inverse=True)
    for number, starter in enumerate(show.starters):
        crib = _adding(_crib_points(show, number)[None], _WITH_SUITS)
        after_hands = (payoff.finals[:_WITH_SUITS, : crib.shape[1]] * ~out[:, None]) @ crib.T
        suits = _adding(_suit_points(kinds, starter), _SPAN)
        shown.append(suits @ after_hands @ suits.T)
        pone_out.append(suits @ out)
    place = _SPAN * kind_of.reshape(2, -1, 1) + SHOW_POINTS[:, show.starters]
    return payoff._replace(
        starters=show.starters,
        place=place.astype(np.uint16, order="C"),
        shown=np.array(shown),
        pone_out=np.array(pone_out),
    )


@inlined
def with_starter(
    payoff: Payoff, starter: int, places: tuple[int, int], pegged: tuple[int, int]
) -> float:
    """The value of a deal with this pegging, these places in `shown` and this of the starters."""
    over = pegged[PONE] >= payoff.needs[PONE] or pegged[DEALER] >= payoff.needs[DEALER]
    if over or len(payoff.starters) == 0:
        return payoff.finals[pegged]
    row = places[PONE] + pegged[PONE]
    column = places[DEALER] + pegged[DEALER]
    lost = payoff.finals[MOST_POINTS - 1, pegged[DEALER]]
    return payoff.shown[starter, row, column] + lost * payoff.pone_out[starter, row]


@inlined
def final_payoff(
    payoff: Payoff, deck: int, hands: tuple[int, int], pegged: tuple[int, int]
) -> float:
    """The mean value of a deal with this pegging, over the starters that are left in the deck."""
    if len(payoff.starters) == 0:
        return payoff.finals[pegged]
    total = 0.0
    cards = 0
    for starter in range(len(payoff.starters)):
        ways = unplayed(deck, payoff.starters[starter]) if len(payoff.starters) > 1 else 1
        row = int(payoff.place[PONE, hands[PONE], starter])
        column = int(payoff.place[DEALER, hands[DEALER], starter])
        total += ways * with_starter(payoff, starter, (row, column), pegged)
        cards += ways
    return total / cards
