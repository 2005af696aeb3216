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
    return f"{_named(best)} wins {100 * gap:.1f} more games in a hundred than {_named(other)}."


def _differences(best: MoveAdvice, other: MoveAdvice) -> dict[str, float]:
    """In points, in the best move's favour."""
    found = {
        "in what you peg": best.pegged - other.pegged,
        "in what is pegged against you": other.conceded - best.conceded,
    }
    if best.hand is None or best.crib is None or other.hand is None or other.crib is None:
        return found
    return {
        "in the hand": best.hand - other.hand,
        "in the crib": best.crib - other.crib,
        "in the play": best.pegging - other.pegging,
    }


def _points(best: MoveAdvice, other: MoveAdvice) -> Iterator[str]:
    differences = _differences(best, other).items()
    gains = [f"{gap:.2f} {where}" for where, gap in differences if gap >= _WORTH_SAYING]
    losses = [f"{-gap:.2f} {where}" for where, gap in differences if gap <= -_WORTH_SAYING]
    clauses = []
    if gains:
        clauses.append(f"gains {' and '.join(gains)}")
    if losses:
        clauses.append(f"gives up {' and '.join(losses)}")
    if clauses:
        yield f"In points, {_named(best)} {', but '.join(clauses)}."
    if not other.level and best.points < other.points - _WORTH_SAYING:
        yield "That is fewer points in all, but at this score they come when they matter more."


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
    return [_lead(advice, best, other), *_points(best, other), *_danger(other)]
