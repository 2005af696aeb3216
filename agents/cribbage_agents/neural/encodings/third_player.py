"""What the `replies` encoding adds for three players, where a second reply comes before our answer.

The second rival holds random cards that fit its gos, and scores if it can. We then take the most
that we can, with the chance of the go. The network learns how far the truth is from that.
"""

from typing import NamedTuple

import numpy as np

from cribbage_agents.baselines.odds import RANK_SET, chance_of_none, may_hold, own_show, to_go
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    MAX_COUNT,
    MAX_VALUE,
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
from cribbage_env.kernel.show import RANK_POINTS
from cribbage_env.kernel.state import Array, Record, after

MEANS = 7  # So many of a move's inputs are `_follow_reply`'s.
_NEAR_MISSES = 4
SHOW_WIDTH = 1 + _NEAR_MISSES
_RIVAL_WORTH = -0.5  # What a point of either rival's is worth to us.
_USUAL_HAND = 6
_NO_PLAY = RANKS  # In place of a rank.
_LANES = 16  # A loop over so many ranks, with no branches, compiles to whole vectors.


class Scratch(NamedTuple):
    """All but the last are by the rank of the second reply."""

    chance: Array
    conceded: Array  # What it pegs.
    answer: Array  # What our best card then pegs, or -1 if none fits.
    go: Array  # What the go is worth to us after that.
    tried_points: Array  # Like `answer`, for one card of ours.
    tried_stuck: Array  # `stuck` after that card.
    stuck: Array  # [whether the first rival played, and the second, count]: that neither can now.


class Decision(NamedTuple):
    """What all the moves of one decision share."""

    pools: tuple[int, int]  # The cards that each rival may hold.
    held: tuple[int, int]
    needs: tuple[int, int, int]  # Ours, ours after our hand is counted, and the second rival's.
    scratch: Scratch


def new_scratch() -> Scratch:
    chance, go, tried_stuck = np.zeros((3, _LANES))
    conceded, answer, tried_points = np.zeros((3, _LANES), np.int64)
    stuck = np.zeros((2, 2, MAX_COUNT + 1))
    return Scratch(chance, conceded, answer, go, tried_points, tried_stuck, stuck)


@compiled
def decision_of(g: Record, use_scores: bool, scratch: Scratch) -> Decision:
    first, second = after(g, g["turn"], 1), after(g, g["turn"], 2)
    pools = may_hold(g, first), may_hold(g, second)
    held = size(g["hand"][first]), size(g["hand"][second])
    for count in range(MAX_COUNT, -1, -1):
        if count >= MAX_COUNT - MAX_VALUE:  # Below that, too, every card fits.
            one = chance_of_none(playable(count), pools[0], held[0] - 1)
            other = chance_of_none(playable(count), pools[1], held[1] - 1)
        scratch.stuck[0, 0, count], scratch.stuck[0, 1, count] = 1.0, other
        scratch.stuck[1, 0, count], scratch.stuck[1, 1, count] = one, one * other
    need = to_go(g, 0, use_scores)
    shown = own_show(g)
    return Decision(pools, held, (need, need - shown, to_go(g, 2, use_scores)), scratch)


@inlined
def _weigh_second_replies(
    pile: int, count: int, pool: int, held: int, ordered: bool, scratch: Scratch
) -> None:
    fitting, scoring = pool & playable(count) if held else 0, 0
    for rank in range(len(scratch.chance)):
        points = peg_points(pile, count, rank, ordered)
        scratch.conceded[rank] = points * (rank < RANKS)
        scoring |= fitting & of_rank(rank) if points else 0
    no_play = chance_of_none(fitting, pool, held) if fitting else 1.0
    no_score = chance_of_none(scoring, pool, held) if scoring else 1.0
    each_scoring = (1 - no_score) / max(size(scoring), 1)
    each_other = (no_score - no_play) / max(size(fitting & ~scoring), 1)
    for rank in range(len(scratch.chance)):
        each = each_scoring if scoring & of_rank(rank) else each_other
        scratch.chance[rank] = each * size(fitting & of_rank(rank))
    scratch.chance[_NO_PLAY] = no_play


@compiled
def _peg_after_each_rank(pile: int, count: int, ours: int, ordered: bool, out: Array) -> None:
    for rank in range(len(out)):
        out[rank] = peg_points(laid_on(pile, rank), count + value_of(rank), ours, ordered)
    out[_NO_PLAY] = peg_points(pile, count, ours, ordered)


@inlined
def _find_answers(
    pile: int, count: int, replied: bool, left: int, ordered: bool, scratch: Scratch
) -> None:
    """The go is ours if both rivals are stuck, and theirs if they are not and we are."""
    answer, go, stuck = scratch.answer, scratch.go, scratch.stuck[int(replied)]
    for rank in range(len(go)):
        ends = count + (rank < RANKS) * value_of(rank) == MAX_COUNT
        answer[rank] = -1
        go[rank] = 0.0 if ends else _RIVAL_WORTH if replied or rank < RANKS else 1.0
    cards = left & playable(count)
    while cards:
        ours, others = rank_of(lowest(cards)), left & ~only(lowest(cards))
        cards &= ~of_rank(ours)
        with_ours = count + value_of(ours)
        least = value_of(rank_of(lowest(others))) if others else MAX_COUNT
        _peg_after_each_rank(pile, count, ours, ordered, scratch.tried_points)
        for rank in range(RANKS):  # A lookup would keep the loop below from being vectorised.
            scratch.tried_stuck[rank] = stuck[1, min(with_ours + value_of(rank), MAX_COUNT)]
        scratch.tried_stuck[_NO_PLAY] = stuck[0, with_ours]
        for rank in range(len(go)):
            points, alone = scratch.tried_points[rank], scratch.tried_stuck[rank]
            then = with_ours + (rank < RANKS) * value_of(rank)
            worth = alone + (then + least > MAX_COUNT) * (1 - alone) * _RIVAL_WORTH
            worth *= then < MAX_COUNT
            better = (answer[rank] < 0) | (points + worth > answer[rank] + go[rank])
            better &= then <= MAX_COUNT
            answer[rank] = points if better else answer[rank]
            go[rank] = worth if better else go[rank]


@inlined
def _follow_reply(decision: Decision, pegged: int) -> tuple[float, ...]:
    """Three means in points, and then four chances, over the second replies in the scratch."""
    scratch, (need, need_after_hand, rival_need) = decision.scratch, decision.needs
    conceded = answer = go = can_answer = rival_pegs_out = we_peg_out = we_count_out = 0.0
    for rank in range(RANKS + 1):
        chance, points = scratch.chance[rank], max(scratch.answer[rank], 0)
        gain = pegged + points + (scratch.go[rank] > 0.5)
        conceded += chance * scratch.conceded[rank]
        answer += chance * points
        go += chance * scratch.go[rank]
        can_answer += chance * (scratch.answer[rank] >= 0)
        rival_pegs_out += chance * (scratch.conceded[rank] >= rival_need)
        we_peg_out += chance * (gain >= need)
        we_count_out += chance * (gain >= need_after_hand)
    we_count_out *= need_after_hand > 0
    return conceded, answer, go, can_answer, rival_pegs_out, we_peg_out, we_count_out


@compiled
def follow_move(
    g: Record, card: int, decision: Decision, chances: Array, payoffs: Array, means: Array
) -> None:
    """Given the replies' `chances`, write what the play then pays up to our next card.

    `payoffs` gets that by reply, and `means` gets its parts over all the replies.
    """
    left, ordered, scratch = g["hand"][g["turn"]] & ~only(card), g["ordered_runs"], decision.scratch
    pile, count = laid_on(g["pile"], rank_of(card)), g["count"] + value_of(rank_of(card))
    pegged, total = peg_points(g["pile"], g["count"], rank_of(card), ordered), 0.0
    for rank in range(RANKS + 1):
        weight, payoffs[rank] = float(chances[rank]), 0.0
        if not weight:
            continue
        pool, next_pile, next_count = decision.pools[1], pile, count
        if rank != _NO_PLAY:
            pool &= ~only(lowest(decision.pools[0] & of_rank(rank)))
            next_pile, next_count = laid_on(pile, rank), count + value_of(rank)
            if peg_points(pile, count, rank, ordered):  # It is made if it is any of the cards held.
                weight *= decision.held[0]
        _weigh_second_replies(next_pile, next_count, pool, decision.held[1], ordered, scratch)
        _find_answers(next_pile, next_count, rank != _NO_PLAY, left, ordered, scratch)
        parts = _follow_reply(decision, pegged)
        payoffs[rank], total = _RIVAL_WORTH * parts[0] + parts[1] + parts[2], total + weight
        for j in range(MEANS):
            means[j] += weight * parts[j]
    for j in range(MEANS):
        means[j] /= total


@compiled
def write_show(g: Record, steps: int, use_scores: bool, out: Array) -> None:
    """A rival's mean hand, and its chances of counting to within 0, 1, 2... of the end.

    They stay at 0 until it has played two cards, and once it has played all four.
    """
    seat = after(g, g["turn"], steps)
    held, pool, need = size(g["hand"][seat]), may_hold(g, seat), to_go(g, steps, use_scores)
    if held not in (1, 2):
        return
    shown, starter = g["kept"][seat] & g["played"], rank_of(g["starter"])
    first, second = rank_of(lowest(shown)), rank_of(lowest(without_lowest(shown)))
    thirds = pool if held == 2 else without_lowest(without_lowest(shown))
    each, mean = 1 / (size(thirds) * size(pool)), 0.0
    for third in range(RANKS):
        for fourth in range(RANKS if thirds & of_rank(third) else 0):
            chance = each * size(thirds & of_rank(third)) * size(pool & of_rank(fourth))
            points = RANK_POINTS[RANK_SET[first, second, third, fourth], starter]
            mean += chance * points
            for miss in range(max(need - points, 0), _NEAR_MISSES):
                out[1 + miss] += chance
    out[0] = (mean - _USUAL_HAND) / 3
