"""The addresses that the server answers, and how requests and errors become JSON."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import pydantic
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from cribbage_agents.app import forms
from cribbage_agents.app.guard import Access, Guard
from cribbage_agents.app.jobs import Job
from cribbage_agents.app.refusals import Refusal, TooLarge
from cribbage_agents.app.reviews import MAX_UPLOAD, text_of
from cribbage_agents.app.service import Service
from cribbage_agents.pages.page import Json
from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError
from cribbage_env.render import artwork

_STATIC = Path(__file__).parent / "static"
_WAIT_SECONDS = 0.3  # For a job, before the page is told how far it has got.
# The annotated replay is one file, and has a strict policy of its own for its scripts.
_FRAMED = {"Content-Security-Policy": "frame-ancestors 'self'"}


class _Static(StaticFiles):
    def file_response(self, full_path: Any, *args: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *args, **options)
        if str(full_path).endswith(".js"):  # Windows' registry may call it plain text.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_UPLOAD:
            raise TooLarge(f"that is larger than the limit of {MAX_UPLOAD:,} bytes")
    return bytes(body)


def _read_form(form: type[forms.Form], body: bytes) -> forms.Form:
    try:
        return form.model_validate_json(body or b"{}")
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the request"
        raise CribbageError(f"{field[:80]}: {first['msg'].lower()}") from None


def _respond(handler: Callable[..., Any], arguments: list[Any]) -> Response:
    answer = handler(*arguments)
    if isinstance(answer, Job):
        answer = answer.report(_WAIT_SECONDS)
    return answer if isinstance(answer, Response) else JSONResponse(answer)


def _route(
    method: str, path: str, handler: Callable[..., Any], takes: type[forms.Form | bytes] | None
) -> Route:
    """The handler is called in a thread, with the names in the path and then what it `takes`."""

    async def endpoint(request: Request) -> Response:
        arguments = list(request.path_params.values())
        if takes is not None:
            body = await _body(request)
            arguments.append(_read_form(takes, body) if issubclass(takes, forms.Form) else body)
        return await run_in_threadpool(_respond, handler, arguments)

    return Route(path, endpoint, methods=[method])


def _get(path: str, handler: Callable[..., Any]) -> Route:
    return _route("GET", path, handler, None)


def _post(path: str, handler: Callable[..., Any], takes: type[forms.Form | bytes]) -> Route:
    return _route("POST", path, handler, takes)


def _refuse(_: Request, error: Exception) -> Response:
    status = error.status if isinstance(error, Refusal) else 400
    return JSONResponse({"error": printable(str(error))}, status)


def _shared(name: str, media_type: str) -> Route:
    """The board, cards and styles of our one-file pages."""
    folders = [jinja2.PackageLoader(f"cribbage_agents.{package}") for package in ("app", "pages")]
    templates = jinja2.Environment(loader=jinja2.ChoiceLoader(folders), trim_blocks=True)
    text = templates.get_template(name).render(art=artwork)
    return _get(f"/static/{name}", lambda: Response(text, media_type=media_type))


def _game_routes(service: Service) -> list[Route]:
    games = service.games

    def record(name: str) -> Response:
        games.finished(name)
        return FileResponse(games.path(name), filename=games.path(name).name)

    def move(name: str, form: forms.MoveAtMoment) -> Json:
        return games.open(name).move(form.at, form.move)

    def advance(name: str, form: forms.Moment) -> Json:
        return games.open(name).advance(form.at)

    def undo(name: str, form: forms.Moment) -> Json:
        return games.open(name).undo(form.at)

    return [
        _get("/api/games", games.latest),
        _post("/api/games", lambda form: games.start(form).whole(), forms.NewGame),
        _get("/api/games/{name}", lambda name: games.open(name).whole()),
        _get("/api/games/{name}/record", record),
        _post("/api/games/{name}/move", move, forms.MoveAtMoment),
        _post("/api/games/{name}/advance", advance, forms.Moment),
        _post("/api/games/{name}/undo", undo, forms.Moment),
        _post("/api/games/{name}/hint", service.hint, forms.Moment),
        _post("/api/games/{name}/tutor", service.tutor, forms.MoveAtMoment),
        _post("/api/games/{name}/link", service.link, forms.Moment),
    ]


def _study_routes(service: Service) -> list[Route]:
    practice = service.practice

    def review_page(name: str) -> Response:
        return HTMLResponse(service.reviews.page(name), headers=_FRAMED)

    return [
        _post("/api/analysis", service.analyse, forms.TypedPosition),
        _post("/api/across-the-board", service.across_the_board, forms.TypedPosition),
        _post("/api/text", lambda upload: {"text": text_of(upload)}, bytes),
        _post("/api/reviews", service.review, forms.ReviewWanted),
        _get("/reviews/{name}", review_page),
        _post("/api/practice", lambda form: practice.progress_in(form.kind), forms.PuzzleWanted),
        _post("/api/puzzles", service.set_puzzle, forms.PuzzleWanted),
        _get("/api/puzzles/{name}", practice.shown),
        _post("/api/puzzles/{name}/answer", service.answer, forms.Answer),
    ]


def build_app(service: Service, access: Access) -> ASGIApp:
    def cancel(name: str, _: forms.Form) -> Json:
        service.jobs.find(name).cancelled.set()
        return {}

    routes = [
        _get("/", lambda: FileResponse(_STATIC / "index.html")),
        _shared("shared.css", "text/css"),
        _shared("shared.js", "text/javascript"),
        Mount("/static", _Static(directory=_STATIC)),
        _get("/api/options", service.options),
        _get("/api/status", lambda: {"compiling": service.compiles.is_compiling}),
        _get("/api/jobs/{name}", service.jobs.find),
        _post("/api/jobs/{name}/cancel", cancel, forms.Form),
        *_game_routes(service),
        *_study_routes(service),
    ]
    return Guard(Starlette(routes=routes, exception_handlers={CribbageError: _refuse}), access)
