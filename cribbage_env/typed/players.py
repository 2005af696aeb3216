"""The `players:` line of a transcript, and scores that name their players."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from cribbage_env.errors import CribbageError, quoted
from cribbage_env.typed.lines import DEAL_KEYS, HEADINGS, SYNONYMS, name_key
from cribbage_env.typed.settings import Scores, read_scores

_AGAINST = re.compile(r"\s(?:vs?\.?|v/s|versus|against|[-\u2013\u2014])\s", re.IGNORECASE)
_COMMA = re.compile(r"[,;](?:\s*(?:and\s|&))?", re.IGNORECASE)
_WITH = re.compile(r"\s(?:and|with)\s|[&+/|]", re.IGNORECASE)
# A line of cards tells a player called Dealer from the word, but not one called Crib.
_RESERVED = {*HEADINGS, *DEAL_KEYS, *SYNONYMS} - {"dealer"}


class Players(NamedTuple):
    names: list[str]
    """Clockwise."""
    as_teams: bool
    """They were written as two pairs, which does not say who sits on whose left."""


def _pieces(between: re.Pattern[str], text: str, known: Collection[str]) -> list[str]:
    if name_key(text) in known:
        return [text.strip()]
    return [piece.strip() for piece in between.split(text) if piece.strip()]


def _groups(text: str, known: Collection[str]) -> list[list[str]]:
    """The names, in the groups that they are written in."""
    listed = _pieces(_COMMA, text, ())
    if all(len(_pieces(_AGAINST, piece, known)) == 1 for piece in listed):
        return [_pieces(_WITH, piece, known) for piece in listed]
    return [
        [name for piece in _pieces(_COMMA, side, ()) for name in _pieces(_WITH, piece, known)]
        for side in _pieces(_AGAINST, text, ())
    ]


def read_players(text: str, known: Collection[str]) -> Players:
    """`known` has the names that the game's other lines use. Those are never split."""
    groups = _groups(text, known)
    sizes = [len(group) for group in groups]
    names = [name for group in groups for name in group]
    as_teams = sizes == [2, 2]
    is_list = set(sizes[:-1]) <= {1} and not _AGAINST.search(text)  # As in Ann, Ben and Cy.
    if as_teams:
        names = [names[0], names[2], names[1], names[3]]
    elif sizes == [1]:
        names = text.split()
    elif max(sizes, default=1) > 1 and not is_list:
        raise CribbageError(
            f"{quoted(text)} is not two teams of two; name the players clockwise, "
            "with commas between"
        )
    if not 2 <= len(names) <= 4:
        raise CribbageError(f"name 2 to 4 players, with commas between, not {quoted(text)}")
    keys = [name_key(name) for name in names]
    for name, key in zip(names, keys, strict=True):
        if keys.count(key) > 1 or key in _RESERVED or ":" in key:
            raise CribbageError(f"a player needs a name of their own, not {quoted(name)}")
    return Players(names, as_teams)


def read_side_scores(text: str, names: Sequence[str], sides: int) -> Scores:
    """By side, from `12-17` in the order of the players, or from `Ben 17, Ann 12` in any."""
    keys = [name_key(name) for name in names]
    longest_first = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    a_name = re.compile(rf"(?<![^\W\d])(?:{longest_first})(?![^\W\d])")
    folded = name_key(text)
    named = a_name.findall(folded) if re.search(r"[^\W\d]", folded) else []
    if not named:
        return _one_for_each_side(read_scores("a score", text), text, sides)
    order = list(dict.fromkeys(keys.index(key) % sides for key in named))
    if len(order) != sides:
        raise CribbageError(f"a score names every side or none, not {quoted(text)}")
    numbers = re.sub(r"\b(?:and|to)\b|[&+:=()]", " ", a_name.sub(",", folded))
    numbers = re.sub(r"[\s,;/\-\u2013\u2014]*,[\s,;/\-\u2013\u2014]*", ",", numbers).strip(", ")
    points, starred = _one_for_each_side(read_scores("a score", numbers), text, sides)
    by_side = tuple(points[order.index(side)] for side in range(sides))
    return Scores(by_side, None if starred is None else order[starred])


def _one_for_each_side(scores: Scores, text: str, sides: int) -> Scores:
    if len(scores.points) != sides:
        raise CribbageError(f"a score is {sides} numbers, one for each side, not {quoted(text)}")
    return scores
