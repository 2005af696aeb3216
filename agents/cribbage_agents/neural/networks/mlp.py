"""A multilayer perceptron that scores each move. compiled_mlp.py is its compiled twin."""

from collections.abc import Sequence

import torch
from torch import nn


class Network(nn.Module):
    """One wide layer, whose work on the position is shared by its moves, then narrow ones."""

    def __init__(
        self, context_width: int, move_width: int, hidden: Sequence[int], outputs: int = 1
    ) -> None:
        super().__init__()
        if len(hidden) < 2 or len(set(hidden[1:])) > 1:
            raise ValueError("mlp needs one wide layer, then one or more of a single width")
        wide, narrow, *deep = hidden
        self.context = nn.Linear(context_width, wide)
        self.move = nn.Linear(move_width, wide, bias=False)
        self.narrow = nn.Linear(wide, narrow)
        self.deep = nn.ModuleList(nn.Linear(narrow, narrow) for _ in deep)
        self.out = nn.Linear(narrow, outputs, bias=False)
        nn.init.zeros_(self.out.weight)  # So an untrained agent follows the prior.

    def outputs(self, context: torch.Tensor, moves: torch.Tensor) -> torch.Tensor:
        """[decision, move, output]"""
        hidden = (self.context(context).unsqueeze(1) + self.move(moves)).relu_()
        for layer in (self.narrow, *self.deep):
            hidden = layer(hidden).relu_()
        return self.out(hidden)

    def forward(self, context: torch.Tensor, moves: torch.Tensor) -> torch.Tensor:
        return self.outputs(context, moves).squeeze(-1)
