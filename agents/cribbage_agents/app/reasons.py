"""Why the best move is best, in a few sentences that compare it with the next."""

from collections.abc import Iterator

from cribbage_agents.lab.advise.result import NO_CARD, Advice, MoveAdvice

_WORTH_SAYING = 0.05  # In points.


def _named(move: MoveAdvice) -> str:
    """In braces, where the page draws cards."""
    return "{" + " ".join(move.cards) + "}"


def _lead(advice: Advice, best: MoveAdvice, other: MoveAdvice) -> str:
    if other.level:
        return f"{_named(best)} and {_named(other)} are too close to tell apart."
    if advice.best_by != "win chance" or best.win_chance - other.win_chance < 0.001:
        return (
            f"{_named(best)} and {_named(other)} win about as often, so match points and then "
            "points decide."
        )
    gap = best.win_chance - other.win_chance
    return f"{_named(best)} wins {100 * gap:.1f} more games in 100 than {_named(other)}."


def _gains(best: MoveAdvice, other: MoveAdvice) -> dict[str, float]:
    """In points, by the part of the deal."""
    assert best.hand is not None and best.crib is not None
    assert other.hand is not None and other.crib is not None
    return {
        "in the hand": best.hand - other.hand,
        "in the crib": best.crib - other.crib,
        "in the play": best.pegging - other.pegging,
    }


def _discard_points(best: MoveAdvice, other: MoveAdvice) -> str:
    parts = _gains(best, other).items()
    gains = [f"{gap:.2f} {where}" for where, gap in parts if gap >= _WORTH_SAYING]
    losses = [f"{-gap:.2f} {where}" for where, gap in parts if gap <= -_WORTH_SAYING]
    clauses = []
    if gains:
        clauses.append(f"gains {' and '.join(gains)}")
    if losses:
        clauses.append(f"gives up {' and '.join(losses)}")
    return ", but ".join(clauses)


def _play_points(best: MoveAdvice, other: MoveAdvice) -> str:
    gaps = {"pegs": best.pegged - other.pegged, "concedes": best.conceded - other.conceded}
    clauses = [
        f"{verb} {abs(gap):.2f} {'more' if gap > 0 else 'less'}"
        for verb, gap in gaps.items()
        if abs(gap) >= _WORTH_SAYING
    ]
    return " and ".join(clauses)


def _points(advice: Advice, best: MoveAdvice, other: MoveAdvice) -> Iterator[str]:
    compare = _discard_points if advice.phase == "discard" else _play_points
    comparison = compare(best, other)
    if comparison:
        yield f"In points, {_named(best)} {comparison}."
    if not other.level and best.points < other.points - _WORTH_SAYING:
        yield "That is fewer points in all, so it is the score on the board that favours it."


def _danger(other: MoveAdvice) -> Iterator[str]:
    """The reply that takes most from the other move."""
    replies = [reply for reply in other.replies if reply.card != NO_CARD]
    if other.level or not replies:
        return
    worst = max(replies, key=lambda reply: reply.chance * (other.win_chance - reply.win_chance))
    if worst.win_chance < other.win_chance - 0.005:
        yield (
            f"{_named(other)} is answered by {{{worst.card}}} {worst.chance:.0%} of the time, "
            f"and then wins only {worst.win_chance:.1%}."
        )


def why_best(advice: Advice) -> list[str]:
    if len(advice.moves) == 1:
        return [f"{_named(advice.moves[0])} is the only play."]
    best, other = advice.moves[:2]
    return [_lead(advice, best, other), *_points(advice, best, other), *_danger(other)]
