"""Rules and scores as they are given on the command line."""

from collections.abc import Sequence

from cribbage_env.errors import CribbageError
from cribbage_env.rules import Rules
from cribbage_env.typed.settings import read_changes, read_numbers, read_scores

__all__ = ["pone_and_dealer", "read_numbers", "read_rules", "scores_and_dealer", "scores_and_place"]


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


def pone_and_dealer(scores: str | None) -> tuple[int, ...] | None:
    """`--scores` with the pone's first, unless a star marks the first as the dealer's."""
    if scores is None:
        return None
    points, starred = read_scores("--scores", scores)
    return points[::-1] if starred == 0 else points


def scores_and_place(
    scores: str | None, dealer: bool | None, after_dealer: int | None, rules: Rules | None
) -> tuple[tuple[int, ...] | None, int | None]:
    """`--scores` with yours first, and your place after the dealer, which a star may say."""
    players = 2 if rules is None else rules.players
    if after_dealer is None and dealer is not None:
        after_dealer = int(not dealer)
    if after_dealer is not None:
        return scores_and_dealer(scores, -after_dealer % players)[0], after_dealer
    points, starred = scores_and_dealer(scores, None)
    if starred is not None and players == 4:
        raise CribbageError("a star does not say which partner deals: add --after-dealer")
    return points, None if starred is None else -starred % players
