"""The annotated replay: a recorded game's page, with its review."""

from cribbage_agents.lab.luck import SideResult
from cribbage_agents.lab.review import Review
from cribbage_agents.lab.verdicts import Alternative, Verdict
from cribbage_agents.pages import page, replay
from cribbage_agents.pages.page import Json
from cribbage_agents.util.text import printable
from cribbage_env.replay import GameRecord, remarks

_PARTS = ("start", "deal_luck", "cut_luck", "other_luck", "luck", "skill", "result")


def _percent(chance: float) -> float:
    return round(100 * chance, 2)


def _move(move: Alternative) -> Json:
    return {
        "cards": move.cards,
        "made": move.made,
        "chance": _percent(move.win_chance),
        "cost": _percent(move.win_chance_cost),
        "margin": _percent(move.win_chance_cost_ci95[1] - move.win_chance_cost),
        "points": round(move.points_cost, 2),
    }


def _verdict(verdict: Verdict) -> Json:
    return {
        "mistake": verdict.mistake,
        "moves": list(map(_move, verdict.moves)),
        "advise": printable(verdict.advise),
    }


def _side(side: SideResult) -> Json:
    """The graph has a point for the start, and then one for each event."""
    chances = list(map(_percent, (side.start, *side.win_chances)))
    return {part: _percent(getattr(side, part)) for part in _PARTS} | {"chances": chances}


def to_html(record: GameRecord, review: Review) -> str:
    """`review` is of this game alone."""
    (result,) = review.results
    data = replay.replay_data(record)
    for verdict in review.decisions:
        data["steps"][verdict.event]["verdict"] = _verdict(verdict)
    said = remarks(review.miscounts, review.notes, review.left_out)
    data |= {
        "sides": list(map(_side, result.sides)),
        "onTop": next(
            (n for n, side in enumerate(result.sides) if review.player in side.players), 0
        ),
        "remarks": [printable(f"{remark[0].upper()}{remark[1:]}.") for remark in said],
    }
    return page.fill("annotated.html", replay.title(record), data)
