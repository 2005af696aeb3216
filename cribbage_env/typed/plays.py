"""A play as it is typed, and whose each card can have been, for any number of players.

A typed play names no seats, and may leave out its gos. The kernel says whose turn comes next once
it is told who can play, so each possibility is put to it, and those that fit the hands are kept.
"""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel import turns
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, MAX_VALUE, RANKS, SUITS, value_of
from cribbage_env.kernel.state import PLAY, SAID_GO, Games
from cribbage_env.notation import COUNT_NOTE, Cards, Face, as_text, check_distinct, name_tens, parse
from cribbage_env.rules import MAX_TARGET, Rules
from cribbage_env.score import score_play
from cribbage_env.typed.hands import Hand, match
from cribbage_env.view import read_log

_QUOTE = "[\"'\u2018\u2019\u201c\u201d]?"
_GO = rf"{_QUOTE}\bgo\b[!.]?{_QUOTE}"
_REMARK = re.compile(rf"{COUNT_NOTE.pattern}|(?P<go>{_GO})|(?P<reset>[/|])", re.IGNORECASE)
_FIRST_GO = MAX_COUNT - MAX_VALUE + 1  # The lowest count on which a card may not fit.
_ACE, _KING = 1 << 1, 1 << (SUITS * (RANKS - 1) + 1)  # Diamonds. The card that is laid is a club.


class Play(NamedTuple):
    face: Face
    gos: int = 0
    """How many follow it."""
    noted_count: int | None = None
    noted_points: int | None = None
    """These two are from a note such as (15-2)."""
    ends_count: bool = False
    """A / follows it."""


def _with_remark(play: Play, remark: re.Match[str]) -> Play:
    if remark["go"]:
        return play._replace(gos=play.gos + 1)
    if remark["reset"]:
        return play._replace(ends_count=True)
    count, points = remark.group(1, 2)
    return play._replace(noted_count=int(count), noted_points=int(points) if points else None)


def read_plays(plays: Cards, rules: Rules) -> tuple[list[Play], list[str]]:
    """The cards in order, and what is wrong with their notes. A note's extra point is a go."""
    text, start = as_text(plays), 0
    read: list[Play] = []
    for remark in _REMARK.finditer(text):
        read += map(Play, parse(text[start : remark.start()]))
        start = remark.end()
        if not read:
            what = "go" if remark["go"] else remark["reset"] or "count"
            raise CribbageError(f"the play cannot start with a {what}")
        read[-1] = _with_remark(read[-1], remark)
    read += map(Play, parse(text[start:]))
    faces = name_tens([play.face for play in read])
    check_distinct(faces)
    return _follow_notes([p._replace(face=f) for p, f in zip(read, faces, strict=True)], rules)


def _follow_notes(plays: list[Play], rules: Rules) -> tuple[list[Play], list[str]]:
    pile: list[str] = []
    count, wrong = 0, []
    for at, (face, gos, noted_count, noted_points, _) in enumerate(plays):
        if count + value_of(face.rank) > MAX_COUNT:
            pile, count = [], 0
        pile, count = [*pile, str(face)], count + value_of(face.rank)
        if noted_count not in (None, count):
            wrong.append(f"{face.typed} makes the count {count}, not {noted_count}")
        elif noted_points is not None:
            points = score_play(pile, rules=rules).total
            if noted_points == points + 1 and _FIRST_GO <= count < MAX_COUNT:
                plays[at] = plays[at]._replace(gos=gos or 1 if rules.go_on_call else rules.players)
            elif noted_points not in (points, points + 1):
                wrong.append(f"{face.typed} on {count} pegs {points}, not {noted_points}")
    return plays, wrong


class Reading(NamedTuple):
    """One way in which the play can have gone."""

    seats: tuple[int, ...]
    """Who played each card."""
    floors: tuple[int, ...]
    """By seat: the lowest rank that its gos leave it able to hold."""
    unsaid: int
    """How many of its gos were not written."""
    needless: int
    """How many gos were written that it does not have."""
    games: Games
    """Where it stands: the phase, turn, count and gos. Its cards and scores mean nothing."""
    gos: tuple[int, ...] = ()
    """By card: a bit for each seat that said go after it."""

    @property
    def misfit(self) -> tuple[int, int]:
        """Readings sort by this, with the closest to what was written first."""
        return self.unsaid, self.needless

    def played(self, seat: int, plays: Sequence[Play]) -> list[Face]:
        return [play.face for play, by in zip(plays, self.seats, strict=False) if by == seat]


def _outcomes(reading: Reading, play: Play) -> Iterator[Reading]:
    """Lay a card, with none of the seats that come after it stuck, then one, and so on."""
    before = reading.games[0]
    players, seat = int(before["players"]), int(before["turn"])
    seats, count = (*reading.seats, seat), int(before["count"]) + value_of(play.face.rank)
    order = [(seat + steps) % players for steps in range(1, players + 1)]
    holders = [other for other in order if seats.count(other) < KEPT]
    waiting = [other for other in holders if not before["said_go"] >> other & 1]
    for stuck in range(len(waiting) + 1 if _FIRST_GO <= count < MAX_COUNT else 1):
        games = reading.games.copy()
        g = games[0]
        g["hand"], g["scores"], g["logged"] = 0, 0, 0
        for other in holders:
            g["hand"][other] = _ACE if other in waiting[stuck:] else _KING
        turns.play(g, SUITS * play.face.rank)
        gos = [by for kind, by, _, _ in read_log(g) if kind == SAID_GO]
        if play.ends_count and g["count"] and g["phase"] == PLAY:
            continue
        # People also say go as they take the point, and for a seat that has no cards.
        if g["count"] and play.gos > order.index(g["turn"]):
            continue
        floors = [max(f, (MAX_COUNT - count) * (s in gos)) for s, f in enumerate(reading.floors)]
        yield Reading(
            seats=seats,
            floors=tuple(floors),
            unsaid=reading.unsaid + max(len(gos) - play.gos, 0),
            needless=reading.needless + max(play.gos - len(gos), 0),
            games=games,
            gos=(*reading.gos, sum(1 << by for by in gos)),
        )


def _left_in(hand: Hand, played: Sequence[Face], name: str) -> tuple[list[Face], int]:
    """The known cards that are left, and how many unknown ones. Refuses a card that it lacks."""
    rest, _ = match(hand.cards, played)
    unknown = hand.size - len(played) - len(rest)
    if unknown < 0:
        raise CribbageError(f"it is {name}'s turn, but {name} does not hold {played[-1].typed}")
    return rest, unknown


def _check_hand(reading: Reading, plays: Sequence[Play], seat: int, hand: Hand, name: str) -> bool:
    """Refuse a card that the seat lacks, or a go that it cannot say. Can it play on this count?"""
    played, floor = reading.played(seat, plays), reading.floors[seat]
    rest, unknown = _left_in(hand, played, name)
    if len(low := [face for face in rest if face.rank < floor]) > hand.size - KEPT:
        raise CribbageError(f"{name} cannot say go with {low[0].typed}, which could be played")
    ranks = [face.rank for face in rest if face not in low] + [floor] * unknown
    return any(reading.games[0]["count"] + value_of(rank) <= MAX_COUNT for rank in ranks)


def _check_hands(
    reading: Reading, plays: Sequence[Play], hands: Sequence[Hand], names: Sequence[str]
) -> None:
    can_play = [_check_hand(reading, plays, at, hand, names[at]) for at, hand in enumerate(hands)]
    g = reading.games[0]
    if g["phase"] == PLAY and not can_play[g["turn"]]:
        raise CribbageError(f"{names[g['turn']]} has no card to play on a count of {g['count']}")


def _check_card(
    reading: Reading, plays: Sequence[Play], hands: Sequence[Hand], names: Sequence[str]
) -> None:
    """Refuse the next card of the play, if it cannot follow on this reading."""
    face = plays[len(reading.seats)].face
    g = reading.games[0]
    seat, total = int(g["turn"]), g["count"] + value_of(face.rank)
    if g["phase"] != PLAY:
        raise CribbageError(f"{face.typed} is played after every hand is out")
    if total > MAX_COUNT or face.rank < reading.floors[seat]:
        # No go is to blame for a card that the seat never held.
        _left_in(hands[seat], [*reading.played(seat, plays), face], names[seat])
    if total > MAX_COUNT:
        raise CribbageError(
            f"{face.typed} takes the count to {total}, past {MAX_COUNT}, "
            f"while {names[seat]} can still play; write go where one was said"
        )
    if face.rank < reading.floors[seat]:
        raise CribbageError(f"{names[seat]} would have played {face.typed} before a go")
    for other, hand in enumerate(hands):
        if other != seat and face.suit is not None and face in hand.cards and not face.any_ten:
            raise CribbageError(f"it is {names[seat]}'s turn, but {face} is {names[other]}'s")


@contextlib.contextmanager
def noting(errors: list[CribbageError]) -> Iterator[None]:
    """Give up on one reading, and keep the reason in case all of them fail."""
    try:
        yield
    except CribbageError as error:
        errors.append(error)


def _no_go_after(play: Play) -> str:
    if play.ends_count:
        return f"a / starts a new count, but this one cannot end after {play.face.typed}"
    return f"nobody can say go after {play.face.typed}"


def follow(
    plays: Sequence[Play],
    hands: Sequence[Hand],
    names: Sequence[str],
    dealer: int,
    rules: Rules,
    *,
    gos_written: bool = False,
) -> list[Reading]:
    """Every reading that fits the hands, those with the fewest unwritten gos first.

    With `gos_written`, the first go of a count may be left out only where it is certain.
    """
    games = position.blank(rules, dealer=dealer)
    games["phase"], games["turn"], games["target"] = PLAY, (dealer + 1) % rules.players, MAX_TARGET
    readings = [Reading((), (0,) * rules.players, 0, 0, games)]
    for play in plays:
        found: list[Reading] = []
        errors: list[CribbageError] = []
        for reading in readings:
            with noting(errors):
                _check_card(reading, plays, hands, names)
                for outcome in _outcomes(reading, play):
                    with noting(errors):
                        _check_hands(outcome, plays, hands, names)
                        found.append(outcome)
                        if gos_written and not (play.gos or reading.games[0]["said_go"]):
                            break
        if not found:
            why = errors[0] if errors else _no_go_after(play)
            raise CribbageError(f"card {len(readings[0].seats) + 1} of the play: {why}")
        readings = sorted(found, key=lambda reading: reading.misfit)
    return readings
