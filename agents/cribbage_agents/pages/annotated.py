"""The annotated replay: a recorded game's page, with its review.

Every figure and opinion is worked out and worded here. The page's script only lays them out.
"""

from collections.abc import Sequence

from cribbage_agents.lab.advise.result import WHY_BEST, Interval
from cribbage_agents.lab.review.api import Review
from cribbage_agents.lab.review.luck import GameResult, SideResult
from cribbage_agents.lab.review.patterns import PlayerReview
from cribbage_agents.lab.review.verdicts import Alternative, Verdict
from cribbage_agents.pages import page, replay
from cribbage_agents.pages.page import Json
from cribbage_agents.search.rollouts import ROLLOUTS
from cribbage_agents.search.solving import BEST_RESPONSE, SOLVER
from cribbage_agents.util.text import printable
from cribbage_env.replay import GameRecord, remarks

_MARKED = {"doubtful": "A doubtful move", "mistake": "A mistake", "blunder": "A blunder"}
_METHODS = {
    ROLLOUTS: "Valued by rollouts.",
    SOLVER: "Solved for the rest of the deal.",
    BEST_RESPONSE: "Valued against every hand that the bot could hold.",
}


def _figure(number: float, style: str) -> str:
    return format(number, style).replace("-", "\N{MINUS SIGN}")


def _margin(mean: float, interval: Interval | None, digits: int = 1) -> str:
    if interval is None:
        return ""
    margin = 100 * (interval[1] - mean)
    if margin > 0:
        margin = max(margin, 10**-digits)  # Or a small one would be rounded to certainty.
    return f"\N{PLUS-MINUS SIGN}{margin:.{digits}f}"


def _move(move: Alternative, is_best: bool) -> Json:
    margin = ""
    if is_best:
        cost = "best"
    elif move.level:
        cost = "level"
    else:
        cost = _figure(move.win_chance_cost, "z.1%")
        margin = _margin(move.win_chance_cost, move.win_chance_cost_ci95)
    return {
        "cards": move.cards,
        "made": move.made,
        "chance": _figure(move.win_chance, ".1%"),
        "cost": cost,
        "margin": margin,
        "matchPoints": _figure(move.match_points, "+z.3f"),
        "points": _figure(move.points_cost, "z.2f"),
    }


def _opinion(verdict: Verdict) -> str:
    made = next(move for move in verdict.moves if move.made)
    if made is verdict.moves[0]:
        return "The best move."
    if verdict.turns_on_suits:
        return "Suits that were not written could make it right, so it costs nothing."
    if verdict.mark:
        return f"{_MARKED[verdict.mark]}, which cost {verdict.win_chance_cost:.1%} of a win."
    if made.level:
        return "Level with the best move."
    if verdict.win_chance_cost_ci95[0] > 0:
        return "Close to the best move."
    return "No clear cost in win chance."


def _why_best(verdict: Verdict) -> str:
    """Nothing needs saying if the best move has the highest win chance."""
    best, *others = verdict.moves
    if verdict.best_by in WHY_BEST:
        return WHY_BEST[verdict.best_by]
    if all(move.win_chance <= best.win_chance for move in others):
        return ""
    if verdict.priced_on_fresh_deals:
        return (
            "One set of deals chose the best move. These figures are from a fresh set, "
            "on which another came out ahead."
        )
    return "The best win chances are too close to tell apart."


def _verdict(verdict: Verdict) -> Json:
    return {
        "mark": verdict.mark,
        "mistake": verdict.mistake,
        "cost": _figure(verdict.win_chance_cost, "z.1%"),
        "opinion": _opinion(verdict),
        "why": _why_best(verdict),
        "moves": [_move(move, move is verdict.moves[0]) for move in verdict.moves],
        "method": _METHODS[verdict.method],
        "advise": printable(verdict.advise),
    }


def _worst_first(verdicts: Sequence[Verdict]) -> list[int]:
    """The steps of the marked moves."""
    marked = [verdict for verdict in verdicts if verdict.mark]
    marked.sort(key=lambda verdict: verdict.win_chance_cost, reverse=True)
    return [verdict.event for verdict in marked]


def _error_rates(player: PlayerReview) -> Json:
    return {
        "name": printable(player.name),
        "game": _figure(player.error_rate, "z.1%"),
        "gameMargin": _margin(player.error_rate, player.error_rate_ci95),
        "decision": _figure(player.decision_error_rate, "z.2%"),
        "decisionMargin": _margin(player.decision_error_rate, player.decision_error_rate_ci95, 2),
    }


def _luck_and_skill(side: SideResult) -> dict[str, str]:
    """Luck and its last part are what is left over, so that the rounded figures add up too."""
    start = round(side.start, 3)
    skill = round(side.skill, 3)
    result = round(side.result, 3)
    deal = round(side.deal_luck, 3)
    cut = round(side.cut_luck, 3)
    luck = result - start - skill
    changes = {"luck": luck, "deal": deal, "cut": cut, "hidden": luck - deal - cut, "skill": skill}
    figures = {name: _figure(change, "+z.1%") for name, change in changes.items()}
    return figures | {"start": f"{start:.1%}", "result": f"{result:.1%}"}


def _side(side: SideResult) -> Json:
    """The graph has a point for the start, and then one for each event."""
    chances = [round(100 * chance, 4) for chance in (side.start, *side.win_chances)]
    return {"figures": _luck_and_skill(side), "chances": chances}


def _unmeasured_luck(result: GameResult) -> list[str]:
    if result.all_cards_known:
        return []
    *others, last = (str(deal + 1) for deal in result.deals_with_unseen_cards)
    deals = f"deals {', '.join(others)} and {last}" if others else f"deal {last}"
    return [f"not every card of {deals} is known, so the luck there is not split into its parts"]


def _from_the_bottom(result: GameResult, player: str | None) -> list[int]:
    """The order of the graph's sides, which starts with the player that was asked for."""
    sides = len(result.sides)
    asked_for = (n for n, side in enumerate(result.sides) if player in side.players)
    first = next(asked_for, 0)
    return [(first + n) % sides for n in range(sides)]


def to_html(record: GameRecord, review: Review) -> str:
    """`review` is of this game alone."""
    (result,) = review.results
    data = replay.replay_data(record)
    for verdict in review.decisions:
        data["steps"][verdict.event]["verdict"] = _verdict(verdict)
    data["layouts"]["narrow"] = data["layouts"]["wide"]  # A phone has no room for the tall board.
    said = remarks(review.miscounts, review.notes, review.left_out) + _unmeasured_luck(result)
    deals_played = {event.deal for event in record.events if event.kind == "discard"}
    measured_deals = deals_played - set(result.deals_with_unseen_cards)
    data |= {
        "sides": list(map(_side, result.sides)),
        "stacked": _from_the_bottom(result, review.player),
        "worst": _worst_first(review.decisions),
        "errorRates": list(map(_error_rates, review.players)),
        "allCardsKnown": result.all_cards_known,
        "luckIsSplit": result.all_cards_known or bool(measured_deals),
        "remarks": [printable(f"{remark[0].upper()}{remark[1:]}.") for remark in said],
    }
    return page.fill("annotated.html", replay.title(record), data)
