"""The baselines by number, so that compiled loops can call them."""

from cribbage_agents.baselines import expert, greedy
from cribbage_env.kernel.actions import action_cards, random_action
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import DISCARD, Array, Games, Record

BASELINES = ("random", "greedy", "expert")
RANDOM, GREEDY, EXPERT = range(len(BASELINES))


@inlined
def baseline_move(baseline: int, g: Record) -> int:
    if baseline == RANDOM:
        return action_cards(g, random_action(g))
    if g["phase"] == DISCARD:
        return greedy.discard(g) if baseline == GREEDY else expert.discard(g)
    return greedy.play(g) if baseline == GREEDY else expert.play(g)


@compiled
def baseline_moves(baseline: int, games: Games, rows: Array, moves: Array) -> None:
    for i in range(len(rows)):
        moves[i] = baseline_move(baseline, games[rows[i]])
