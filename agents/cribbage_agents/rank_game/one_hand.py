"""What each play is worth to one hand at the root, against a strategy and a range.

It lists every way in which the play can go with that hand, so it never enters the rest of the tree.
The best response is then a choice among those lines, and each payoff is a sum over them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.game import RankGame, prior_at_root
from cribbage_agents.rank_game.hands import DEALER, PONE
from cribbage_agents.rank_game.lines import LINE, MOVE, NO_MOVE, NO_RANK, Lister, list_lines
from cribbage_agents.rank_game.payoff import Payoff, final_payoff
from cribbage_agents.rank_game.tree import (
    DEPTHS,
    Tree,
    draw_hand,
    open_ranks,
    play_at,
    scratch_game,
    whole_hands,
)
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import PLAY, SAID_GO, Array, Record

NO_REPLY = RANKS  # The other seat says go, has said it or has no card, or the game is over.
REPLIES = RANKS + 1


class HandValues(NamedTuple):
    """Values are the dealer's, as payoffs are, whichever seat is in turn."""

    ranks: Array  # [play]: those that the hand can play now, lowest first.
    mix: Array  # [play]: how often the strategy makes it.
    values: Array  # [play, payoff]: if the hand goes on with its best response.
    on_strategy: float  # The first payoff, if the hand keeps to the strategy now and later.
    reply_chances: Array  # [play, rank or NO_REPLY]
    reply_values: Array  # [play, rank or NO_REPLY, payoff]: NaN where the chance is 0.


@compiled
def _write_payoffs(payoff: Payoff, deck: int, lines: Array, payoffs: Array) -> None:
    for i in range(len(lines)):
        line = lines[i]
        hands = (int(line["kept"][PONE]), int(line["kept"][DEALER]))
        pegged = (int(line["pegged"][PONE]), int(line["pegged"][DEALER]))
        rest = deck
        if len(payoff.starters) > 1:
            rest = draw_hand(rest, KEPT, hands[PONE])[1]
            rest = draw_hand(rest, KEPT, hands[DEALER])[1]
        payoffs[i] = final_payoff(payoff, rest, hands, pegged)


def _payoffs(tree: Tree, payoff: Payoff, lines: Array) -> Array:
    payoffs = np.empty(len(lines))
    _write_payoffs(payoff, int(tree.nodes[0]["deck"]), lines, payoffs)
    return payoffs


@compiled
def _choose_best(moves: Array, worth: Array, chosen: Array) -> None:
    """Mark each move of the best response, and every move at the root.

    `worth` comes with the lines that end at each move, and gains those that go on from it.
    """
    end = len(moves)
    while moves[end - 1]["previous"] != NO_MOVE:
        first = end - moves[end - 1]["choices"]
        best = first
        for move in range(first, end):
            if worth[move] > worth[best]:
                best = move
        chosen[best] = True
        worth[moves[best]["previous"]] += worth[best]
        end = first
    for move in range(len(moves)):
        if move < end:
            chosen[move] = True
        elif not chosen[moves[move]["previous"]]:
            chosen[move] = False


@compiled
def _write_replies(g: Record, node: Record, replies: Array) -> None:
    """By rank played and the other seat's next rank: that rank if it follows at once."""
    other = 1 - node["turn"]
    low, high = open_ranks(node)
    for rank in range(low, high):
        for reply in range(RANKS):
            play_at(g, node, rank, reply, reply)
            follows = g["phase"] == PLAY and g["turn"] == other
            for event in range(g["logged"]):
                if g["log_kind"][event] == SAID_GO:
                    follows = False
            if follows:
                replies[rank, reply] = reply


def _replies(tree: Tree, ranks: Array, next_ranks: Array) -> Array:
    replies = np.full((RANKS, RANKS), NO_REPLY)
    _write_replies(scratch_game(tree.start)[0], tree.nodes[tree.root], replies)
    return np.where(next_ranks == NO_RANK, NO_REPLY, replies[ranks, next_ranks])


def _lines(game: RankGame, strategy: Array, kept: int, other_kept: Array) -> tuple[Array, Array]:
    """The hand's moves, and the lines that follow from them."""
    tree = game.tree
    root = tree.nodes[tree.root]
    seat = int(root["turn"])
    found = np.flatnonzero(whole_hands(tree, seat) == kept)
    most = math.factorial(root["held"][seat]) * RANKS ** int(root["held"][1 - seat])
    lister = Lister(
        nodes=tree.nodes,
        root=tree.root,
        endings=game.endings,
        needs=tree.start.needs,
        strategy=strategy,
        first_move=np.full(len(tree.nodes), NO_MOVE, np.int32),
        moves=np.empty(KEPT * most, MOVE),
        lines=np.empty(most, LINE),
        waiting=np.empty(KEPT * DEPTHS, LINE),
    )
    moves = lines = 0
    if len(found):
        prior = prior_at_root(tree, 1 - seat, other_kept)
        others = whole_hands(tree, 1 - seat)
        moves, lines = list_lines(lister, int(found[0]), kept, prior, others)
    if not lines:
        raise CribbageError("no two hands can have been played in this way")
    return lister.moves[:moves], lister.lines[:lines]


def hand_values(
    game: RankGame, strategy: Array, kept: int, other_kept: Array, payoffs: Sequence[Payoff]
) -> HandValues:
    """For the seat in turn at the root, which kept the hand of four cards numbered `kept`.

    The other seat has each hand as often as `other_kept` says, and keeps to the strategy. From its
    next move on, this hand best-responds by the first payoff.
    """
    tree = game.tree
    moves, lines = _lines(game, strategy, kept, other_kept)
    plays = moves[moves["previous"] == NO_MOVE]

    earned = lines["chance"] * _payoffs(tree, payoffs[0], lines)
    worth = np.bincount(lines["move"], earned, len(moves))
    on_strategy = worth @ moves["reach"]
    if tree.nodes[tree.root]["turn"] == PONE:
        worth = -worth
    chosen = np.zeros(len(moves), np.bool_)
    _choose_best(moves, worth, chosen)
    lines = lines[chosen[lines["move"]]]

    play = moves["opening"][lines["move"]]
    cell = REPLIES * play + _replies(tree, plays["rank"][play], lines["reply"])

    def by_reply(amounts: Array) -> Array:
        return np.bincount(cell, amounts, len(plays) * REPLIES).reshape(len(plays), REPLIES)

    chances = by_reply(lines["chance"])
    sums = [by_reply(lines["chance"] * _payoffs(tree, payoff, lines)) for payoff in payoffs]
    totals = np.stack(sums, axis=-1)
    return HandValues(
        ranks=plays["rank"].astype(np.int64),
        mix=plays["reach"].copy(),
        values=totals.sum(axis=1),
        on_strategy=float(on_strategy),
        reply_chances=chances,
        reply_values=totals / np.where(chances > 0, chances, np.nan)[:, :, None],
    )
