"""Rules and scores as they are given on the command line."""

from collections.abc import Sequence

from cribbage_env.errors import CribbageError
from cribbage_env.rules import Rules
from cribbage_env.typed.settings import read_changes, read_numbers, read_scores

__all__ = ["read_numbers", "read_rules", "scores_and_dealer"]


def read_rules(preset: str | None, players: int | None, changes: Sequence[str]) -> Rules | None:
    fields = ({} if players is None else {"players": players}) | read_changes("--rule", changes)
    return Rules.preset(preset or "standard", **fields) if preset or fields else None


def scores_and_dealer(
    scores: str | None, dealer: int | None
) -> tuple[tuple[int, ...] | None, int | None]:
    """`--scores`, and whose of them is the dealer's, which an option or a star may say."""
    if scores is None:
        return None, dealer
    points, starred = read_scores("--scores", scores)
    if dealer is not None and starred not in (None, dealer % len(points)):
        raise CribbageError(f"the star in --scores {scores.strip()} is not on the dealer's score")
    return points, starred if dealer is None else dealer
