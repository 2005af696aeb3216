"""`expert`: a strong club player's habits, with no learning."""

import math

from cribbage_agents.baselines.odds import (
    best_peg,
    crib_mean,
    crib_sign,
    may_hold,
    nearest_rival,
    need,
    own_show,
    reply_odds,
    show_total,
    unseen,
)
from cribbage_env.kernel.actions import split, split_count
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    RANKS,
    of_rank,
    only,
    playable,
    rank_of,
    value_of,
    without_lowest,
)
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import laid_on, peg_points
from cribbage_env.kernel.show import show_points
from cribbage_env.kernel.state import Record, after
from cribbage_env.kernel.turns import is_forced, legal_cards

_LOW_CARDS = playable(27)  # Aces to fours, which find gos and 31s.
_LOW_CARD_BONUS = 0.1
_USUAL_PEGGING = 2
_USUAL_DEAL = 17
_IN_REACH = 18
_GOING_OUT_BONUS = 16.0
_PEGGING_RANGE = 5
_TRAP_SHARE = 0.5  # Some points would have come anyway, and the rival is wary.
_ESTIMATED_GO = 1  # What it expects of a go or a last card, whatever the house rules say.
_HIGH_CARD_BONUS = 0.02  # Other things being equal, save the low cards.


@compiled
def _chance_to_go_out(g: Record, kept: int) -> float:
    """With the usual pegging, give or take a few points."""
    starters, chance = unseen(g), 0.0
    while starters:
        points = show_points(kept, lowest(starters), False, g["flushes"])
        chance += min(max((points + _USUAL_PEGGING - need(g, 0) + 2.5) / 4, 0.0), 1.0)
        starters = without_lowest(starters)
    return chance / size(unseen(g))


@inlined
def _keep_value(g: Record, thrown: int) -> float:
    kept = g["hand"][g["turn"]] & ~thrown
    hand = show_total(g, kept) / size(unseen(g))
    crib = crib_sign(g) * crib_mean(g, thrown)
    low_cards = size(kept & _LOW_CARDS)
    counts_first = crib_sign(g) < 0
    if need(g, 0) <= _PEGGING_RANGE and (not counts_first or nearest_rival(g) <= _PEGGING_RANGE):
        return low_cards + 0.1 * hand  # The play will decide it.
    if counts_first and need(g, 0) <= _IN_REACH and nearest_rival(g) <= _USUAL_DEAL:
        return hand + 0.5 * crib + _GOING_OUT_BONUS * _chance_to_go_out(g, kept)
    return hand + crib + _LOW_CARD_BONUS * low_cards


@compiled
def discard(g: Record) -> int:
    best, most = 0, -math.inf
    for index in range(split_count(g)):
        value = _keep_value(g, split(g, index))
        if value > most:
            best, most = split(g, index), value
    return best


@inlined
def _caution(g: Record) -> float:
    """What a rival's point costs, in our own points."""
    shown = own_show(g)
    if crib_sign(g) < 0 and shown >= need(g, 0):
        return 5.0  # We count out first, unless a rival pegs out.
    if (
        crib_sign(g) < 0
        and need(g, 0) - shown <= _PEGGING_RANGE
        and nearest_rival(g) > _PEGGING_RANGE
    ):
        return 0.4  # A few pegs will let us count out.
    if crib_sign(g) > 0 and shown >= need(g, 0) > _PEGGING_RANGE:
        return 3.0  # We win if they fall short.
    return 1.0 / (g["sides"] - 1)


@compiled
def _trap(g: Record, pile: int, count: int, left: int) -> float:
    """What we would peg after a reply that scores nothing: an ace after a ten on our four."""
    replies = may_hold(g, after(g, g["turn"], 1)) & playable(count)
    total = 0
    for rank in range(RANKS):
        ways = size(replies & of_rank(rank))
        if ways and peg_points(pile, count, rank, g["ordered_runs"]) == 0:
            total += ways * best_peg(g, laid_on(pile, rank), count + value_of(rank), left)
    return total / max(size(replies), 1)


@inlined
def _play_value(g: Record, card: int, caution: float) -> float:
    rank = rank_of(card)
    points = peg_points(g["pile"], g["count"], rank, g["ordered_runs"])
    if points >= need(g, 0):
        return math.inf
    reply, answer, stuck = reply_odds(g, card)
    left = g["hand"][g["turn"]] & ~only(card)
    pile, count = laid_on(g["pile"], rank), g["count"] + value_of(rank)
    alone = _ESTIMATED_GO + best_peg(g, pile, count, left)
    if g["players"] == 2:
        trap = (1 - stuck) * _trap(g, pile, count, left)
        later = answer + _TRAP_SHARE * trap + stuck * alone
    else:  # Others play before we can answer, and a go needs all of them stuck.
        later = stuck ** (g["players"] - 1) * alone
    return points + later - caution * reply + _HIGH_CARD_BONUS * value_of(rank)


@compiled
def play(g: Record) -> int:
    if is_forced(g):
        return legal_cards(g)
    best, most = 0, -math.inf
    cards, caution = legal_cards(g), _caution(g)
    while cards:
        card = lowest(cards)
        value = _play_value(g, card, caution)
        if value >= most:
            best, most = only(card), value
        cards &= ~of_rank(rank_of(card))
    return best
