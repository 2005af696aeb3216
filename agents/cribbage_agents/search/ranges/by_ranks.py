"""Both seats' ranges in a two-player play, worked out for every hand of ranks.

A policy may read suits, its discards and the starter, which a hand of ranks lacks. So it is asked
about each hand's plays in a few draws of those, which are kept apart to show how much they matter.
"""

import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.hand_odds import NO_PAIR, RANDOM_FLUSH, HandOdds, uniform_odds
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER, OF_RANK, PONE, WITH_RANK
from cribbage_agents.rank_game.staging import QUESTION, staged
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tabulate import reads_ranks_alone
from cribbage_agents.rank_game.tree import Tree, ways_to_draw, whole_hands
from cribbage_agents.search.public import PublicState
from cribbage_agents.search.ranges.discards import DiscardOdds, discard_odds
from cribbage_agents.search.ranges.likelihood import rank_likelihoods
from cribbage_agents.search.request import Model
from cribbage_agents.util.processes import in_threads
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.state import GAME, Array

_DRAWS = 4
_DRAWS_IF_SLOW = 3
# A draw is the mean of so many samples. The starter changes a policy's play far more than suits do.
_SAMPLES_A_DRAW = 4
_SAMPLES_WITHOUT_STARTER = 32


class Ranges(NamedTuple):
    kept: Array  # [draw, role, hand]: how often the seat keeps four ranks and plays them so.
    thrown: Array  # [role, hand of two cards]
    flushes: Array  # [role]: the share of flushes among its hands that have no pair.

    def odds(self) -> HandOdds:
        return HandOdds(self.kept.mean(axis=0), self.thrown, self.flushes)


def _draws_and_samples(policy: Policy, start: Start) -> tuple[int, int]:
    if reads_ranks_alone(policy):
        return 1, 1
    if policy.slow:
        return _DRAWS_IF_SLOW, 1
    starter_is_missing = start.scores is not None and start.starter is None
    return _DRAWS, _SAMPLES_WITHOUT_STARTER if starter_is_missing else _SAMPLES_A_DRAW


def play_likelihoods(
    policy: Policy, tree: Tree, cards: range, task: str = "game", key: int = 0
) -> Array:
    """[draw, role, hand]: that the policy plays these of the cards that lead to the tree's root.

    It is the chance of one very card. The rank game counts the ways to hold the cards that are
    left, so a rank's whole chance would count a pair twice.
    """
    root = tree.nodes[tree.root]
    blank = tree.start.blank(task)
    draws, samples = _draws_and_samples(policy, tree.start)
    found = np.zeros((draws, 2, ALL_HANDS))
    for role in (PONE, DEALER):
        held = int(root["held"][role])
        whole = whole_hands(tree, role)
        hands = np.flatnonzero(ways_to_draw(int(root["deck"]), held)[: len(whole)])
        whole = whole[hands]
        found[:, role, whole] = 1
        questions = np.zeros(len(hands), QUESTION)
        for card in reversed(range(tree.root)):  # The node before a card has that card's number.
            if tree.nodes[card]["turn"] != role:
                continue
            rank = int(tree.nodes[card + 1]["rank"])
            hands = WITH_RANK[held, rank, hands]
            held += 1
            if card in cards:
                questions["node"] = card
                questions["hand"] = hands
                games = [
                    staged(blank, tree.nodes, questions, key, n) for n in range(draws * samples)
                ]
                chances = rank_likelihoods(policy, np.concatenate(games, dtype=GAME), rank)
                of_the_rank = chances.reshape(draws, samples, len(hands)).mean(axis=1)
                found[:, role, whole] *= of_the_rank / OF_RANK[held, rank, hands]
    return found


def _first_rank(tree: Tree, role: int) -> int | None:
    """Nobody can say go before the third card, so a role's first card has that role's number."""
    return tree.start.plays[role].rank if role < tree.root else None


def _dealt_at_random(public: PublicState, plays: Array) -> Ranges:
    odds = uniform_odds(public.start.ranks)
    flush = RANDOM_FLUSH * np.array(public.flush_evidence)
    return Ranges(odds.kept * plays, odds.thrown, flush / (flush + 1 - RANDOM_FLUSH))


def infer_ranges(
    public: PublicState, tree: Tree, model: Model, plays: Array, threads: int
) -> Ranges:
    """From the model's discards, and from `play_likelihoods` for all the cards played."""
    scores = public.dealt_at
    if scores is None:
        return _dealt_at_random(public, plays)

    def odds_of(role: int) -> DiscardOdds:
        return discard_odds(model, scores, role, _first_rank(tree, role))

    kept = np.zeros(plays.shape)
    thrown = []
    flushes = []
    for role, odds in enumerate(in_threads(odds_of, (PONE, DEALER), threads)):
        each_flush = public.flush_evidence[role] * odds.flush / math.comb(RANKS, KEPT)
        with_flush = each_flush * NO_PAIR * plays[:, role]
        kept[:, role] = (1 - odds.flush) * odds.kept * plays[:, role] + with_flush
        thrown.append(odds.thrown)
        without_pair = kept[:, role, NO_PAIR].sum()
        flushes.append(with_flush.sum() / without_pair if without_pair else 0.0)
    return Ranges(kept, np.array(thrown), np.array(flushes))
