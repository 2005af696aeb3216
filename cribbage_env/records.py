"""Game records: one game a line, as JSON. docs/records.md is the format's reference."""

import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, TypeVar

from cribbage_env import files, position
from cribbage_env.errors import CribbageError, as_path, quoted, switch
from cribbage_env.game import Game, deals_of
from cribbage_env.kernel import outcome, turns
from cribbage_env.kernel.cards import KEPT
from cribbage_env.kernel.state import (
    CRIB,
    DEAL_OVER,
    HAND,
    NOBODY,
    OVER,
    PEGGING_ALONE,
    PLAYED,
    SHOW,
    TASKS,
    Games,
    Record,
)
from cribbage_env.moves import read_move
from cribbage_env.notation import NAMES, names, parse, to_set
from cribbage_env.replay import (
    GameRecord,
    Moves,
    PlayedDeal,
    game_of,
    gathered,
    located,
    replay_deal,
)
from cribbage_env.rules import CLAIM_RULES, Rules
from cribbage_env.typed.lines import COMMENT_STARTS
from cribbage_env.typed.transcript import read_transcript
from cribbage_env.view import deck_ranks, is_claiming, read_log

FORMAT = 1
CONCEALED_FORMAT = 2  # Format 1, but for a last deal that cannot be read at a glance.
MAX_LINE = 262_144

Json = dict[str, Any]
T = TypeVar("T")
_JSON_START = re.compile(r"[\s\ufeff\[]*(\{|$)")
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}


def _spelled(cards: int) -> str:
    return " ".join(names(cards))


def _or_none(number: int) -> int | None:
    return None if number == NOBODY else int(number)


def _deal_json(g: Record, rules: Rules) -> Json:
    discards = g["discards"].tolist()[: rules.players]
    hands = (g["hand"] | g["kept"] | g["discards"]).tolist()[: rules.players]
    fields: Json = {"hands": [_spelled(hand) for hand in hands]}
    if rules.players == 3:
        fields["crib_card"] = _spelled(int(g["crib"]) & ~sum(discards))
    fields |= {
        "discards": [_spelled(cards) for cards in discards],
        "starter": NAMES[g["starter"]],
        "plays": " ".join(NAMES[card] for kind, _, card, _ in read_log(g) if kind == PLAYED),
    }
    if rules.muggins:
        fields["claims"] = [claim for kind, _, claim, _ in read_log(g) if kind in (HAND, CRIB)]
    return fields | {"scores": g["scores"][: rules.sides].tolist()}


def _result_json(g: Record) -> Json:
    return {"winner": _or_none(g["winner"]), "skunk": outcome.skunk(g)}


def to_line(
    rules: Rules, deals: Sequence[Record], bots: Sequence[str], discarder: str | None
) -> str:
    """A game, from the kernel's record at the end of each of its deals."""
    first, last = deals[0], deals[-1]
    task = min(first["task"], PEGGING_ALONE)  # With its cards open, the rank game is just pegging.
    fields: Json = {"format": FORMAT, "bots": list(bots), "task": TASKS[task]}
    if task == PEGGING_ALONE:
        fields["discarder"] = discarder or "random"
    if first["left_out"]:
        fields["ranks"] = deck_ranks(first)
    fields |= {
        "dealer": int(first["dealer"]),
        "scores": first["first_scores"][: rules.sides].tolist(),
    }
    fields |= _result_json(last)
    if last["forfeit"] != NOBODY:
        fields["forfeit"] = int(last["forfeit"])
    if last["phase"] != OVER:
        fields["unfinished"] = True
    listed = {
        rule: value for rule, value in vars(rules).items() if value or rule not in CLAIM_RULES
    }
    fields |= {"deals": [_deal_json(g, rules) for g in deals], "rules": listed}
    return json.dumps(fields) + "\n"


def game_line(game: Game, bots: Sequence[str]) -> str:
    """A game as it stands, finished or not."""
    return to_line(game.rules, list(deals_of(game)), bots, None)


def concealed(line: str) -> str:
    """The line of a game in progress, with its last deal in hexadecimal so as to spoil nothing."""
    fields = json.loads(line)
    fields["format"] = CONCEALED_FORMAT
    fields["deals"][-1] = {"concealed": json.dumps(fields["deals"][-1]).encode().hex()}
    return json.dumps(fields) + "\n"


def _field(fields: Any, name: str, kind: type, length: int | None = None) -> Any:
    if not isinstance(fields, dict):
        raise CribbageError(f"expected an object with {name!r}, not {quoted(fields)}")
    if name not in fields:
        raise CribbageError(f"{name!r} is missing")
    value = fields[name]
    if not isinstance(value, kind) or isinstance(value, bool):
        raise CribbageError(f"{name!r} must be {_KINDS[kind]}, not {quoted(value)}")
    if length is not None and len(fields[name]) != length:
        raise CribbageError(f"{name!r} must list {length}, not {len(fields[name])}")
    return value


def _agree(fields: Json, name: str, played: Any) -> None:
    """Check a field that the moves imply, and which may therefore be left out."""
    if fields.get(name, played) != played:
        raise CribbageError(
            f"the record has {name} {quoted(fields[name])}, but its moves give {played}"
        )


def _discards(fields: Json, rules: Rules) -> list[Any]:
    """If they are left out, they are the cards that the play leaves over."""
    if "discards" in fields or not parse(fields["plays"]):
        return _field({"discards": [""] * rules.players} | fields, "discards", list, rules.players)
    played = to_set(parse(fields["plays"]))
    if played.bit_count() != KEPT * rules.players:
        raise CribbageError("'discards' is missing, and only a whole play implies them")
    return [names(to_set(parse(hand)) & ~played) for hand in fields["hands"]]


def _read_deal(undealt: Games, rules: Rules, fields: Any) -> PlayedDeal:
    plays = [str(face) for face in parse(_field(fields, "plays", str))]
    moves = Moves(
        hands=_field(fields, "hands", list, rules.players),
        crib_card=_field(fields, "crib_card", str) if rules.players == 3 else None,
        starter=_field(fields, "starter", str),
        discards=_discards(fields, rules),
        plays=plays,
    )
    played = replay_deal(undealt, rules, moves)
    g = played.end[0]
    if late := plays[int(g["played"]).bit_count() :]:
        raise CribbageError(f"{late[0]} is played after the end")
    if g["phase"] == SHOW and not turns.claim_is_due(g):
        turns.show(g)
    for claim in _field(fields, "claims", list) if rules.muggins else ():
        if not is_claiming(g):
            raise CribbageError(f"{quoted(claim)} is claimed when no claim is due")
        turns.claim(g, read_move(g, claim))
    _agree(fields, "scores", g["scores"][: rules.sides].tolist())
    return played


def _read_deals(fields: Json, rules: Rules) -> list[PlayedDeal]:
    fields = {"task": "game", "scores": [0] * rules.sides} | fields
    dealer, scores = _field(fields, "dealer", int), _field(fields, "scores", list)
    first = position.blank(rules, _field(fields, "task", str), dealer=dealer, scores=scores)
    if not _field(fields, "deals", list):
        raise CribbageError("'deals' is empty")
    deals: list[PlayedDeal] = []
    for number, one_deal in enumerate(fields["deals"], 1):
        with located(f"deal {number}"):
            if deals and (phase := deals[-1].end[0]["phase"]) != DEAL_OVER:
                over = phase == OVER
                raise CribbageError("the game is over" if over else "the last deal is unfinished")
            deals.append(_read_deal(gathered(deals[-1]) if deals else first, rules, one_deal))
    return deals


def check_ending(fields: Json, g: Record) -> None:
    if fields.get("forfeit") is not None and g["phase"] <= SHOW:
        outcome.forfeit(g)
    for name, played in ({"forfeit": _or_none(g["forfeit"])} | _result_json(g)).items():
        _agree(fields, name, played)
    over = bool(g["phase"] == OVER)
    if switch("'unfinished'", fields.get("unfinished", not over)) == over:
        raise CribbageError(
            "the record says that it is unfinished, but its moves end the game"
            if over
            else "the moves stop before the game ends"
        )


def check_names(fields: Json, rules: Rules) -> None:
    for name in [*_field(fields, "bots", list, rules.players), fields.get("discarder", "")]:
        if not isinstance(name, str):
            raise CribbageError(f"a bot's name must be text, not {quoted(name)}")


def read_game(line: int, fields: Any) -> GameRecord:
    if _field(fields, "format", int) != FORMAT:
        raise CribbageError(
            f"this version reads formats {FORMAT} and {CONCEALED_FORMAT}, "
            f"not format {quoted(fields['format'])}"
        )
    rules = Rules.preset("standard", **_field(fields, "rules", dict))
    check_names(fields, rules)
    deals = _read_deals(fields, rules)
    check_ending(fields, deals[-1].end[0])
    return GameRecord(
        line=line,
        bots=tuple(fields["bots"]),
        game=game_of(rules, deals),
        _deals=tuple(deals),
        _discarder=fields.get("discarder"),
    )


def _decode(line: str) -> Any:
    if line.strip() in ("[", "{"):
        raise CribbageError("this JSON is spread over lines, and a record has one game a line")
    try:
        return json.loads(line.lstrip("\ufeff"))  # Files joined end to end keep their marks.
    except RecursionError:
        raise CribbageError("nested too deeply to be a record") from None
    except ValueError as error:
        where = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise CribbageError(f"not valid JSON{where}") from None


def _revealed(deal: Any) -> Any:
    if not (isinstance(deal, dict) and "concealed" in deal):
        return deal
    try:
        return _decode(bytes.fromhex(_field(deal, "concealed", str)).decode())
    except ValueError:
        raise CribbageError("the concealed deal is damaged") from None


def _as_format_1(fields: Any) -> Any:
    if not (isinstance(fields, dict) and fields.get("format") == CONCEALED_FORMAT):
        return fields
    deals = [_revealed(deal) for deal in _field(fields, "deals", list)]
    return fields | {"format": FORMAT, "deals": deals}


def _says_nothing(line: str) -> bool:
    """It is blank, or a comment."""
    text = line.lstrip("\ufeff").strip()
    return not text or text.startswith(COMMENT_STARTS)


def _lines(file: IO[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise CribbageError(f"line {number}: longer than the limit of {MAX_LINE:,} characters")
        yield number, line


def _read_json(lines: Iterable[tuple[int, str]], read: Callable[[int, Any], T]) -> Iterator[T]:
    for number, line in lines:
        if not _says_nothing(line):
            with located(f"line {number}"):
                game = read(number, _as_format_1(_decode(line)))
            yield game


def read_games(
    path: str | os.PathLike[str], read: Callable[[int, Any], T]
) -> Iterator[T | GameRecord]:
    """A transcript's games, or what `read` makes of the number and the JSON of each line."""
    with files.open_text(as_path(path)) as file, located(str(path), ", "):
        lines = itertools.dropwhile(lambda line: _says_nothing(line[1]), _lines(file))
        for first in itertools.islice(lines, 1):
            whole = itertools.chain([first], lines)
            is_json = _JSON_START.match(first[1])
            yield from _read_json(whole, read) if is_json else read_transcript(whole)


def read_records(path: str | os.PathLike[str]) -> Iterator[GameRecord]:
    """The games of a JSON Lines file or a transcript, each replayed through the engine."""
    return read_games(path, read_game)


def nth_record(path: str | os.PathLike[str], number: int) -> GameRecord:
    """Counting from 1."""
    found = 0
    for found, record in enumerate(read_records(path), 1):
        if found == number:
            return record
    held = {0: "no games", 1: "only 1 game"}.get(found, f"only {found:,} games")
    raise CribbageError(f"{path} has {held}, so there is no game {number}")
