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
from cribbage_env.kernel.go import call_points, go_points
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import laid_on, peg_points
from cribbage_env.kernel.show import RANK_POINTS
from cribbage_env.kernel.state import Array, Record, after

MEANS = 7  # So many of a move's inputs are the fields of `_Outlook`.
_NEAR_MISSES = 4
SHOW_WIDTH = 1 + _NEAR_MISSES
_RIVAL_WORTH = -0.5  # What a point of either rival's is worth to us.
_USUAL_HAND = 6
_NO_PLAY = RANKS  # In place of a rank.
_NO_ANSWER = -1  # In place of points.
_LANES = 16  # A loop over so many ranks, with no branches, compiles to whole vectors.


class Scratch(NamedTuple):
    """All but the last are by the rank of the second reply."""

    chance: Array
    conceded: Array  # What it pegs.
    answer: Array  # What our best card then pegs, or `_NO_ANSWER`.
    go: Array  # What the go is worth to us after that.
    tried_points: Array  # Like `answer`, for one card of ours.
    tried_stuck: Array  # `stuck` after that card.
    stuck: Array  # [whether the first rival played, and the second, count]: that neither can now.


class Rival(NamedTuple):
    pool: int  # The cards that it may hold.
    held: int


class Decision(NamedTuple):
    """What all the moves of one decision share."""

    first: Rival
    second: Rival
    our_need: int
    our_need_after_hand: int
    second_need: int
    scratch: Scratch


class _Reply(NamedTuple):
    """The play after our card and the first rival's turn."""

    was_made: bool
    pile: int
    total: int  # The count.
    go_was_said: bool


class _Stake(NamedTuple):
    """The points that the go still brings to whoever stops the count short of 31."""

    if_second_plays: int
    if_second_passes: int


class _Outlook(NamedTuple):
    """Three means in points, and then four chances, over the second replies."""

    conceded: float
    answer: float
    go: float
    can_answer: float
    rival_pegs_out: float
    we_peg_out: float
    we_count_out: float


def new_scratch() -> Scratch:
    chance, go, tried_stuck = np.zeros((3, _LANES))
    conceded, answer, tried_points = np.zeros((3, _LANES), np.int64)
    stuck = np.zeros((2, 2, MAX_COUNT + 1))
    return Scratch(chance, conceded, answer, go, tried_points, tried_stuck, stuck)


@inlined
def _rival(g: Record, steps: int) -> Rival:
    seat = after(g, g["turn"], steps)
    return Rival(may_hold(g, seat), size(g["hand"][seat]))


@compiled
def decision_of(g: Record, use_scores: bool, scratch: Scratch) -> Decision:
    first = _rival(g, 1)
    second = _rival(g, 2)
    for count in range(MAX_COUNT, -1, -1):
        if count >= MAX_COUNT - MAX_VALUE:  # Below that, too, every card fits.
            first_stuck = chance_of_none(playable(count), first.pool, first.held - 1)
            second_stuck = chance_of_none(playable(count), second.pool, second.held - 1)
        scratch.stuck[0, 0, count] = 1.0
        scratch.stuck[0, 1, count] = second_stuck
        scratch.stuck[1, 0, count] = first_stuck
        scratch.stuck[1, 1, count] = first_stuck * second_stuck
    need = to_go(g, 0, use_scores)
    return Decision(first, second, need, need - own_show(g), to_go(g, 2, use_scores), scratch)


@inlined
def _weigh_second_replies(reply: _Reply, rival: Rival, ordered: bool, scratch: Scratch) -> None:
    fitting = rival.pool & playable(reply.total) if rival.held else 0
    scoring = 0
    for rank in range(len(scratch.chance)):
        points = peg_points(reply.pile, reply.total, rank, ordered)
        scratch.conceded[rank] = points if rank < RANKS else 0
        scoring |= fitting & of_rank(rank) if points else 0
    no_play = chance_of_none(fitting, rival.pool, rival.held) if fitting else 1.0
    no_score = chance_of_none(scoring, rival.pool, rival.held) if scoring else 1.0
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
def _after_second(count: int, rank: int) -> int:
    return count + value_of(rank) if rank < RANKS else count


@inlined
def _stake(g: Record, decision: Decision, reply: _Reply, we_then_hold: int) -> _Stake:
    cards_are_left = we_then_hold > 0 or decision.first.held > 1 or decision.second.held > 1
    said_by_then = reply.go_was_said or decision.second.held > 0
    return _Stake(
        go_points(g, reply.total, reply.go_was_said, cards_are_left),
        go_points(g, reply.total, said_by_then, cards_are_left),
    )


@inlined
def _at_stake(stake: _Stake, second_reply: int, count: int) -> int:
    points = stake.if_second_plays if second_reply < RANKS else stake.if_second_passes
    return points if count < MAX_COUNT else 0


@inlined
def _start_answers(reply: _Reply, stake: _Stake, scratch: Scratch) -> None:
    """If we cannot answer, the go is a rival's, unless neither of them has played."""
    for rank in range(len(scratch.go)):
        worth = _RIVAL_WORTH if reply.was_made or rank < RANKS else 1.0
        scratch.answer[rank] = _NO_ANSWER
        scratch.go[rank] = worth * _at_stake(stake, rank, _after_second(reply.total, rank))


@inlined
def _try_answer(
    reply: _Reply, ours: int, others: int, stake: _Stake, ordered: bool, scratch: Scratch
) -> None:
    """Keep our rank as the answer to each second reply for which it is the best so far.

    The go is then ours if both rivals are stuck, and theirs if they are not and we are.
    """
    with_ours = reply.total + value_of(ours)
    least_other = value_of(rank_of(lowest(others))) if others else MAX_COUNT
    stuck = scratch.stuck[int(reply.was_made)]
    _peg_after_each_rank(reply.pile, reply.total, ours, ordered, scratch.tried_points)
    for rank in range(RANKS):  # A lookup would keep the loop below from being vectorised.
        scratch.tried_stuck[rank] = stuck[1, min(with_ours + value_of(rank), MAX_COUNT)]
    scratch.tried_stuck[_NO_PLAY] = stuck[0, with_ours]

    for rank in range(len(scratch.go)):
        points = scratch.tried_points[rank]
        count = _after_second(with_ours, rank)
        our_go = scratch.tried_stuck[rank]
        their_go = 1 - our_go if count + least_other > MAX_COUNT else 0.0
        go = (our_go + their_go * _RIVAL_WORTH) * _at_stake(stake, rank, count)
        best_points = scratch.answer[rank]
        best_go = scratch.go[rank]
        is_better = (best_points == _NO_ANSWER) | (points + go > best_points + best_go)
        is_kept = is_better & (count <= MAX_COUNT)
        scratch.answer[rank] = points if is_kept else best_points
        scratch.go[rank] = go if is_kept else best_go


@inlined
def _find_answers(g: Record, decision: Decision, reply: _Reply, left: int) -> None:
    _start_answers(reply, _stake(g, decision, reply, size(left)), decision.scratch)
    stake = _stake(g, decision, reply, size(left) - 1)
    cards = left & playable(reply.total)
    while cards:
        card = lowest(cards)
        others = left & ~only(card)
        _try_answer(reply, rank_of(card), others, stake, g["ordered_runs"], decision.scratch)
        cards &= ~of_rank(rank_of(card))


@inlined
def _add_calls(g: Record, decision: Decision, reply: _Reply) -> None:
    """Some rules peg the go as soon as a rival says it, whatever follows."""
    go = decision.scratch.go
    if decision.first.held and not reply.was_made:
        points = call_points(g, reply.total, g["said_go"] != 0)
        for rank in range(len(go)):
            go[rank] += points
    if decision.second.held:
        worth = _RIVAL_WORTH if reply.was_made else 1.0
        go[_NO_PLAY] += worth * call_points(g, reply.total, reply.go_was_said)


@inlined
def _outlook(decision: Decision, pegged: int) -> _Outlook:
    scratch = decision.scratch
    conceded = answer = go = can_answer = rival_pegs_out = we_peg_out = we_count_out = 0.0
    for rank in range(RANKS + 1):
        chance = scratch.chance[rank]
        points = max(scratch.answer[rank], 0)
        likely_go = 1 if scratch.go[rank] > 0.5 else 0
        gain = pegged + points + likely_go
        conceded += chance * scratch.conceded[rank]
        answer += chance * points
        go += chance * scratch.go[rank]
        can_answer += chance if scratch.answer[rank] != _NO_ANSWER else 0.0
        rival_pegs_out += chance if scratch.conceded[rank] >= decision.second_need else 0.0
        we_peg_out += chance if gain >= decision.our_need else 0.0
        we_count_out += chance if gain >= decision.our_need_after_hand else 0.0
    if decision.our_need_after_hand <= 0:  # Our hand is enough, whatever we peg.
        we_count_out = 0.0
    return _Outlook(conceded, answer, go, can_answer, rival_pegs_out, we_peg_out, we_count_out)


@compiled
def follow_move(
    g: Record, card: int, decision: Decision, chances: Array, payoffs: Array, means: Array
) -> None:
    """Given the replies' `chances`, write what the play then pays up to our next card.

    `payoffs` gets that by reply, and `means` gets the `_Outlook` over all the replies.
    """
    ordered = g["ordered_runs"]
    go_was_said = g["said_go"] != 0
    pegged = peg_points(g["pile"], g["count"], rank_of(card), ordered)
    pile = laid_on(g["pile"], rank_of(card))
    count = g["count"] + value_of(rank_of(card))
    left = g["hand"][g["turn"]] & ~only(card)

    total_weight = 0.0
    for rank in range(RANKS + 1):
        payoffs[rank] = 0.0
        weight = float(chances[rank])
        if not weight:
            continue
        second = decision.second
        if rank == _NO_PLAY:
            reply = _Reply(False, pile, count, go_was_said or decision.first.held > 0)
        else:
            reply = _Reply(True, laid_on(pile, rank), count + value_of(rank), go_was_said)
            reply_card = lowest(decision.first.pool & of_rank(rank))
            second = Rival(second.pool & ~only(reply_card), second.held)
            if peg_points(pile, count, rank, ordered):  # It is made if it is any of the cards held.
                weight *= decision.first.held
        _weigh_second_replies(reply, second, ordered, decision.scratch)
        _find_answers(g, decision, reply, left)
        _add_calls(g, decision, reply)
        outlook = _outlook(decision, pegged)
        payoffs[rank] = _RIVAL_WORTH * outlook.conceded + outlook.answer + outlook.go
        for field in range(MEANS):
            means[field] += weight * outlook[field]
        total_weight += weight
    for field in range(MEANS):
        means[field] /= total_weight


@compiled
def write_show(g: Record, steps: int, use_scores: bool, out: Array) -> None:
    """A rival's mean hand, and its chances of counting to within 0, 1, 2... of the end.

    They stay at 0 until it has played two cards, and once it has played all four.
    """
    pool, held = _rival(g, steps)
    if held not in (1, 2):
        return
    need = to_go(g, steps, use_scores)
    starter = rank_of(g["starter"])
    shown = g["kept"][after(g, g["turn"], steps)] & g["played"]
    first = rank_of(lowest(shown))
    second = rank_of(lowest(without_lowest(shown)))
    thirds = pool if held == 2 else without_lowest(without_lowest(shown))
    each = 1 / (size(thirds) * size(pool))
    mean = 0.0
    for third in range(RANKS):
        if not thirds & of_rank(third):
            continue
        for fourth in range(RANKS):
            chance = each * size(thirds & of_rank(third)) * size(pool & of_rank(fourth))
            points = RANK_POINTS[RANK_SET[first, second, third, fourth], starter]
            mean += chance * points
            for miss in range(max(need - points, 0), _NEAR_MISSES):
                out[1 + miss] += chance
    out[0] = (mean - _USUAL_HAND) / 3
