"""`mlp` with a reply head, for the play in the `replies` encoding.

It values a move as a residual plus the expected payoff of the reply, whose distribution it
predicts. compiled_mlp.py is its compiled twin.
"""

from collections.abc import Sequence

import torch
from torch import nn

from cribbage_agents.neural.encodings.replies import PAYOFF_SCALE, REPLIES
from cribbage_agents.neural.networks import mlp

_IMPOSSIBLE = 1e-12  # Stands for a probability of 0, whose log is not finite.


class Network(mlp.Network):
    def __init__(self, context_width: int, move_width: int, hidden: Sequence[int]) -> None:
        super().__init__(context_width, move_width - REPLIES, hidden, outputs=1 + 2 * REPLIES)

    def heads(self, context: torch.Tensor, moves: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """By decision, move and reply: the reply's log probability, and the move's value if so."""
        payoff, prior = moves[..., -2 * REPLIES :].split(REPLIES, -1)
        outputs = self.outputs(context, moves[..., :-REPLIES]).float()
        residual, logits, correction = outputs.split([1, REPLIES, REPLIES], -1)
        log_probs = nn.functional.log_softmax(logits + (prior + _IMPOSSIBLE).log(), -1)
        return log_probs, residual + PAYOFF_SCALE * payoff + correction

    def forward(self, context: torch.Tensor, moves: torch.Tensor) -> torch.Tensor:
        log_probs, values = self.heads(context, moves)
        return (log_probs.exp() * values).sum(-1)
