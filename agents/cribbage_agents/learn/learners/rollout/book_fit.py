"""Solving the rank game for an agent's own hands, and writing its first cards as a book."""

from collections.abc import Iterator

import numpy as np

from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game import book
from cribbage_agents.rank_game.cfr import Solver, StoppingRule
from cribbage_agents.rank_game.game import Choices, RankGame
from cribbage_agents.rank_game.hand_odds import sampled_odds
from cribbage_agents.rank_game.hands import DEALER, FITTING, WITH_RANK
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tree import NO_NODE, Tree, build_tree, child_of
from cribbage_agents.util.memory import check_memory
from cribbage_env.kernel.cards import RANKS
from cribbage_env.kernel.state import Array
from cribbage_env.rules import Rules

# Added to each probability, so that a move which the solution never makes, but which loses little,
# can still be chosen for a reason that the book cannot see.
_LEAST_PROBABILITY = 0.05
_HANDS_SAMPLED = 200_000
_BYTES_AN_ENTRY = 8


def _lines(tree: Tree, cards: int) -> Iterator[tuple[int, int]]:
    """The nodes after so many cards and no go, each with its line."""
    if not cards:
        yield tree.root, 0
        return
    for at, line in _lines(tree, cards - 1):
        for rank in range(RANKS):
            if (child := child_of(tree.nodes, at, rank, 0)) != NO_NODE:
                yield child, line * RANKS + rank


def _losses(choices: Choices, dealing: bool) -> Array:
    """By hand and rank. The equilibrium's moves tie in value, so its mix is added to that."""
    values = np.nan_to_num(choices.value if dealing else -choices.value, nan=-100)
    logits = values / book.TEMPERATURE + np.log(choices.probability + _LEAST_PROBABILITY)
    return book.TEMPERATURE * (np.logaddexp.reduce(logits, axis=1, keepdims=True) - logits)


def write_book(game: RankGame, strategy: Array) -> Array:
    parts = []
    for played, left in enumerate(book.CARDS_LEFT):
        hands = FITTING[left, 0]
        losses = np.zeros((RANKS**played, RANKS, hands), np.float32)
        for at, line in _lines(game.tree, played):
            by_hand = _losses(game.choices(strategy, at), game.tree.nodes[at]["turn"] == DEALER)
            losses[line] = by_hand[WITH_RANK[left, :, :hands], np.arange(RANKS)[:, None]]
        parts.append(np.digitize(losses.ravel(), (book.LOSS[:-1] + book.LOSS[1:]) / 2))
    return np.concatenate(parts).astype(np.uint8)


def solve_book(rules: Rules, policy: Policy, iterations: int, seed: int, threads: int) -> Array:
    start = Start(rules)
    check_memory("solving the opening book", start.ranks, _BYTES_AN_ENTRY)
    kept = sampled_odds(policy, start, _HANDS_SAMPLED, seed, threads).kept
    game = RankGame(build_tree(start), kept, threads)
    solver = Solver(game)
    solver.run(StoppingRule(most=iterations))
    return write_book(game, solver.average)
