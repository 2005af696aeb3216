"""A transcript's text as lines, each with a key. docs/transcripts.md describes the format."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from cribbage_env.errors import CribbageError
from cribbage_env.notation import MAX_TEXT
from cribbage_env.replay import located

MAX_LINES = 20_000
COMMENT_STARTS = ("#", "//", "```")  # The last comes with a game that is copied from Markdown.

HEADINGS = ("format", "players", "rules")
DEAL_KEYS = ("dealer", "start", "cut", "play", "crib", "claims", "score")
# The keys of lines like `Game 2` and `Deal 2`. Nobody can type them, since # starts a comment.
GAME_NUMBER, DEAL_NUMBER = "#game", "#deal"
SYNONYMS = {
    "starter": "cut",
    "plays": "play",
    "pegging": "play",
    "scores": "score",
    **dict.fromkeys(("rule", "house rule", "house rules"), "rules"),
}

_COMMENT = re.compile(r"\s#(?!\d).*")  # Player #2 is a name.
_RULED_LINE = re.compile(r"[-=_*~ ]*")
_DEAL_NUMBER = re.compile(r"(?:deal:?|hand|round) ?#?(\d{1,9})\W*", re.IGNORECASE)
_GAME_NUMBER = re.compile(r"game:? ?#?\d+\b", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    key: str
    """What stands before the colon, if there is one."""
    text: str
    after_gap: bool


NO_LINE = Line(0, "", "", False)


def at_line(line: Line) -> contextlib.AbstractContextManager[None]:
    return located(f"line {line.number}")


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def hand_key(name: str) -> str:
    """A hand's key is not the bare name, so that a player may be called Dealer."""
    return f"{name_key(name)}'s hand"


def _key_and_text(text: str) -> tuple[str, str]:
    undecorated = text.strip("-=_*~ ")
    if deal := _DEAL_NUMBER.fullmatch(undecorated):
        return DEAL_NUMBER, deal[1]
    if _GAME_NUMBER.match(undecorated):
        return GAME_NUMBER, undecorated
    word, colon, value = text.partition(":")
    if not colon:
        return "", text
    key = name_key(word)
    return SYNONYMS.get(key, key), value.strip()


def read_lines(numbered: Iterable[tuple[int, str]]) -> list[Line]:
    """Those that say anything. All are read at once, so that too long a file is refused quickly."""
    lines, gap = [], False
    for number, whole in numbered:
        text = whole.replace("\ufeff", "").strip().strip(",;").strip()
        if number > MAX_LINES or len(text) > MAX_TEXT:
            limit = f"{MAX_LINES:,} lines of {MAX_TEXT:,} characters"
            raise CribbageError(f"line {number}: a transcript is limited to {limit}")
        if text.startswith(COMMENT_STARTS):
            continue
        text = _COMMENT.sub("", text).rstrip(",; \t")
        if _RULED_LINE.fullmatch(text):
            gap = True
            continue
        lines.append(Line(number, *_key_and_text(text), gap))
        gap = False
    return lines
