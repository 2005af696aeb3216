"""What both pages share: the board's shapes as JSON, the templates and the file."""

from pathlib import Path
from typing import Any

import jinja2

from cribbage_agents.util.outputs import claim
from cribbage_env import files
from cribbage_env.render import artwork
from cribbage_env.render.artwork import Artwork, Point
from cribbage_env.render.track import Track

Json = dict[str, Any]

_NARROW_STREET = 20


def _rounded(point: Point) -> list[float]:
    return [round(point[0], 2), round(point[1], 2)]


def _shapes(art: Artwork) -> Json:
    return {
        "size": _rounded((art.width, art.height)),
        "strokes": [vars(s) | {"points": list(map(_rounded, s.points))} for s in art.strokes()],
        "labels": [vars(label) | {"centre": _rounded(label.centre)} for label in art.labels()],
        "holes": [list(map(_rounded, art.holes(lane))) for lane in range(art.lanes)],
    }


def layouts(target: int, lanes: int, for_fingers: bool = False) -> Json:
    """The long board, and one with short streets for a phone. Fingers need wider lanes."""
    wide = Track.wide(target)
    narrow = Track(target, min(wide.street_length, _NARROW_STREET))
    width = 1.4 if for_fingers else Artwork.lane_width
    return {
        "wide": _shapes(Artwork(wide, lanes, width)),
        "narrow": _shapes(Artwork(narrow, lanes, width)),
    }


def fill(template: str, title: str, data: Json) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("cribbage_agents.pages"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return pages.get_template(template).render(title=title, data=data, art=artwork)


def save(path: Path, html: str) -> None:
    with claim(path):
        files.write(path, html)
