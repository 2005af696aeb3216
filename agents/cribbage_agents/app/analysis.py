"""A typed position, and the step that has been reached along a line from it."""

import dataclasses
import itertools

import numpy as np

from cribbage_agents.app.forms import TypedPosition
from cribbage_agents.app.links import link_to
from cribbage_agents.app.reasons import why_best
from cribbage_agents.bots.specs import usual_bot
from cribbage_agents.engine.evaluator import Position, Range
from cribbage_agents.lab.advise.api import advice_from, read_request
from cribbage_agents.lab.advise.command import advise_command, typed_position
from cribbage_agents.lab.advise.lines import Line, typed_view
from cribbage_agents.lab.advise.result import other_hand
from cribbage_agents.lab.parse_position import SEAT_NAMES, read_position
from cribbage_agents.pages.page import Json
from cribbage_agents.rank_game.hands import rank_counts
from cribbage_agents.search.analyse import analyse
from cribbage_agents.search.request import Model
from cribbage_agents.util.progress import Progress
from cribbage_env.errors import CribbageError
from cribbage_env.rules import Rules
from cribbage_env.typed.settings import read_numbers
from cribbage_env.view import View


def read_root(form: TypedPosition, rules: Rules) -> Position:
    return read_position(
        hand=form.hand,
        plays=form.plays,
        dealer=None,
        starter=form.starter.strip() or None,
        discards=form.discards.strip() or None,
        scores=read_numbers("the score", form.scores) if form.scores.strip() else None,
        rules=rules,
        after_dealer=form.after_dealer,
    )


def view_at_root(root: Position, rules: Rules) -> View:
    return typed_view(root, int(root.game[0]["turn"]), rules)


def _picture(seat: int, its_range: Range) -> Json:
    """The chance of each rank, and of each two ranks together: a pair, on the diagonal."""
    counts = rank_counts(its_range.held)
    holds = counts > 0
    together = holds.T @ (its_range.chances[:, None] * holds)
    np.fill_diagonal(together, its_range.chances @ (counts > 1))
    return dataclasses.asdict(other_hand(seat, its_range)) | {
        "held": its_range.held,
        "together": together.round(4).tolist(),
    }


def _figures(
    position: Position, solved_from: Position | None, model: Model, quick: bool, progress: Progress
) -> Json:
    request = read_request(quick=quick, progress=progress)
    request = dataclasses.replace(request, own_range=True, solved_from=solved_from)
    values = analyse(position, model, request)
    advice = advice_from(values, position, model, request, usual_bot(model.rules))
    return {
        "advice": dataclasses.asdict(advice),
        "why": why_best(advice),
        "ranges": list(itertools.starmap(_picture, values.ranges.items())),
        "is_from_earlier_solve": solved_from is not None and values.convergence is not None,
    }


def _moment(view: View, turn: int | None, steps: list[str], quick: bool) -> Json:
    return {
        "phase": view.phase,
        "seat": view.seat,
        "turn": turn,
        "names": SEAT_NAMES[view.rules.players],
        "scores": view.scores,
        "hand": view.hand,
        "discards": view.discards,
        "starter": view.starter,
        "plays": view.plays,
        "pile": view.pile,
        "count": view.count,
        "steps": steps,
        "quick": quick,
        "link": link_to(view),
        "command": advise_command(view, None, read_request(quick=quick)),
    }


def analysis(form: TypedPosition, model: Model, progress: Progress) -> Json:
    """Where the seat has a choice, it has figures. Elsewhere, it only says what may come next."""
    rules = model.rules
    root = read_root(form, rules)
    view = view_at_root(root, rules)
    steps = form.line.split()
    if view.phase == "discard":
        if steps:
            raise CribbageError("a line starts from a position in the play, not from a discard")
        figures = _figures(root, None, model, form.quick, progress)
        return _moment(view, view.seat, [], form.quick) | figures | {"root_hand": view.hand}
    line = Line(root, rules)
    for step in steps:
        line.take(step)
    root_hand = view.hand
    view = line.view()
    moment = _moment(view, line.turn, line.steps(), form.quick) | {"root_hand": root_hand}
    if not steps:
        return moment | _figures(root, None, model, form.quick, progress)
    if line.is_own_turn and line.steps():
        return moment | _figures(typed_position(view), root, model, form.quick, progress)
    return moment
