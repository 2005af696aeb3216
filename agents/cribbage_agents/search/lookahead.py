"""Expectimax over the last cards of a two-player play.

Once the other seat holds two cards or fewer, each hand that it may hold is played out after each
move, and the show is counted. Its reply leans towards the card that pegs more, and we choose the
order of our last two cards once we have seen that reply.
"""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import own_show, to_go
from cribbage_agents.engine.evaluator import (
    Estimate,
    Evaluator,
    Measure,
    MoveValues,
    Position,
)
from cribbage_agents.engine.moves import distinct_moves
from cribbage_agents.search.lookahead_ending import (
    NONE,
    LastCards,
    PlayState,
    Points,
    fits,
    lowest_two,
    play_out,
    with_card,
)
from cribbage_agents.search.lookahead_hands import (
    HiddenCards,
    as_range,
    new_hidden_cards,
    ranks_of_card,
    weigh_hands,
)
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import RANKS, only, rank_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import peg_points
from cribbage_env.kernel.state import PLAY, Array, Record
from cribbage_env.kernel.turns import show_owner

_POINT_WEIGHT = 2e-4  # Beside the table's values. It settles their ties.
_GREED = 1.5  # The log odds by which the other seat prefers a card, for each point that it pegs.
_NEGLIGIBLE = 5e-4  # A hand of two cards that is less likely is not played out.


class LookaheadTables(NamedTuple):
    """What the lookahead knows. lookahead_fit.py fits them, and a weights file keeps them."""

    kept: Array  # [deals, hand of four ranks]: how much likelier it is to be kept than drawn.
    value: Array  # [dealer's need, pone's need]: the dealer's, when only the crib is left to count.
    slope: Array  # Likewise: about what a point is worth.
    book: Array  # The opening book, or `NO_BOOK`.


class ReplyValues(NamedTuple):
    """What follows one move, by the rank of the other seat's reply, or `NONE`."""

    chance: Array
    gain: Array  # What the rest of the play then adds to our value.
    liking: Array  # The odds of that reply beside another card, or 0 if it cannot be made.
    gain_by_order: Array  # [order of our last two cards, reply]: its gain times its chance.


class Standing(NamedTuple):
    """What turns an ending's pegging into a value."""

    needs: Points
    we_deal: bool
    we_show_first: bool


def new_reply_values() -> ReplyValues:
    chance, gain, liking = np.zeros((3, RANKS + 1))
    return ReplyValues(chance, gain, liking, np.zeros((2, RANKS + 1)))


@inlined
def is_ending(g: Record) -> bool:
    """Few enough cards are left, in a play of two seats."""
    return size(g["hand"][1 - g["turn"]]) <= 2 and size(g["hand"][g["turn"]]) <= 3


@inlined
def standing_of(g: Record, tables: LookaheadTables, use_scores: bool) -> Standing:
    most = len(tables.value) - 1
    needs = Points(min(to_go(g, 0, use_scores), most), min(to_go(g, 1, use_scores), most))
    return Standing(needs, g["turn"] == g["dealer"], g["turn"] == show_owner(g, 0))


@inlined
def point_worth(g: Record, tables: LookaheadTables, use_scores: bool) -> float:
    """About what one point adds to a value."""
    needs, we_deal, _ = standing_of(g, tables, use_scores)
    if we_deal:
        return float(tables.slope[needs.ours, needs.theirs] + _POINT_WEIGHT)
    return float(tables.slope[needs.theirs, needs.ours] + _POINT_WEIGHT)


@inlined
def _count_hands(
    first_need: int, first_hand: int, next_need: int, next_hand: int
) -> tuple[int, int]:
    """What two seats need after showing in this order. Nothing counts once one of them is out."""
    if next_need > 0:
        first_need -= first_hand
    if first_need > 0:
        next_need -= next_hand
    return max(first_need, 0), max(next_need, 0)


@inlined
def value_after(table: Array, standing: Standing, pegged: Points, hands: Points) -> float:
    """Ours, after this pegging and the two hands."""
    our_need = standing.needs.ours - pegged.ours
    their_need = standing.needs.theirs - pegged.theirs
    if standing.we_show_first:
        our_need, their_need = _count_hands(our_need, hands.ours, their_need, hands.theirs)
    else:
        their_need, our_need = _count_hands(their_need, hands.theirs, our_need, hands.ours)
    value = table[our_need, their_need] if standing.we_deal else -table[their_need, our_need]
    return float(value + _POINT_WEIGHT * (pegged.ours - pegged.theirs))


@inlined
def _start_replies(g: Record, state: PlayState, game_goes_on: bool, replies: ReplyValues) -> None:
    for rank in range(RANKS + 1):
        replies.chance[rank] = 0.0
        replies.gain_by_order[0, rank] = 0.0
        replies.gain_by_order[1, rank] = 0.0
        replies.liking[rank] = 0.0
        if game_goes_on and fits(rank, state.total):
            points = peg_points(state.pile, state.total, rank, g["ordered_runs"])
            replies.liking[rank] = math.exp(_GREED * points)


@inlined
def _chance_to_play_first(liking: Array, first: int, second: int) -> float:
    """That a seat with these cards plays the first before the second."""
    both = liking[first] + liking[second]
    if both:
        return float(liking[first] / both)
    return 1.0 if second == NONE else 0.5  # Neither fits, and either may be led next.


@inlined
def _order_matters(cards: LastCards, count: int) -> bool:
    if cards.second == NONE or cards.second == cards.first:
        return False
    return fits(cards.first, count) == fits(cards.second, count)


@inlined
def _choose_orders(replies: ReplyValues) -> None:
    for reply in range(RANKS + 1):
        best = max(replies.gain_by_order[0, reply], replies.gain_by_order[1, reply])
        replies.gain[reply] = best / replies.chance[reply] if replies.chance[reply] else 0.0


@compiled
def try_move(
    g: Record,
    card: int,
    use_scores: bool,
    tables: LookaheadTables,
    hidden: HiddenCards,
    replies: ReplyValues,
) -> None:
    """Write the `replies` to a card, over the cards that `weigh_hands` has found may be hidden."""
    standing = standing_of(g, tables, use_scores)
    held = size(g["hand"][1 - g["turn"]])
    least_chance = _NEGLIGIBLE if held == 2 else 0.0
    our_hand = own_show(g)
    low_first = lowest_two(g["hand"][g["turn"]] & ~only(card))
    high_first = LastCards(low_first.second, low_first.first)

    now = PlayState(g["pile"], g["count"], False, g["said_go"] != 0)
    pegged = peg_points(now.pile, now.total, rank_of(card), g["ordered_runs"])
    after_move = with_card(now, rank_of(card), True)
    _start_replies(g, after_move, pegged < standing.needs.ours, replies)

    for first in ranks_of_card(1, held):
        reply = first if replies.liking[first] else NONE
        state = after_move
        conceded = 0
        if reply != NONE:
            conceded = peg_points(state.pile, state.total, reply, g["ordered_runs"])
            state = with_card(state, reply, False)
        needs = Points(standing.needs.ours - pegged, standing.needs.theirs - conceded)
        we_have_a_choice = _order_matters(low_first, state.total)

        for second in ranks_of_card(2, held):
            plays_first = _chance_to_play_first(replies.liking, first, second)
            chance = hidden.chance[first, second] * plays_first
            if not chance or chance < least_chance:
                continue
            replies.chance[reply] += chance
            theirs = LastCards(first, second) if reply == NONE else LastCards(second, NONE)
            hands = Points(our_hand, hidden.show[first, second])
            without_pegging = value_after(tables.value, standing, Points(0, 0), hands)
            gain = 0.0
            for order in range(2):
                if order == 0 or we_have_a_choice:
                    ours = low_first if order == 0 else high_first
                    rest = play_out(g, state, ours, theirs, needs)
                    in_all = Points(pegged + rest.ours, conceded + rest.theirs)
                    gain = value_after(tables.value, standing, in_all, hands) - without_pegging
                replies.gain_by_order[order, reply] += chance * gain
    _choose_orders(replies)


@dataclasses.dataclass(frozen=True)
class Lookahead(Evaluator):
    """Its error is not known, since it rests on a simple model of the other seat."""

    tables: LookaheadTables
    use_scores: bool = True

    def applies(self, position: Position) -> bool:
        g = position.game[0]
        if g["players"] != 2 or g["phase"] != PLAY:
            return False
        return position.knows_starter and position.knows_discards and is_ending(g)

    def evaluate(self, position: Position) -> MoveValues:
        g = position.game[0]
        hidden = new_hidden_cards()
        weigh_hands(g, self.use_scores, self.tables.kept, self.tables.book, hidden)
        moves = distinct_moves(g)
        replies = new_reply_values()
        gains = []
        for move in moves.tolist():
            try_move(g, lowest(move), self.use_scores, self.tables, hidden, replies)
            gains.append(np.average(replies.gain, weights=replies.chance))
        points = np.array(gains) / point_worth(g, self.tables, self.use_scores)
        other = 1 - int(g["turn"])
        return MoveValues(
            method="lookahead",
            moves=moves,
            estimates={Measure.OWN_SCALE: Estimate.with_margin(points, math.inf)},
            ranges={other: as_range(hidden, size(g["hand"][other]))},
        )
