"""What the rollout learner's networks minimise."""

import torch

from cribbage_agents.neural.networks import reply_mlp

_REPLY_WEIGHT = 3.0  # The replies are far less noisy than the values.


def _squared_error(error: torch.Tensor, tried: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    """Only the differences between a decision's moves mean anything."""
    error = error * tried
    error = (error - error.sum(1, keepdim=True) / tried.sum(1, keepdim=True)) * tried
    return (error.square().sum(1) * weight).sum() / (weight.sum() + 1e-9)


def losses(
    network: torch.nn.Module, teacher_weight: float, *batch: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """For a `TrainingBatch`: the whole loss, and the squared error against the rollouts."""
    context, moves, target, reply, tried, weight, taught = batch
    if isinstance(network, reply_mlp.Network):
        # Fit Q(position, move, reply) at the reply that came. Acting averages over the predicted
        # replies, so that luck stays out of the error.
        log_probs, by_reply = network.heads(context, moves)
        log_prob, values = (x.gather(2, reply[..., None])[..., 0] for x in (log_probs, by_reply))
        means = (log_probs.detach().exp() * by_reply).sum(-1)
    else:
        means = values = network(context, moves).float()
        log_prob = torch.zeros_like(target)
    error = _squared_error(values - target, tried, weight)
    loss = error.lerp(_squared_error(means - taught, tried, weight), teacher_weight)
    return loss - _REPLY_WEIGHT * (log_prob * tried).sum() / max(len(tried), 1), error
