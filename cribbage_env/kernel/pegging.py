"""What a card pegs in the play.

A pile is the ranks of one count in one integer: four bits a card, holding rank + 1, the newest
card lowest. The longest count has 13 cards, so it fits. The cards are random, so the code
avoids branches on them, which the processor would mispredict.
"""

from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import MAX_COUNT, value_of
from cribbage_env.kernel.jit import inlined

EMPTY_PILE = 0
LONGEST_RUN = 7  # Ace to seven is 28.
_SHORTEST_RUN = 3
_RARE_LENGTH = 5  # Few counts get so many cards, so a branch on that is predicted well.
_SLOT = 4
_THREE_SLOTS = 0x111
_SLOT_BITS = 0b1111


@inlined
def laid_on(pile: int, rank: int) -> int:
    return (int(pile) << _SLOT) | (int(rank) + 1)


@inlined
def top_rank(pile: int) -> int:
    """The newest card's rank, or -1 for an empty pile."""
    return (int(pile) & _SLOT_BITS) - 1


@inlined
def under_top(pile: int) -> int:
    return int(pile) >> _SLOT


@inlined
def count_points(count: int) -> int:
    return 2 if count == 15 or count == MAX_COUNT else 0


@inlined
def matching(pile: int, rank: int) -> int:
    """How many cards of this rank lie on top of the pile."""
    differences = int(pile) ^ ((int(rank) + 1) * _THREE_SLOTS)
    return lowest(differences | (1 << (3 * _SLOT))) // _SLOT


@inlined
def pair_points(pile: int, rank: int) -> int:
    same = matching(pile, rank)
    return same * (same + 1)


@inlined
def _run_in_any_order(pile: int, rank: int) -> int:
    """With a bit for each rank, n cards are a run only if their bits add up to a block of n."""
    total, longest = 1 << int(rank), 0
    for length in range(2, LONGEST_RUN + 1):
        if length == _RARE_LENGTH and pile == EMPTY_PILE:
            break
        total += (1 << (top_rank(pile) + 1)) >> 1
        block = (total & -total) * ((1 << length) - 1)
        if length >= _SHORTEST_RUN:
            longest = length if total == block else longest
        pile = under_top(pile)
    return longest


@inlined
def _run_in_order(pile: int, rank: int) -> int:
    step = top_rank(pile) - rank
    length = 1
    while pile and abs(step) == 1 and top_rank(pile) == rank + step * length:
        length += 1
        pile = under_top(pile)
    return length if length >= _SHORTEST_RUN else 0


@inlined
def run_points(pile: int, rank: int, ordered: bool) -> int:
    return _run_in_order(pile, rank) if ordered else _run_in_any_order(pile, rank)


@inlined
def peg_points(pile: int, count: int, rank: int, ordered: bool) -> int:
    """The points for laying this rank on the pile, without the go."""
    for_count = count_points(count + value_of(rank))
    return for_count + pair_points(pile, rank) + run_points(pile, rank, ordered)
