"""The task and the deck that an agent was trained on, which decide how a game is shown to it.

The rank game's observations have no suits, discards, starter or scores. A network that learned from
one kind of observation gives nonsense for the other.
"""

import dataclasses

import numpy as np

from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.deck import deck_in_words
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.actions import action_of
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import RANKS, of_rank, only, without_lowest
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import PLAY, RANKS_ALONE, Array, Games
from cribbage_env.kernel.turns import legal_cards
from cribbage_env.position import WHOLE_DECK


@dataclasses.dataclass(frozen=True)
class TrainedTask:
    name: str = "game"
    ranks: tuple[int, ...] = WHOLE_DECK  # An agent that learned the whole deck plays any part.
    reads_observations: bool = False  # And not features that are the same in every task.

    def check_task(self, task: str) -> None:
        if self.reads_observations and (task == "ranks") != (self.name == "ranks"):
            raise CribbageError(
                f"this agent was trained on the task {self.name!r}, and cannot read the "
                f"observations of the task {task!r}"
            )

    def check_deck(self, ranks: tuple[int, ...]) -> None:
        if self.ranks not in (WHOLE_DECK, ranks):
            raise CribbageError(
                f"this agent was trained on {deck_in_words(self.ranks)}, and cannot play with "
                f"{deck_in_words(ranks)}"
            )

    def shown(self, games: Games, rows: Array) -> tuple[Games, Array]:
        """These decisions as the agent's own task shows them. The games are left as they are."""
        g = games[rows[0]]
        if self.ranks != WHOLE_DECK:
            dealt = [rank for rank in range(RANKS) if not g["left_out"] & of_rank(rank)]
            self.check_deck(tuple(dealt))
        if g["task"] == RANKS_ALONE:
            self.check_task("ranks")  # It has no suits, starter or scores to show.
        elif self.name == "ranks" and g["phase"] == PLAY:
            as_ranks = games[rows]
            as_ranks["task"] = RANKS_ALONE
            return as_ranks, np.arange(len(rows))
        return games, rows


@compiled
def _renumber_plays(shown: Games, answers: Array, games: Games, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        g = games[rows[i]]
        cards = legal_cards(g)
        while cards:
            card = only(lowest(cards))
            out[i, action_of(g, card)] = answers[i, action_of(shown[i], card)]
            cards = without_lowest(cards)


class InOwnTask(Policy):
    """A batched policy that a user's learner has trained, shown every game as its own task."""

    def __init__(self, policy: Policy, task: TrainedTask) -> None:
        self.policy = policy
        self.task = task

    def probabilities(self, games: Games, rows: Array) -> Array:
        shown, shown_rows = self.task.shown(games, rows)
        answers = self.policy.probabilities(shown, shown_rows)
        if shown is games:
            return answers
        out = np.zeros_like(answers)  # The rank game's actions name other suits.
        _renumber_plays(shown, answers, games, rows, out)
        return out

    def idle_nanoseconds(self) -> int:
        return self.policy.idle_nanoseconds()

    def close(self) -> None:
        self.policy.close()
