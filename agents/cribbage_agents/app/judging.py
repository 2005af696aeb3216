"""A hint before a move and a verdict after it, found as `advise` and `review` find theirs."""

import dataclasses

from cribbage_agents.app.links import link_to
from cribbage_agents.app.reasons import why_best
from cribbage_agents.bots.specs import usual_bot
from cribbage_agents.engine.evaluator import Measure
from cribbage_agents.lab.advise.api import advice_on, read_request
from cribbage_agents.lab.advise.command import typed_position
from cribbage_agents.lab.advise.result import as_chance
from cribbage_agents.lab.review.api import SCREEN_SAMPLES
from cribbage_agents.lab.review.judge import (
    Judgement,
    judge,
    needs_a_second_look,
    screen,
    second_request,
)
from cribbage_agents.pages.page import Json
from cribbage_agents.search.ranking import RANKING_MEASURES
from cribbage_agents.search.request import Model, Request
from cribbage_agents.util.progress import Progress
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game
from cribbage_env.notation import names, parse, to_set
from cribbage_env.score import score_hand
from cribbage_env.view import Move, View


def count_hint(view: View) -> Json:
    score = score_hand(view.showing, view.starter, view.showing_crib, rules=view.rules)
    return {"total": score.total, "items": [dataclasses.asdict(item) for item in score.items]}


def move_hint(view: View, model: Model, quick: bool, progress: Progress) -> Json:
    request = read_request(quick=quick, progress=progress)
    advice = advice_on(typed_position(view), model, request, usual_bot(view.rules))
    moves = [
        {
            "cards": move.cards,
            "level": move.level,
            "win_chance": move.win_chance,
            "win_chance_loss": move.win_chance_loss,
        }
        for move in advice.moves
    ]
    return {"moves": moves, "why": why_best(advice), "link": link_to(view)}


def checked_move(game: Game, typed: str) -> Move:
    """The cards of a legal discard or play."""
    if game.phase == "claim":
        raise CribbageError("only a discard or a play can be judged")
    after = game.copy()
    after.move(typed)
    return after.events[len(game.events)].cards


def review_request(quick: bool, progress: Progress) -> Request:
    request = read_request(quick=quick, samples=SCREEN_SAMPLES, progress=progress)
    return dataclasses.replace(request, measures=RANKING_MEASURES, explain=False)


def _alternative(judgement: Judgement, move: int, made: Move) -> Json:
    is_made = move == judgement.made
    chances = judgement.priced.estimates[Measure.WIN_CHANCE].means
    return {
        "cards": made if is_made else names(int(judgement.priced.moves[move])),
        "made": is_made,
        "level": judgement.is_level(move),
        "win_chance": as_chance(chances[move]),
        "win_chance_loss": judgement.win_chance_cost(move).mean,
    }


def verdict(view: View, made: Move, model: Model, quick: bool, progress: Progress) -> Json:
    position = typed_position(view)
    cards = to_set(parse(made))
    request = review_request(quick, progress)
    judgement = screen(position, cards, model, request)
    if needs_a_second_look(judgement):
        judgement = judge(position, cards, model, second_request(request))
    cost = judgement.win_chance_cost(judgement.made)
    return {
        "mark": judgement.mark,
        "mistake": judgement.mark in ("mistake", "blunder"),
        "cost": cost.mean,
        "margin": cost.margin,
        "moves": [_alternative(judgement, move, made) for move in judgement.order],
        "link": link_to(view),
    }
