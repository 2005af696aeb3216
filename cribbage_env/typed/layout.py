"""Sorting a transcript's lines into games and deals."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence

from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.notation import MAX_TEXT
from cribbage_env.typed.lines import (
    DEAL_KEYS,
    DEAL_NUMBER,
    GAME_NUMBER,
    HEADINGS,
    Line,
    at_line,
    hand_key,
    name_key,
    read_lines,
)
from cribbage_env.typed.players import Players, read_players
from cribbage_env.typed.titles import check_title

FORMAT = 1
MAX_DEALS = 100

# A line that comes later in this order than those before it still belongs to their deal.
_STAGES = {"dealer": 0, "start": 0, "cut": 2, "play": 2, "crib": 2, "claims": 2, "score": 3}
_HAND_STAGE = 1
# These two mean what they say here unless a player has that name.
_OTHER_WORDS = {
    **dict.fromkeys(("turn-up", "turn up", "turnup", "up card", "upcard", "cut card"), "cut"),
    **dict.fromkeys(("box", "kitty"), "crib"),
}
_REMARKS = {"date", "time", "place", "venue", "event", "table", "title", "note", "notes", "comment"}
# The lines that may come before a game's first cards.
_SET_UP = {*HEADINGS, *_REMARKS, "dealer", "start", "score"}

WrittenDeal = dict[str, Line]
"""By key. A deal that the numbering passes over has only its number."""


@dataclasses.dataclass
class WrittenGame:
    line: int
    headings: dict[str, Line]
    players: Players
    deals: list[WrittenDeal]
    notes: list[str]
    """What had to be assumed."""
    runs_into_next: bool
    """Another game follows, with no line like `Game 2` to say just where it starts."""


def _stage(key: str) -> int:
    return _STAGES.get(key, _HAND_STAGE)


def _joined(first: Line, second: Line, between: str) -> Line:
    text = first.text + between + second.text
    if len(text) > MAX_TEXT:
        raise CribbageError(
            f"line {second.number}: {first.key} is limited to {MAX_TEXT:,} characters in all"
        )
    return first._replace(text=text)


def _key_in_deal(line: Line, names: Sequence[str]) -> str | None:
    keys = [name_key(name) for name in names]
    names_the_dealer = line.key == "dealer" and name_key(line.text) in keys
    if line.key in keys and not names_the_dealer:
        return hand_key(line.key)
    if line.key in (*DEAL_KEYS, DEAL_NUMBER, *map(hand_key, names)):
        return line.key
    return _OTHER_WORDS.get(line.key)


def _lines_of_deals(
    lines: Sequence[Line], headings: dict[str, Line], names: Sequence[str]
) -> Iterator[Line]:
    """Without headings, titles, remarks, and words that have nothing after them."""
    gap = False
    for line in lines:
        gap = gap or line.after_gap
        key = _key_in_deal(line, names)
        if key is not None and (line.text or key not in DEAL_KEYS):
            yield line._replace(key=key, after_gap=gap or key == DEAL_NUMBER)
            gap = key == DEAL_NUMBER
        elif key is not None or line.key in (*HEADINGS, *_REMARKS):
            continue
        elif line.number < headings["players"].number or line.key == GAME_NUMBER:
            with at_line(line):
                check_title(line, "rules" in headings)
        elif line.key:
            choices = [*map(name_key, names), *DEAL_KEYS, "rules"]
            why = unknown("player or word", line.key, choices)
            raise CribbageError(f"line {line.number}: {why}")
        else:
            raise CribbageError(
                f"line {line.number}: {quoted(line.text)} needs a name or a word, and a colon"
            )


def _mark_starts(lines: Sequence[Line]) -> Iterator[Line]:
    """A score above a deal's cards is the one that the deal starts from."""
    dealt = False
    for at, line in enumerate(lines):
        below = itertools.takewhile(lambda line: not line.after_gap, lines[at + 1 : at + 3])
        on_top = line.after_gap or lines[at - 1].key == "dealer"
        heads_cards = on_top and any(other.key != "dealer" for other in below)
        starts = line.key == "score" and (heads_cards or not dealt)
        dealt = dealt or line.key not in ("dealer", "start", "score", DEAL_NUMBER)
        yield line._replace(key="start") if starts else line


def _starts_deal(line: Line, deal: WrittenDeal, double_spaced: bool) -> bool:
    stage = _stage(line.key)
    reached = max((_stage(key) for key in deal if key != DEAL_NUMBER), default=0)
    if line.key == DEAL_NUMBER:
        return reached > 0 or DEAL_NUMBER in deal
    if DEAL_NUMBER in deal and reached == 0:
        return False
    more_hands = stage == reached == _HAND_STAGE and not double_spaced
    return line.after_gap and (line.key in deal or stage < reached or more_hands)


def _add(line: Line, deal: WrittenDeal) -> None:
    earlier = deal.get(line.key)
    if earlier is None or (line.key == "dealer" and line.text == earlier.text):
        deal[line.key] = line
    elif line.key == "play":  # A line for each count.
        deal["play"] = _joined(earlier, line, " ")
    else:
        raise CribbageError(
            f"line {line.number}: this deal has {quoted(line.key)} already, on line "
            f"{earlier.number}; a blank line starts the next deal"
        )


def _number_due(earlier: Sequence[WrittenDeal]) -> int | None:
    """The next deal's. It may be any in a game that is taken up in the middle."""
    for at, deal in enumerate(earlier):
        if DEAL_NUMBER in deal:
            return int(deal[DEAL_NUMBER].text) + len(earlier) - at
    return len(earlier) + 1 if earlier and "start" not in earlier[0] else None


def _passed_over(line: Line, earlier: Sequence[WrittenDeal], notes: list[str]) -> int:
    """How many deals are missing between the earlier ones and the one with this number."""
    written, due = int(line.text), _number_due(earlier)
    if due is None:
        return 0
    if written < due and written <= 1:
        raise CribbageError(
            f"line {line.number}: deal {written} comes after deal {due - 1}; "
            "a line like 'Game 2' starts another game"
        )
    if written < due:
        notes.append(f"line {line.number}: this is taken for deal {due}, not {written}")
    return max(written - due, 0)


def _deals(lines: Sequence[Line], double_spaced: bool, notes: list[str]) -> list[WrittenDeal]:
    while lines and lines[-1].key == DEAL_NUMBER:
        lines = lines[:-1]
    deals: list[WrittenDeal] = [{}]
    for line in _mark_starts(lines):
        if _starts_deal(line, deals[-1], double_spaced):
            deals.append({})
        _add(line, deals[-1])
        missing = _passed_over(line, deals[:-1], notes) if line.key == DEAL_NUMBER else 0
        if len(deals) + missing > MAX_DEALS:
            raise CribbageError(f"line {line.number}: a game is limited to {MAX_DEALS} deals")
        for back in range(missing, 0, -1):
            deals.insert(-1, {DEAL_NUMBER: line._replace(text=str(int(line.text) - back))})
    return deals


def _headings(lines: Sequence[Line], before: WrittenGame | None) -> dict[str, Line]:
    headings: dict[str, Line] = {}
    for line in lines:
        if line.key in HEADINGS:
            earlier = headings.get(line.key)
            headings[line.key] = _joined(earlier, line, ", ") if earlier else line
    version = headings.get("format")
    if version and version.text != str(FORMAT):
        raise CribbageError(
            f"line {version.number}: format {quoted(version.text)} is not {FORMAT}, "
            "which this version reads"
        )
    if "players" in headings:
        return headings
    if before is None:
        raise CribbageError(
            f"line {lines[0].number}: not valid JSON, nor a transcript, "
            "which starts with a line like 'players: Ann, Ben'"
        )
    if lines[0].key != GAME_NUMBER:
        first = min(headings.values())
        raise CribbageError(f"line {first.number}: '{first.key}:' goes above a game's first cards")
    return before.headings | headings


def _seating_notes(players: Players, deals: Sequence[WrittenDeal]) -> Iterator[str]:
    if players.as_teams:
        yield f"the players are taken to sit {', '.join(players.names)}, clockwise"
    if len(deals) > 1 and "dealer" in map(name_key, players.names):
        yield "Dealer is taken for a name, and the deal passes as usual"


def _game(lines: Sequence[Line], before: WrittenGame | None, runs_into_next: bool) -> WrittenGame:
    headings = _headings(lines, before)
    first_line = max(headings["players"].number, lines[0].number)
    known = {line.key for line in lines}
    with at_line(headings["players"]):
        players = read_players(headings["players"].text, known)
    double_spaced = all(line.after_gap for line in lines[1:])
    notes: list[str] = []
    deals = _deals(list(_lines_of_deals(lines, headings, players.names)), double_spaced, notes)
    if not deals[0]:
        raise CribbageError(f"line {first_line}: no deal follows the players")
    notes += [f"line {first_line}: {note}" for note in _seating_notes(players, deals)]
    return WrittenGame(first_line, headings, players, deals, notes, runs_into_next)


def _start_of_block(lines: Sequence[Line], heading: int) -> int:
    """A game starts at the title, dealer or score that stands with its first heading."""
    start = heading
    for at in reversed(range(heading)):
        key = lines[at].key
        touches = key in _SET_UP and key != "players" and not lines[at + 1].after_gap
        if key and not touches:
            break
        if lines[at].after_gap:
            start = at
    return start


def _game_starts(lines: Sequence[Line]) -> Iterator[int]:
    """A heading or a game's number starts another game, if it comes below cards or comes again."""
    seen: set[str] = set()
    named = dealt = False
    for at, line in enumerate(lines):
        more_rules = line.key == "rules" and at > 0 and lines[at - 1].key == "rules"
        repeated = line.key in seen and not more_rules
        if line.key == GAME_NUMBER and named and (dealt or repeated):
            yield at
            seen, dealt = set(), False
        elif line.key in HEADINGS and named and (dealt or repeated):
            start = _start_of_block(lines, at)
            yield start
            seen = {above.key for above in lines[start:at]}
            named = dealt = False
        seen.add(line.key)
        dealt = dealt or (named and line.key not in (*_SET_UP, "", GAME_NUMBER, DEAL_NUMBER))
        named = named or line.key == "players"


def written_games(numbered: Iterable[tuple[int, str]]) -> Iterator[WrittenGame]:
    lines = read_lines(numbered)
    if not lines:
        return
    game = None
    for start, end in itertools.pairwise([0, *_game_starts(lines), len(lines)]):
        runs_into_next = end < len(lines) and lines[end].key != GAME_NUMBER
        game = _game(lines[start:end], game, runs_into_next)
        yield game
