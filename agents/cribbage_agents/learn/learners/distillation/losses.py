"""What the endgame network minimises."""

from typing import NamedTuple

import numpy as np
import torch

from cribbage_agents.agent.endgame.encoding import USUAL_POINT, Encoded
from cribbage_env.kernel.cards import KEPT
from cribbage_env.kernel.state import Array

_TEMPERATURE = 0.2  # In points. A softmax of the network's values is fitted to the mix at this.
_VALUE_WEIGHT = 0.1
_DECIDED = 0.002  # Where a point is worth much less than this, the game is all but over.


class Group(NamedTuple):
    """Decisions that have the same number of moves, so that no work goes on padding."""

    context: torch.Tensor
    moves: torch.Tensor
    mix: torch.Tensor  # [decision, move]: the solver's.
    value: torch.Tensor  # [decision, move]: the solver's, in points.
    point: torch.Tensor  # [decision]: in win chance.


def grouped(encoded: Encoded, mix: Array, value: Array, device: torch.device) -> list[Group]:
    features, point = encoded
    counts = np.count_nonzero(features.cards, axis=1)
    groups = []
    for count in range(2, KEPT + 1):
        rows = np.flatnonzero(counts == count)
        arrays = (
            features.context[rows],
            features.moves[rows, :count],
            mix[rows, :count],
            value[rows, :count] / point[rows, None],
            point[rows],
        )
        groups.append(Group(*(torch.from_numpy(array).to(device) for array in arrays)))
    return groups


def _sums(network: torch.nn.Module, group: Group) -> torch.Tensor:
    values = network(group.context, group.moves)
    log_probs = torch.log_softmax(values / _TEMPERATURE, dim=1)
    # Values alone would not say how to mix moves that tie, nor mixes how bad a mistake is.
    cross_entropy = -(group.mix * log_probs).sum(1)
    regret = -(log_probs.exp() * group.value).sum(1)
    error = values - group.value
    squared_error = (error - error.mean(1, keepdim=True)).square().sum(1)
    loss = _TEMPERATURE * cross_entropy + regret + _VALUE_WEIGHT * squared_error

    # Halfway between weighing decisions alike and by their stakes, so that no score is neglected.
    weight = (group.point / USUAL_POINT).sqrt() * (group.point / (group.point + _DECIDED)).square()
    return torch.stack([(weight * loss).sum(), (group.point * regret).sum()])


def losses(network: torch.nn.Module, groups: list[Group]) -> torch.Tensor:
    """The mean loss, and the mean win chance that a decision gives up against the solution."""
    decisions = sum(len(group.point) for group in groups)
    return torch.stack([_sums(network, group) for group in groups]).sum(0) / decisions
