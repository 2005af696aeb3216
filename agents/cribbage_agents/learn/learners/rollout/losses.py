"""What the rollout learner's networks minimise."""

import torch

from cribbage_agents.neural.networks import reply_mlp

_REPLY_WEIGHT = 3.0  # The replies are far less noisy than the values.


def _squared_error(error: torch.Tensor, tried: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Only the differences between a decision's moves mean anything."""
    error = error * tried
    mean_error = error.sum(1, keepdim=True) / tried.sum(1, keepdim=True)
    by_decision = ((error - mean_error) * tried).square().sum(1)
    return (by_decision * weight).sum() / (weight.sum() + 1e-9)


def error_of_the_prior(*batch: torch.Tensor) -> torch.Tensor:
    """For a `TrainingBatch`: the squared error of a network that adds nothing."""
    _, _, target, _, tried, weight, _ = batch
    return _squared_error(target, tried, weight)


def losses(
    network: torch.nn.Module, teacher_weight: float, *batch: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """For a `TrainingBatch`: the whole loss, and the squared error against the rollouts."""
    context, moves, target, reply, tried, weight, taught = batch
    if isinstance(network, reply_mlp.Network):
        # Fit Q(position, move, reply) at the reply that came. Acting averages over the predicted
        # replies, so that luck stays out of the error.
        log_probs, by_reply = network.heads(context, moves)
        log_prob = log_probs.gather(2, reply[..., None])[..., 0]
        values = by_reply.gather(2, reply[..., None])[..., 0]
        means = (log_probs.detach().exp() * by_reply).sum(-1)
    else:
        values = network(context, moves).float()
        means = values
        log_prob = torch.zeros_like(target)
    rollout_error = _squared_error(values - target, tried, weight)
    teacher_error = _squared_error(means - taught, tried, weight)
    value_loss = rollout_error.lerp(teacher_error, teacher_weight)
    reply_loss = -_REPLY_WEIGHT * (log_prob * tried).sum() / max(len(tried), 1)
    return value_loss + reply_loss, rollout_error
