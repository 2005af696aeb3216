"""Distilling an agent's discard network into a smaller one, which pays for the endgame's time."""

import numpy as np
import torch

from cribbage_agents.agent.policy import Agent
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.state import Games

_MOVES_TAUGHT = 5  # Mostly the best, since the rest are seldom in doubt.
_ENDGAME_SHARE = 0.3
_ENDGAME = 30  # Points to go.
_USUAL_LEAD = 14  # The deviation of one side's lead over the other.
_CLOSE = 0.5  # In points. A move that is much further behind the best needs no exact value.


def random_discards(blank: Games, count: int, random: np.random.Generator) -> Games:
    """Games all over the board, in each of which either seat is to discard."""
    target = blank[0]["target"]
    most = np.where(random.random(count) < _ENDGAME_SHARE, _ENDGAME, target)
    needs = random.uniform(0, most)[:, None] + random.normal(0, _USUAL_LEAD / 2**0.5, (count, 2))
    games = blank.repeat(count)
    games["scores"][:, :2] = (target - np.ceil(np.abs(needs))).clip(0, target - 1)
    start_all(games, int(random.integers(2**63)), 0)
    games["turn"] = random.integers(2, size=count)
    return games


def discard_batch(teacher: Agent, games: Games, random: np.random.Generator) -> list[torch.Tensor]:
    """Contexts, a few moves for each, what the teacher's network adds to those, and weights."""
    features, values = teacher.features_and_values(games, np.arange(len(games)))
    noisy = values + random.gumbel(size=values.shape)
    taught = np.arange(len(games))[:, None], np.argsort(-noisy, axis=1)[:, :_MOVES_TAUGHT]
    behind = values.max(axis=1, keepdims=True) - values[taught]
    weight = _CLOSE / (_CLOSE + behind)
    arrays = features.context, features.moves[taught], (values - features.prior)[taught], weight
    return [torch.from_numpy(array) for array in arrays]


def discard_loss(network: torch.nn.Module, *batch: torch.Tensor) -> torch.Tensor:
    """Only the differences between a decision's moves mean anything."""
    context, moves, target, weight = batch
    error = network(context, moves) - target
    mean_error = (error * weight).sum(1, keepdim=True) / weight.sum(1, keepdim=True)
    return (weight * (error - mean_error).square()).mean()
