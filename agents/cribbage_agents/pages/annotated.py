"""The annotated replay: a recorded game's page, with its review."""

from cribbage_agents.lab.review.api import Review
from cribbage_agents.lab.review.luck import SideResult
from cribbage_agents.lab.review.verdicts import Alternative, Verdict
from cribbage_agents.pages import page, replay
from cribbage_agents.pages.page import Json
from cribbage_agents.util.text import printable
from cribbage_env.replay import GameRecord, remarks


def _percent(chance: float) -> float:
    return round(100 * chance, 4)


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
    start, skill, result, deal, cut = (
        round(100 * part, 1)
        for part in (side.start, side.skill, side.result, side.deal_luck, side.cut_luck)
    )
    luck = result - start - skill  # So that the rounded figures add up too.
    return {
        "start": start,
        "luck": luck,
        "deal": deal,
        "cut": cut,
        "hidden": luck - deal - cut,
        "skill": skill,
        "result": result,
        "chances": list(map(_percent, (side.start, *side.win_chances))),
    }


def to_html(record: GameRecord, review: Review) -> str:
    """`review` is of this game alone."""
    (result,) = review.results
    data = replay.replay_data(record)
    for verdict in review.decisions:
        data["steps"][verdict.event]["verdict"] = _verdict(verdict)
    said = remarks(review.miscounts, review.notes, review.left_out)
    asked_for = (n for n, side in enumerate(result.sides) if review.player in side.players)
    data["layouts"]["narrow"] = data["layouts"]["wide"]  # A phone has no room for the tall board.
    data |= {
        "sides": list(map(_side, result.sides)),
        "firstSide": next(asked_for, 0),
        "remarks": [printable(f"{remark[0].upper()}{remark[1:]}.") for remark in said],
    }
    return page.fill("annotated.html", replay.title(record), data)
