"""A board that keeps the score of a game with real cards."""

from collections.abc import Sequence

from cribbage_agents.pages import page
from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError, quoted, whole_number
from cribbage_env.events import SKUNKS
from cribbage_env.render.track import Track
from cribbage_env.rules import Rules

MAX_NAME = 40
_COLOURS = ("Red", "Blue", "Green", "Purple")
_FEWEST, _MOST = 2, len(_COLOURS)


def to_html(names: Sequence[str], lanes: int | None, target: int) -> str:
    target = Rules(target=target).target
    room = _MOST if lanes is None else whole_number("lanes", lanes, _FEWEST, _MOST)
    if len(names) > room:
        raise CribbageError(f"{len(names)} names are too many for {room} lanes")
    for name in names:
        if len(name) > MAX_NAME:
            raise CribbageError(f"a name is limited to {MAX_NAME} characters: {quoted(name)}")
    data = {
        "target": target,
        "lanes": lanes or max(len(names), _FEWEST),
        "names": [*map(printable, names), *_COLOURS[len(names) :]],
        "colours": _COLOURS,
        "maxName": MAX_NAME,
        # How the game is won, by the best losing score.
        "wins": [f"wins{SKUNKS[Track.wide(target).skunk(score)]}" for score in range(target)],
        "layouts": {n: page.layouts(target, n, True) for n in range(_FEWEST, _MOST + 1)},
    }
    return page.fill("scorekeeper.html", "Cribbage board", data)
