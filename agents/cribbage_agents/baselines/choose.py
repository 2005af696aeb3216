"""The baselines by number, so that compiled loops can call them."""

from cribbage_agents.baselines import expert, greedy
from cribbage_env.kernel.actions import action_cards, random_action
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import DISCARD, SHOW, Array, Games, Record
from cribbage_env.kernel.turns import true_count

BASELINES = ("random", "greedy", "expert")
RANDOM, GREEDY, EXPERT = range(len(BASELINES))


@inlined
def baseline_move(baseline: int, g: Record) -> int:
    """The cards that a baseline moves. Under muggins, each of them claims its true count."""
    if g["phase"] == SHOW:
        return true_count(g, g["claims"])
    if baseline == RANDOM:
        return action_cards(g, random_action(g))
    if g["phase"] == DISCARD:
        return greedy.discard(g) if baseline == GREEDY else expert.discard(g)
    return greedy.play(g) if baseline == GREEDY else expert.play(g)


@compiled
def baseline_moves(baseline: int, games: Games, rows: Array, moves: Array) -> None:
    for i in range(len(rows)):
        moves[i] = baseline_move(baseline, games[rows[i]])
