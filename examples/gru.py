"""A recurrent network for our trainer. docs/extending.md explains the inputs.

cribbage-rl train --config ppo --set learner.network=examples/gru.py:Network --out runs/gru
cribbage-rl evaluate runs/gru+examples/gru.py:Network greedy
"""

import torch
from torch import nn

FACTS, TOKENS = 64, 58


class Network(nn.Module):
    """A GRU reads the play so far, and two layers score each move in the light of it."""

    encoding = "tokens"

    def __init__(self, context_width: int, move_width: int, hidden: list[int]) -> None:
        super().__init__()
        wide, narrow = hidden[0], hidden[-1]
        self.embedding = nn.Embedding(TOKENS, narrow)
        self.gru = nn.GRU(narrow, narrow, batch_first=True)
        self.position = nn.Linear(FACTS + narrow, wide)
        self.move = nn.Linear(move_width, wide, bias=False)
        self.score = nn.Sequential(
            nn.ReLU(), nn.Linear(wide, narrow), nn.ReLU(), nn.Linear(narrow, 1)
        )

    def forward(self, context: torch.Tensor, moves: torch.Tensor) -> torch.Tensor:
        facts, tokens = context[:, :FACTS], context[:, FACTS:].long()
        # A leading 0 gives the GRU something to read before the first card.
        states, _ = self.gru(self.embedding(nn.functional.pad(tokens, (1, 0))))
        last = states[torch.arange(len(states)), tokens.count_nonzero(1)]
        position = self.position(torch.cat([facts, last], 1))
        return self.score(position[:, None] + self.move(moves)).squeeze(-1)
