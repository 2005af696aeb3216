"""Reading the learner's actions and writing what it sees, compiled."""

from typing import NamedTuple

from cribbage_env.kernel.actions import ILLEGAL, action_choice, random_action, write_mask
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.observation import write_observation
from cribbage_env.kernel.outcome import best_other_score, pay
from cribbage_env.kernel.state import OVER, Array, Games

LEARNER_SEAT = 0


class LearnerView(NamedTuple):
    """What the learner is told, with a row for each game."""

    observation: Array
    action_mask: Array
    score: Array
    opponent_score: Array
    is_dealer: Array


@compiled
def read_actions(games: Games, actions: Array, moves: Array, illegal: Array) -> int:
    """Write the move that each action makes, or a random one, and count the illegal actions."""
    count = 0
    for i in range(len(games)):
        g = games[i]
        moves[i] = action_choice(g, actions[i])
        illegal[i] = moves[i] == ILLEGAL and g["phase"] != OVER
        if illegal[i]:
            moves[i] = action_choice(g, random_action(g))
            count += 1
    return count


@compiled
def pay_all(games: Games, reward: int, rewards: Array, over: Array) -> None:
    for i in range(len(games)):
        pay(games[i], reward, rewards[i])
        over[i] = games[i]["phase"] == OVER


@compiled
def write_views(games: Games, out: LearnerView) -> None:
    for i in range(len(games)):
        g = games[i]
        write_observation(g, LEARNER_SEAT, out.observation[i])
        write_mask(g, LEARNER_SEAT, out.action_mask[i])
        out.score[i] = g["scores"][LEARNER_SEAT]
        out.opponent_score[i] = best_other_score(g, LEARNER_SEAT)
        out.is_dealer[i] = g["dealer"] == LEARNER_SEAT


@compiled
def write_masks(games: Games, masks: Array) -> None:
    for i in range(len(games)):
        write_mask(games[i], LEARNER_SEAT, masks[i])
