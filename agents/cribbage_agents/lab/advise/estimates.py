"""The value of each move in a position, by whichever method suits it."""

import math
from typing import NamedTuple

import numpy as np

from cribbage_agents.arena.statistics import Z
from cribbage_agents.baselines.odds import show_total, unseen
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.hands import FITTING, number_hands
from cribbage_agents.rank_game.tree import Tree, drawn, root, ways_to_draw
from cribbage_agents.search.beliefs import mixing
from cribbage_agents.search.boards import more_boards, usual_board
from cribbage_agents.search.determinization import Position, effective_sample_size
from cribbage_agents.search.ensemble import models_for, try_with_each
from cribbage_agents.search.rollouts import (
    CRIB,
    HAND,
    PEGGING,
    POINTS,
    WIN_CHANCE,
    Samples,
)
from cribbage_agents.search.subgame import Effort, Subgame, ranks_of, subgame_tree
from cribbage_agents.util.memory import check_memory
from cribbage_agents.util.progress import Progress
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import CARDS, RANKS, SUITS, of_rank
from cribbage_env.kernel.hidden import ruled_out
from cribbage_env.kernel.show import RANK_POINTS, rank_index
from cribbage_env.kernel.state import DISCARD, PLAY, WHOLE_GAME, Array
from cribbage_env.position import WHOLE_DECK, kernel_seed
from cribbage_env.rules import Rules

SOLVER, BEST_RESPONSE, ROLLOUTS = "solver", "best response", "rollouts"
_USUAL = Effort(most_nodes=20_000, iterations=10, visits=100_000, target=1e-5)
_FULL = Effort(most_nodes=math.inf, iterations=40, visits=5_000_000, target=2e-4)
_MORE_MODELS = (
    "So near the end, other bots are models too, and the intervals span all. For two players, "
    "--solve settles a close call."
)
_LAST_CARDS = 2
_BYTES_AN_ENTRY = 24


class Estimate(NamedTuple):
    """The first three are [move, measure]. A margin is half of a 95% interval."""

    means: Array
    margins: Array
    loss_margins: Array  # For the gap to the best move by that measure.
    method: str
    other_hands: dict[int, Array]  # By seat and hand of ranks: the chance that it is still held.
    mix: Array | None = None  # By move.
    exploitability: float | None = None
    iterations: int | None = None
    note: str = ""


class Options(NamedTuple):
    model: Policy
    against_model: bool  # The best play against it, in place of play that holds against anyone.
    full: bool
    samples: int
    seed: int
    threads: int
    progress: Progress


def _holders(position: Position) -> list[int]:
    """The other seats that have cards to play."""
    g = position.game[0]
    seats = range(g["players"] if g["phase"] == PLAY else 0)
    return [seat for seat in seats if seat != g["turn"] and g["hand"][seat]]


def _mean_show(position: Position, thrown: int) -> float:
    """Exact, over every starter that the seat has not seen."""
    g = position.game[0]
    kept, starters = int(g["hand"][g["turn"]]) & ~thrown, unseen(g)
    if not kept & position.suitless:
        return show_total(g, kept) / starters.bit_count()
    ways = [(starters & of_rank(rank)).bit_count() for rank in range(RANKS)]
    return float(np.average(RANK_POINTS[rank_index(kept)], weights=ways))


def _possible_hands(position: Position, seat: int, held: int) -> Array:
    """The chance of each hand, from nothing but the cards seen and the seat's gos."""
    g, deck = position.game[0], int(root(WHOLE_DECK)[0]["deck"])
    seen = int(g["hand"][g["turn"]] | g["played"]) | position.knows_starter << int(g["starter"])
    seen |= int(g["discards"][g["turn"]]) * position.knows_discards
    for card in range(CARDS):
        deck = drawn(deck, card // SUITS) if seen >> card & 1 else deck
    ways = ways_to_draw(deck, held)
    ways[FITTING[held, int(ruled_out(g, seat)).bit_count() // SUITS] :] = 0
    return ways / ways.sum()


def _sampled_hands(position: Position, samples: Samples, seat: int) -> Array:
    """One more world is spread over every possible hand, so that none has a chance of 0."""
    hands, worth = samples.worlds["hand"][:, seat].copy(), effective_sample_size(samples.weights)
    possible = _possible_hands(position, seat, int(hands[0]).bit_count())
    number_hands(hands, hands)
    return (worth * np.bincount(hands, samples.weights, len(possible)) + possible) / (worth + 1)


def _rolled_out(position: Position, rules: Rules, moves: Array, options: Options) -> Estimate:
    models = [options.model] if options.against_model else models_for(position, options.model)
    board, key = usual_board(rules), kernel_seed(options.seed)
    found = try_with_each(position, moves, models, board, options.samples, key, more_boards(rules))
    outcomes = found.samples.outcomes
    if position.game[0]["phase"] == DISCARD:
        outcomes[:, :, HAND] = [_mean_show(position, int(cards)) for cards in moves]
        outcomes[:, :, POINTS] = outcomes[:, :, [HAND, CRIB, PEGGING]].sum(axis=2)
    means, margins = found.means(Z)
    return Estimate(
        means=means,
        margins=margins,
        loss_margins=found.losses(means.argmax(axis=0), Z)[1],
        method=ROLLOUTS,
        other_hands={s: _sampled_hands(position, found.samples, s) for s in _holders(position)},
        note=_MORE_MODELS * (len(models) > 1),
    )


def _solved(position: Position, tree: Tree, moves: Array, options: Options) -> Estimate:
    key, against = kernel_seed(options.seed), options.against_model
    subgame = Subgame(position, tree, options.model, options.samples, key, options.threads)
    if against:
        subgame.follow_model(options.seed, options.progress)
    else:
        subgame.solve(_FULL if options.full else _USUAL, options.progress)
    means = subgame.outcomes(moves)
    margins = np.zeros(means.shape)
    margins[:, WIN_CHANCE] = 0 if against else subgame.exploitability
    found = Estimate(
        means=means,
        margins=margins,
        loss_margins=margins * (means < means.max(axis=0)),
        method=BEST_RESPONSE if against else SOLVER,
        other_hands={seat: subgame.other_range() for seat in _holders(position)},
    )
    if against:
        return found
    return found._replace(
        mix=subgame.mix()[ranks_of(moves)],
        exploitability=subgame.exploitability,
        iterations=subgame.iterations,
    )


def _tree(position: Position, rules: Rules, options: Options) -> Tree | None:
    """The tree to solve, or None to roll out."""
    g = position.game[0]
    held = int(g["hand"][g["turn"]]).bit_count()
    solvable = rules.players == 2 and g["phase"] == PLAY and g["task"] == WHOLE_GAME
    if options.full and not solvable:
        raise CribbageError("--solve is for the play in a whole game of two players")
    if options.full and not g["played"]:
        check_memory("advise --solve", WHOLE_DECK, _BYTES_AN_ENTRY)
    if not solvable or (options.against_model and held > _LAST_CARDS and not options.full):
        return None
    if held == 1 and not _holders(position):  # The deal's last card is past the end of the tree.
        return None
    return subgame_tree(position, rules, (_FULL if options.full else _USUAL).most_nodes)


def estimate(position: Position, rules: Rules, moves: Array, options: Options) -> Estimate:
    if not options.against_model:
        options = options._replace(model=mixing(options.model))
    if (tree := _tree(position, rules, options)) is None:
        return _rolled_out(position, rules, moves, options)
    return _solved(position, tree, moves, options)
