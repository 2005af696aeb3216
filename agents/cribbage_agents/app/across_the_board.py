"""How the best throw from one hand changes with the scores."""

import dataclasses

from cribbage_agents.app.analysis import read_root, view_at_root
from cribbage_agents.app.forms import TypedPosition
from cribbage_agents.app.judging import review_request
from cribbage_agents.engine.evaluator import Measure, Position
from cribbage_agents.lab.advise.command import typed_position
from cribbage_agents.lab.advise.result import cards_as_typed
from cribbage_agents.pages.page import Json
from cribbage_agents.search.analyse import analyse
from cribbage_agents.search.ranking import best_first, is_level
from cribbage_agents.search.request import Model, Request
from cribbage_agents.util.progress import Progress
from cribbage_env.errors import CribbageError
from cribbage_env.view import Move, View

_HOPELESS = 0.01
_POINTS_TO_GO = (61, 31, 21, 16, 11, 6, 3)  # Closer together where the best throw changes most.


def _at_scores(view: View, own: int, others: int) -> View:
    scores = tuple(own if side == view.side else others for side in range(view.rules.sides))
    return dataclasses.replace(view, scores=scores)


def _best_throw(position: Position, model: Model, request: Request, usual: Move | None) -> Json:
    """The usual throw stands unless another is clearly better, so that noise paints no cell."""
    values = analyse(position, model, request)
    throws = [cards_as_typed(int(move), position) for move in values.moves]
    best = best_first(values, request.reward)[0]
    kept_to = throws.index(usual) if usual in throws else best
    if is_level(values, request.reward, best, kept_to):
        best = kept_to
    chances = values.estimates[Measure.WIN_CHANCE].means
    return {
        "cards": throws[best],
        "is_decided": not _HOPELESS < chances[best] < 1 - _HOPELESS,
        "gain": float(chances[best] - chances[kept_to]),
    }


def best_throws(form: TypedPosition, model: Model, progress: Progress) -> Json:
    """A row for each of the mover's scores, and a column for each of the others'."""
    view = view_at_root(read_root(form, model.rules), model.rules)
    if view.phase != "discard":
        raise CribbageError("only a discard is shown across the board")
    target = model.rules.target
    scores = [0, *(target - to_go for to_go in _POINTS_TO_GO if to_go < target)]
    request = review_request(quick=False, progress=progress)
    usual = None  # The best at the start of the game, which is the first cell.
    rows: list[list[Json]] = []
    for own in scores:
        row: list[Json] = []
        for others in scores:
            progress((len(rows) * len(scores) + len(row)) / len(scores) ** 2, f"{own} to {others}")
            position = typed_position(_at_scores(view, own, others))
            cell = _best_throw(position, model, request, usual)
            usual = usual or cell["cards"]
            typed_scores = [own] + [others] * (model.rules.sides - 1)
            row.append(cell | {"scores": ",".join(map(str, typed_scores))})
        rows.append(row)
    return {"scores": scores, "rows": rows, "samples": request.samples}
