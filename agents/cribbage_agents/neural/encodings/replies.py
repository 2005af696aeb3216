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
)
from cribbage_agents.neural.encodings import engineered, third_player
from cribbage_agents.neural.features import Features, blank_features
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import MAX_COUNT, RANKS, of_rank, only, playable, rank_of, value_of
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import EMPTY_PILE, laid_on, peg_points
from cribbage_env.kernel.state import DISCARD, PLAY, PLAYED, RESET, Array, Games, Record, after

NO_REPLY = RANKS
REPLIES = RANKS + 1
PAYOFF_SCALE = 2  # Payoffs are inputs too, so they are written in units of so many points.
# Where each row of numbers starts, from the end of a move. Those after the payoffs are no inputs.
PAYOFF, PROBABILITY, OURS, THEIRS, EXACT = range(-4 * REPLIES - 1, 0, REPLIES)
GAINS = 12  # A side's gain is its points, up to 10, or else that it pegs out.
PEGS_OUT = GAINS - 1
_THIRD_PLAYER_WIDTH = RANKS + 2 * third_player.SHOW_WIDTH


@inlined
def _passed_up(g: Record, seat: int, out: Array) -> None:
    """By rank: how much more it would have pegged than a card that the seat chose to play."""
    pile, count = EMPTY_PILE, 0
    for event in range(g["logged"]):
        if g["log_kind"][event] == RESET:
            pile, count = EMPTY_PILE, 0
        elif g["log_kind"][event] == PLAYED:
            for rank in range(RANKS if count and g["log_seat"][event] == seat else 0):
                if of_rank(rank) & playable(count):
                    more = peg_points(pile, count, rank, g["ordered_runs"]) - g["log_points"][event]
                    out[rank] = max(out[rank], min(more, 4) / PAYOFF_SCALE)
            rank = rank_of(g["log_card"][event])
            pile, count = laid_on(pile, rank), count + value_of(rank)


@inlined
def _gain(points: int, to_go: int) -> int:
    return PEGS_OUT if points >= to_go else min(points, PEGS_OUT - 1)


@inlined
def _write_replies(g: Record, card: int, pool: int, use_scores: bool, out: Array) -> None:
    replier, left = after(g, g["turn"], 1), g["hand"][g["turn"]] & ~only(card)
    pile, count = laid_on(g["pile"], rank_of(card)), g["count"] + value_of(rank_of(card))
    pegged = peg_points(g["pile"], g["count"], rank_of(card), g["ordered_runs"])
    our_need, their_need = to_go(g, 0, use_scores), to_go(g, 1, use_scores)
    replies = 0 if pegged >= our_need else pool & playable(count)
    none = chance_of_none(replies, pool, size(g["hand"][replier]))
    head_to_head = g["players"] == 2  # Otherwise others play before we can answer.
    for rank in range(RANKS if none < 1 else 0):
        if replies & of_rank(rank):
            conceded, answer = peg_points(pile, count, rank, g["ordered_runs"]), 0
            then = count + value_of(rank)
            if head_to_head and conceded < their_need and then < MAX_COUNT:
                answer = best_peg(g, laid_on(pile, rank), then, left)
                conceded += left & playable(then) == 0  # The go.
            worth = point_worth(g, g["turn"], replier)
            out[PAYOFF + rank] = (answer + worth * conceded) / PAYOFF_SCALE
            out[PROBABILITY + rank] = (1 - none) * size(replies & of_rank(rank)) / size(replies)
            out[OURS + rank] = _gain(pegged + answer, our_need)
            out[THEIRS + rank] = _gain(conceded, their_need)
    answer = 0
    if none and head_to_head and count < MAX_COUNT:  # We play on alone, and take the go.
        answer = 1 + best_peg(g, pile, count, left)
    out[PAYOFF + NO_REPLY] = answer / PAYOFF_SCALE
    out[PROBABILITY + NO_REPLY] = none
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
        g, context = games[rows[i]], features.context[i, -RANKS - _THIRD_PLAYER_WIDTH :]
        _passed_up(g, after(g, g["turn"], 2), context)
        third_player.write_show(g, 1, use_scores, context[RANKS:])
        third_player.write_show(g, 2, use_scores, context[RANKS + third_player.SHOW_WIDTH :])
        decision = third_player.decision_of(g, use_scores, scratch)
        for k in range(features.cards.shape[1]):
            if features.cards[i, k]:
                card, move = lowest(features.cards[i, k]), features.moves[i, k]
                chances, means = move[PROBABILITY:OURS], move[PAYOFF - third_player.MEANS : PAYOFF]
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
        _passed_up(g, replier, features.context[i, -RANKS:])
        if not estimated[i]:
            continue
        pool = may_hold(g, replier)
        for k in range(features.cards.shape[1]):
            if features.cards[i, k]:
                card = lowest(features.cards[i, k])
                _write_replies(g, card, pool, use_scores, features.moves[i, k])


def shape(players: int, phase: int) -> tuple[int, int, int]:
    moves, context_width, move_width = engineered.shape(players, phase)
    if phase == DISCARD:
        return moves, context_width, move_width
    if players == 3:
        context_width += _THIRD_PLAYER_WIDTH
        move_width += third_player.MEANS
    return moves, context_width + RANKS, move_width - PAYOFF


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
        g, event = games[i], events[i] + 1
        replied = event < g["logged"] and g["log_kind"][event] == PLAYED
        if replied and g["log_seat"][event] == after(g, g["log_seat"][event - 1], 1):
            replies[i] = rank_of(g["log_card"][event])
        else:
            replies[i] = NO_REPLY
