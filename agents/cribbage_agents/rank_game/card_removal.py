"""How often a hand meets the other seat's range, given that no card can be in both hands."""

from cribbage_agents.rank_game.hands import FITTING, OF_RANK, ORDERS, WITH_RANK
from cribbage_agents.rank_game.tree import draw_hand, hands_at, unplayed
from cribbage_env.kernel.cards import RANKS
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import Array, Record

_ROUNDING = 1e-12


@compiled
def counterfactual_reach(node: Record, seat: int, hand: int, other_reach: Array) -> float:
    """How often a seat would be at a node with a hand, if it always played its way there."""
    ways, deck = draw_hand(node["deck"], node["held"][seat], hand)
    total = 0.0
    for theirs in range(hands_at(node, 1 - seat) if ways else 0):
        total += other_reach[theirs] * draw_hand(deck, node["held"][1 - seat], theirs)[0]
    return total * ways * node["ways"]


@inlined
def _hands_that_hold(node: Record, seat: int, reach: Array, sums: Array) -> None:
    """Add to `sums[n, hand]` the reach of all the seat's hands that hold n given cards."""
    held = int(node["held"][seat])
    for hand in range(hands_at(node, seat)):
        sums[held, hand] = reach[hand] * ORDERS[held, hand]
    for cards in range(held - 1, -1, -1):
        share = 1 / (held - cards)
        for rank in range(RANKS):
            left = unplayed(node["deck"], rank)
            for hand in range(FITTING[cards, 0]):
                ways = share * (left - OF_RANK[cards, rank, hand])
                sums[cards, hand] += ways * sums[cards + 1, WITH_RANK[cards, rank, hand]]


@compiled
def counterfactual_reaches(
    node: Record, seat: int, other_reach: Array, sums: Array, out: Array
) -> None:
    """`counterfactual_reach` for every hand, by inclusion and exclusion of the cards shared.

    That takes far less time than trying each hand against each. `sums` is scratch, [5, hands].
    """
    held = int(node["held"][seat])
    for cards in range(max(held, node["held"][1 - seat]) + 1):
        for hand in range(FITTING[cards, 0]):
            sums[cards, hand] = 0.0
    _hands_that_hold(node, 1 - seat, other_reach, sums)
    for cards in range(held):
        for hand in range(FITTING[cards + 1, 0] if cards % 2 == 0 else 0):
            sums[cards + 1, hand] *= -1
        share = 1 / (held - cards)
        for rank in range(RANKS):
            for hand in range(FITTING[cards, 0]):
                ways = share * (OF_RANK[cards, rank, hand] + 1)
                sums[cards + 1, WITH_RANK[cards, rank, hand]] += ways * sums[cards, hand]
    for hand in range(hands_at(node, seat)):
        met = sums[held, hand] if sums[held, hand] > _ROUNDING * sums[0, 0] else 0.0
        out[hand] = met * draw_hand(node["deck"], held, hand)[0] * node["ways"]
