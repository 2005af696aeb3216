"""A transcript's lines, sorted into games and deals. docs/transcripts.md describes the format."""

import contextlib
import dataclasses
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.notation import MAX_TEXT
from cribbage_env.replay import located

FORMAT = 1
MAX_LINES = 20_000
MAX_DEALS = 100

_HEADINGS = ("format", "players", "rules")
# A line that comes later in this order than those before it still belongs to their deal.
_STAGES = {"dealer": 0, "start": 0, "cut": 2, "play": 2, "crib": 2, "claims": 2, "score": 3}
_HAND_STAGE = 1
_SYNONYMS = {"starter": "cut", "plays": "play", "pegging": "play", "scores": "score"}
_KEYS = (*_HEADINGS, *_STAGES, *_SYNONYMS)
_SKIPPED = re.compile(r"(deal|hand|game) ?\d+\W*|#.*|[-=_*~ ]+", re.IGNORECASE)
_BETWEEN_NAMES = re.compile(r"[,;]|\s(?:and|vs?\.?)\s(?!.*(?:[,;]|\s(?:and|vs?\.?)\s))")


class Line(NamedTuple):
    number: int
    key: str
    text: str
    after_gap: bool


NO_LINE = Line(0, "", "", False)

WrittenDeal = dict[str, Line]
"""By key, which for a hand is its player's `name_key`."""


@dataclasses.dataclass
class WrittenGame:
    headings: dict[str, Line]
    names: list[str]
    deals: list[WrittenDeal]


def at_line(line: Line) -> contextlib.AbstractContextManager[None]:
    return located(f"line {line.number}")


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _split(lines: Iterable[tuple[int, str]]) -> Iterator[Line]:
    gap = False
    for number, whole in lines:
        text = whole.replace("\ufeff", "").strip().strip(",;").strip()
        if number > MAX_LINES or len(text) > MAX_TEXT:
            limit = f"{MAX_LINES:,} lines of {MAX_TEXT:,} characters"
            raise CribbageError(f"line {number}: a transcript is limited to {limit}")
        key, colon, value = text.partition(":")
        if not text or _SKIPPED.fullmatch(text):
            gap = gap or not text.startswith("#")
            continue
        key = _SYNONYMS.get(name_key(key), name_key(key)) if colon else ""
        if value.strip() or key not in _STAGES:  # A word with nothing after it is left out.
            yield Line(number, key, value.strip() if colon else text, gap)
            gap = False


def _names(line: Line) -> list[str]:
    names = [name.strip() for name in _BETWEEN_NAMES.split(line.text) if name.strip()]
    names = line.text.split() if len(names) == 1 else names
    keys = [name_key(name) for name in names]
    if not 2 <= len(names) <= 4:
        raise CribbageError(f"name 2 to 4 players, with commas between, not {quoted(line.text)}")
    for name, key in zip(names, keys, strict=True):
        if keys.count(key) > 1 or key in _KEYS or ":" in key:
            raise CribbageError(f"a player needs a name of their own, not {quoted(name)}")
    return names


def _stage(key: str) -> int:
    return _STAGES.get(key, _HAND_STAGE)


def _mark_starts(lines: Sequence[Line]) -> Iterator[Line]:
    """A score above a deal's cards is the one that the deal starts from."""
    dealt = False
    for at, line in enumerate(lines):
        below = itertools.takewhile(lambda line: not line.after_gap, lines[at + 1 : at + 3])
        on_top = line.after_gap or lines[at - 1].key == "dealer"
        heads_cards = on_top and any(other.key != "dealer" for other in below)
        starts = line.key == "score" and (heads_cards or not dealt)
        dealt = dealt or line.key not in ("dealer", "start", "score")
        yield line._replace(key="start") if starts else line


def _deals(lines: Sequence[Line], double_spaced: bool) -> list[WrittenDeal]:
    deals: list[WrittenDeal] = [{}]
    for line in _mark_starts(lines):
        deal, stage = deals[-1], _stage(line.key)
        reached = max(map(_stage, deal), default=0)
        more_hands = stage == reached == _HAND_STAGE and not double_spaced
        if line.after_gap and (line.key in deal or stage < reached or more_hands):
            deals.append({line.key: line})
        elif line.key == "play" and "play" in deal:  # A line for each count.
            deal["play"] = deal["play"]._replace(text=f"{deal['play'].text} {line.text}")
        elif line.key in deal:
            raise CribbageError(
                f"line {line.number}: this deal has {quoted(line.key)} already, on line "
                f"{deal[line.key].number}; a blank line starts the next deal"
            )
        else:
            deal[line.key] = line
        if len(deals) > MAX_DEALS:
            raise CribbageError(f"line {line.number}: a game is limited to {MAX_DEALS} deals")
    return deals


def _game(lines: Sequence[Line]) -> WrittenGame:
    headings = {line.key: line for line in lines if line.key in _HEADINGS}
    if (version := headings.get("format")) and version.text != str(FORMAT):
        raise CribbageError(
            f"line {version.number}: format {quoted(version.text)} is not {FORMAT}, "
            "which this version reads"
        )
    if "players" not in headings:
        raise CribbageError(
            f"line {lines[0].number}: not valid JSON, nor a transcript, "
            "which starts with a line like 'players: Ann, Ben'"
        )
    with at_line(headings["players"]):
        names = _names(headings["players"])
    keys = [*map(name_key, names), *_STAGES]
    for line in lines:  # Anything may stand above the players, as a title.
        if line.number > headings["players"].number and line.key not in (*keys, *_HEADINGS):
            why = unknown("player or word", line.key, keys)
            why = why if line.key else f"{quoted(line.text)} needs a name or a word, and a colon"
            raise CribbageError(f"line {line.number}: {why}")
    double_spaced = all(line.after_gap for line in lines[1:])
    deals = _deals([line for line in lines if line.key in keys], double_spaced)
    if not deals[0]:
        raise CribbageError(f"line {headings['players'].number}: no deal follows the players")
    return WrittenGame(headings, names, deals)


def written_games(lines: Iterable[tuple[int, str]]) -> Iterator[WrittenGame]:
    """A heading below the first cards starts another game."""
    game: list[Line] = []
    named = dealt = False
    for line in _split(lines):
        if line.key in _HEADINGS and (dealt or any(line.key == other.key for other in game)):
            yield _game(game)
            game, named, dealt = [], False, False
        game.append(line)
        dealt = dealt or (named and line.key not in (*_HEADINGS, "dealer", "start", "score"))
        named = named or line.key == "players"
    if game:
        yield _game(game)
