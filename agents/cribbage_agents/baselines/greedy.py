"""`greedy`: the best hand and the most points now, with no thought for the crib or the reply."""

from cribbage_agents.baselines.odds import show_total
from cribbage_env.kernel.actions import split, split_count
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import of_rank, only, rank_of
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.pegging import peg_points
from cribbage_env.kernel.state import Record
from cribbage_env.kernel.turns import legal_cards


@compiled
def discard(g: Record) -> int:
    """Keep the best mean show. Ties go to the first of the legal moves."""
    best, most = 0, -1
    for index in range(split_count(g)):
        thrown = split(g, index)
        total = show_total(g, g["hand"][g["turn"]] & ~thrown)
        if total > most:
            best, most = thrown, total
    return best


@compiled
def play(g: Record) -> int:
    """Peg the most at once. Ties go to the highest rank."""
    best, most = 0, -1
    cards = legal_cards(g)
    while cards:
        card = lowest(cards)
        points = peg_points(g["pile"], g["count"], rank_of(card), g["ordered_runs"])
        if points >= most:
            best, most = only(card), points
        cards &= ~of_rank(rank_of(card))
    return best
