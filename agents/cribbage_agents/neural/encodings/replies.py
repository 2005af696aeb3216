"""The `replies` encoding: engineered.py's features and, in the play, the replies to each move.

A reply is the rank that the next seat plays on our card, or `NO_REPLY`. Each move ends with rows of
numbers by reply: what it pays us, its probability, and what each side gains. These rest on one
answer of ours and on random cards, and networks/reply_mlp.py learns how far the truth is from them.
A move that is marked `EXACT` has payoffs for the whole deal, which the network takes as they are.
With three players, third_player.py carries each payoff on to our next turn.
"""

import numpy as np

from cribbage_agents.baselines.odds import (
    best_peg,
    chance_of_none,
    may_hold,
    point_worth,
    to_go,
    write_passed_up,
)
from cribbage_agents.neural.encodings import engineered, third_player
from cribbage_agents.neural.features import Features, blank_features
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import RANKS, of_rank, only, playable, rank_of, value_of
from cribbage_env.kernel.go import go_points
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import laid_on, peg_points
from cribbage_env.kernel.state import DISCARD, PLAY, PLAYED, Array, Games, Record, after

NO_REPLY = RANKS
REPLIES = RANKS + 1
PAYOFF_SCALE = 2  # Payoffs are inputs too, so they are written in units of so many points.
# Where each row of numbers starts, from the end of a move. Only the payoffs are network inputs.
PAYOFF, PROBABILITY, OURS, THEIRS, EXACT = range(-4 * REPLIES - 1, 0, REPLIES)
REPLIES_WIDTH = -PAYOFF
GAINS = 12  # A side's gain is its points, up to 10, or else that it pegs out.
PEGS_OUT = GAINS - 1
_THIRD_PLAYER_WIDTH = RANKS + 2 * third_player.SHOW_WIDTH


@inlined
def write_scaled_passed_up(g: Record, seat: int, out: Array) -> None:
    write_passed_up(g, seat, out)
    for rank in range(RANKS):
        out[rank] /= PAYOFF_SCALE


@inlined
def _gain(points: int, need: int) -> int:
    return PEGS_OUT if points >= need else min(points, PEGS_OUT - 1)


@inlined
def _alone(g: Record, pile: int, count: int, left: int, replier_holds: int) -> int:
    """What we peg if the only other seat cannot reply: our best card, and the go."""
    we_then_hold = size(left) - 1 if left & playable(count) else size(left)
    cards_are_left = replier_holds > 0 or we_then_hold > 0
    go = go_points(g, count, g["said_go"] != 0, cards_are_left)
    return go + best_peg(g, pile, count, left)


@inlined
def write_replies(g: Record, card: int, pool: int, use_scores: bool, out: Array) -> None:
    replier = after(g, g["turn"], 1)
    held = size(g["hand"][replier])
    we_answer_next = g["players"] == 2
    our_need = to_go(g, 0, use_scores)
    their_need = to_go(g, 1, use_scores)
    their_points_worth = point_worth(g, g["turn"], replier)

    pegged = peg_points(g["pile"], g["count"], rank_of(card), g["ordered_runs"])
    pile = laid_on(g["pile"], rank_of(card))
    count = g["count"] + value_of(rank_of(card))
    left = g["hand"][g["turn"]] & ~only(card)
    replies = pool & playable(count) if held and pegged < our_need else 0
    no_reply = chance_of_none(replies, pool, held)

    for rank in range(RANKS):
        copies = size(replies & of_rank(rank))
        if not copies:
            continue
        conceded = peg_points(pile, count, rank, g["ordered_runs"])
        answer = 0
        if we_answer_next and conceded < their_need:
            next_count = count + value_of(rank)
            if left & playable(next_count):
                answer = best_peg(g, laid_on(pile, rank), next_count, left)
            else:
                cards_are_left = left != 0 or held > 1
                conceded += go_points(g, next_count, False, cards_are_left)
        out[PAYOFF + rank] = (answer + their_points_worth * conceded) / PAYOFF_SCALE
        out[PROBABILITY + rank] = (1 - no_reply) * copies / size(replies)
        out[OURS + rank] = _gain(pegged + answer, our_need)
        out[THEIRS + rank] = _gain(conceded, their_need)

    answer = _alone(g, pile, count, left, held) if no_reply and we_answer_next else 0
    out[PAYOFF + NO_REPLY] = answer / PAYOFF_SCALE
    out[PROBABILITY + NO_REPLY] = no_reply
    out[OURS + NO_REPLY] = _gain(pegged + answer, our_need)


@compiled
def _add_third_player(
    games: Games,
    rows: Array,
    use_scores: bool,
    scratch: third_player.Scratch,
    payoffs: Array,
    features: Features,
) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        context = features.context[i, -RANKS - _THIRD_PLAYER_WIDTH :]
        write_scaled_passed_up(g, after(g, g["turn"], 2), context)
        third_player.write_show(g, 1, use_scores, context[RANKS:])
        third_player.write_show(g, 2, use_scores, context[RANKS + third_player.SHOW_WIDTH :])
        decision = third_player.decision_of(g, use_scores, scratch)
        for k in range(features.cards.shape[1]):
            if not features.cards[i, k]:
                break
            card = lowest(features.cards[i, k])
            move = features.moves[i, k]
            chances = move[PROBABILITY:OURS]
            means = move[PAYOFF - third_player.MEANS : PAYOFF]
            third_player.follow_move(g, card, decision, chances, payoffs, means)
            for reply in range(REPLIES):
                move[PAYOFF + reply] += payoffs[reply] / PAYOFF_SCALE


@compiled
def _write(
    games: Games, rows: Array, use_scores: bool, estimated: Array, features: Features
) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        replier = after(g, g["turn"], 1)
        write_scaled_passed_up(g, replier, features.context[i, -RANKS:])
        if not estimated[i]:
            continue
        pool = may_hold(g, replier)
        for k in range(features.cards.shape[1]):
            if features.cards[i, k]:
                card = lowest(features.cards[i, k])
                write_replies(g, card, pool, use_scores, features.moves[i, k])


def shape(players: int, phase: int) -> tuple[int, int, int]:
    moves, context_width, move_width = engineered.shape(players, phase)
    if phase == DISCARD:
        return moves, context_width, move_width
    if players == 3:
        context_width += _THIRD_PLAYER_WIDTH
        move_width += third_player.MEANS
    return moves, context_width + RANKS, move_width + REPLIES_WIDTH


def encode_plays(games: Games, rows: Array, use_scores: bool, estimated: Array) -> Features:
    """The replies are left blank in the rows that are not `estimated`, for the caller to write."""
    players = int(games[0]["players"])
    features = blank_features(len(rows), *shape(players, PLAY))
    engineered.write(games, rows, use_scores, features)
    _write(games, rows, use_scores, estimated, features)
    if players == 3:
        scratch = third_player.new_scratch()
        _add_third_player(games, rows, use_scores, scratch, np.zeros(REPLIES), features)
    return features


def encode(games: Games, rows: Array, phase: int, use_scores: bool) -> Features:
    if phase == DISCARD:
        return engineered.encode(games, rows, phase, use_scores)
    return encode_plays(games, rows, use_scores, estimated=np.ones(len(rows), np.bool_))


@compiled
def read_replies(games: Games, events: Array, replies: Array) -> None:
    """The reply that was made to the card at `events[i]` in each game's log."""
    for i in range(len(games)):
        g = games[i]
        replier = after(g, g["log_seat"][events[i]], 1)
        event = events[i] + 1
        card_followed = event < g["logged"] and g["log_kind"][event] == PLAYED
        if card_followed and g["log_seat"][event] == replier:
            replies[i] = rank_of(g["log_card"][event])
        else:
            replies[i] = NO_REPLY
