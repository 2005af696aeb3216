"""One game, for callers in Python. It sits in an array of one, which numba takes in fastest."""

from cribbage_env.kernel.actions import CLAIMS, action_choice, write_mask
from cribbage_env.kernel.deal import next_deal
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.observation import write_observation
from cribbage_env.kernel.outcome import pay
from cribbage_env.kernel.state import DEAL_OVER, OVER, Array, Games
from cribbage_env.kernel.turns import claim_is_due, is_legal, take_turn

# What a move led to.
REFUSED, QUIET, SCORED, DEALT, ENDED = range(5)


@compiled
def try_move(games: Games, choice: int, finished_deal: Games) -> int:
    """Move cards or claim points, if legal. When another deal follows, the old one is kept."""
    g = games[0]
    if not (0 <= choice < CLAIMS if claim_is_due(g) else is_legal(g, choice)):
        return REFUSED
    before = g["scores"][0] + g["scores"][1] + g["scores"][2]
    take_turn(g, choice)
    if g["phase"] == OVER:
        return ENDED
    if g["phase"] == DEAL_OVER:
        finished_deal[0] = g
        next_deal(g)
        return DEALT
    return QUIET if before == g["scores"][0] + g["scores"][1] + g["scores"][2] else SCORED


@compiled
def try_action(
    games: Games, action: int, finished_deal: Games, reward: int, rewards: Array
) -> tuple[int, int]:
    """What the action led to, and the seat now in turn."""
    result = try_move(games, action_choice(games[0], action), finished_deal)
    if result > QUIET:
        pay(games[0], reward, rewards)
    return result, games[0]["turn"]


@compiled
def observe(games: Games, seat: int, observation: Array, mask: Array) -> None:
    write_observation(games[0], seat, observation)
    write_mask(games[0], seat, mask)
