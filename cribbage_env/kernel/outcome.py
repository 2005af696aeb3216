"""Skunks, match points and rewards."""

from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import NOBODY, OVER, Array, Record, side_after, side_of

REWARDS = ("win", "match", "points")
WIN, MATCH, POINTS = range(len(REWARDS))

SKUNK_MARGIN = 30


@inlined
def skunk_level(target: int, best_loser: int) -> int:
    return int(best_loser < target - SKUNK_MARGIN) + int(best_loser < target - 2 * SKUNK_MARGIN)


@inlined
def best_other_score(g: Record, side: int) -> int:
    best = 0
    for other in range(g["sides"]):
        if other != side:
            best = max(best, int(g["scores"][other]))
    return best


@compiled
def skunk(g: Record) -> int:
    if g["winner"] == NOBODY or g["scores"][g["winner"]] < g["target"]:
        return 0
    return skunk_level(g["target"], best_other_score(g, g["winner"]))


@compiled
def forfeit(g: Record) -> None:
    """The seat in turn gives up. The best placed other side wins; of two, the next clockwise."""
    g["forfeit"], g["phase"] = g["turn"], OVER
    first, last = side_after(g, g["turn"], 1), side_after(g, g["turn"], g["sides"] - 1)
    g["winner"] = last if g["scores"][last] > g["scores"][first] else first


@inlined
def match_points(g: Record) -> int:
    """What the winner takes."""
    return int(g["match_points"][skunk(g)])


@inlined
def _gain(g: Record, reward: int, side: int) -> int:
    if reward == POINTS:
        return int(g["scores"][side] - g["rewarded"][side])
    if g["phase"] != OVER or side != g["winner"]:
        return 0
    return match_points(g) if reward == MATCH else 1


@compiled
def pay(g: Record, reward: int, rewards: Array) -> None:
    """Write each seat's reward since the last call: its side's gain less the others' mean."""
    total = 0
    for side in range(g["sides"]):
        total += _gain(g, reward, side)
    for seat in range(g["players"]):
        own = _gain(g, reward, side_of(g, seat))
        rewards[seat] = own - (total - own) / (g["sides"] - 1)
    for side in range(g["sides"]):
        g["rewarded"][side] = g["scores"][side]
