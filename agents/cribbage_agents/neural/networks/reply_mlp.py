"""`mlp` with heads that value what the `replies` encoding has computed.

Near the end of the board, points are not all worth the same. So in place of learning each move's
value from nothing, both networks learn what points are worth, and apply that to the points that
the move brings. compiled_mlp.py is their compiled twin.
"""

from collections.abc import Sequence

import torch
from torch import nn

from cribbage_agents.neural.encodings.engineered import SHOW_FEATURES
from cribbage_agents.neural.encodings.replies import (
    EXACT,
    GAINS,
    PAYOFF,
    PAYOFF_SCALE,
    PROBABILITY,
    REPLIES,
)
from cribbage_agents.neural.networks import mlp

_IMPOSSIBLE = 1e-12  # Stands for a probability of 0, whose log is not finite.
_SPARSE_BIAS = -0.2  # Leaves most units inactive, and the compiled twin skips those.
_HEADS = [1, REPLIES, REPLIES, GAINS, GAINS]


class Network(mlp.Network):
    """A play's value is the mean of its values after each reply, whose chances it predicts."""

    def __init__(self, context_width: int, move_width: int, hidden: Sequence[int]) -> None:
        super().__init__(context_width, move_width + PROBABILITY, hidden, outputs=sum(_HEADS))
        nn.init.constant_(self.context.bias, _SPARSE_BIAS)

    def heads(self, context: torch.Tensor, moves: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """By decision, move and reply: the reply's log probability, and the move's value if so."""
        payoff, prior, ours, theirs = moves[..., PAYOFF:EXACT].split(REPLIES, -1)
        outputs = self.outputs(context, moves[..., :PROBABILITY]).float()
        residual, logits, correction, our_worth, their_worth = outputs.split(_HEADS, -1)
        log_probs = nn.functional.log_softmax(logits + (prior + _IMPOSSIBLE).log(), -1)
        worth = our_worth.gather(-1, ours.long()) + their_worth.gather(-1, theirs.long())
        learned = (1 - moves[..., EXACT:]) * (residual + correction + worth)
        return log_probs, PAYOFF_SCALE * payoff + learned

    def forward(self, context: torch.Tensor, moves: torch.Tensor) -> torch.Tensor:
        log_probs, values = self.heads(context, moves)
        return (log_probs.exp() * values).sum(-1)


class DiscardNetwork(mlp.Network):
    """A discard's value includes its chances in the show, each times a worth that is predicted."""

    def __init__(self, context_width: int, move_width: int, hidden: Sequence[int]) -> None:
        super().__init__(context_width, move_width, hidden, outputs=1 + SHOW_FEATURES)

    def forward(self, context: torch.Tensor, moves: torch.Tensor) -> torch.Tensor:
        outputs = self.outputs(context, moves).float()
        return outputs[..., 0] + (outputs[..., 1:] * moves[..., -SHOW_FEATURES:]).sum(-1)
