"""Game records: one game a line, as JSON. docs/records.md is the format's reference."""

import dataclasses
import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from cribbage_env import files, position
from cribbage_env.errors import CribbageError, as_path, quoted, switch
from cribbage_env.game import Game, deals_of, game_from
from cribbage_env.kernel import deal, outcome, turns
from cribbage_env.kernel.state import (
    CRIB,
    DEAL_OVER,
    DISCARD,
    GAME,
    HAND,
    NOBODY,
    OVER,
    PEGGING_ALONE,
    PLAY,
    PLAYED,
    SHOW,
    TASKS,
    Games,
    Record,
)
from cribbage_env.moves import read_move
from cribbage_env.notation import NAMES, names, parse
from cribbage_env.rules import CLAIM_RULES, Rules
from cribbage_env.view import Move, View, is_claiming, read_log, view_of

FORMAT = 1
MAX_LINE = 262_144

Json = dict[str, Any]
_Watcher = Callable[[Record, int], None]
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


def _agree(name: str, recorded: Any, played: Any) -> None:
    if recorded != played:
        raise CribbageError(
            f"the record has {name} {quoted(recorded)}, but its moves give {played}"
        )


def _replay_deal(g: Record, rules: Rules, fields: Any, watch: _Watcher | None) -> None:
    def move(typed: Any) -> None:
        cards = read_move(g, typed)
        if watch:
            watch(g, cards)
        turns.take_turn(g, cards)

    crib_card = _field(fields, "crib_card", str) if rules.players == 3 else None
    position.set_cards(
        g, rules, _field(fields, "hands", list), crib_card, _field(fields, "starter", str)
    )
    if g["blind_discards"]:
        raise CribbageError(f"a recorded hand has all {rules.hand_size} cards")
    deal.deal(g)
    discards = list(_field(fields, "discards", list, rules.players))
    while g["phase"] == DISCARD and discards[g["turn"]]:
        typed, discards[g["turn"]] = discards[g["turn"]], ""
        move(typed)
    plays = parse(_field(fields, "plays", str))
    if g["phase"] == DISCARD and (plays or any(discards)):
        raise CribbageError(f"seat {g['turn']}'s discard is missing")
    for face in plays:
        if g["phase"] > PLAY:
            raise CribbageError(f"{face} is played after the end")
        move(str(face))
    for claim in _field(fields, "claims", list) if rules.muggins else ():
        if not is_claiming(g):
            raise CribbageError(f"{quoted(claim)} is claimed when no claim is due")
        turns.claim(g, read_move(g, claim))
    _agree("scores", _field(fields, "scores", list), g["scores"][: rules.sides].tolist())


def _replay(fields: Any, watch: _Watcher | None = None) -> Game:
    if _field(fields, "format", int) != FORMAT:
        raise CribbageError(
            f"format {quoted(fields['format'])} is not {FORMAT}, which this version reads"
        )
    rules = Rules.preset("standard", **_field(fields, "rules", dict))
    for name in [*_field(fields, "bots", list, rules.players), fields.get("discarder", "")]:
        if not isinstance(name, str):
            raise CribbageError(f"a bot's name must be text, not {quoted(name)}")
    dealer, scores = _field(fields, "dealer", int), _field(fields, "scores", list)
    games = position.blank(rules, _field(fields, "task", str), dealer=dealer, scores=scores)
    g, past = games[0], []
    if not _field(fields, "deals", list):
        raise CribbageError("'deals' is empty")
    for number, one_deal in enumerate(fields["deals"]):
        try:
            if number:
                if g["phase"] != DEAL_OVER:
                    over = g["phase"] == OVER
                    raise CribbageError(
                        "the game is over" if over else "the last deal is unfinished"
                    )
                past.append(games.tobytes())
                deal.gather(g)
            _replay_deal(g, rules, one_deal, watch)
        except CribbageError as error:
            raise CribbageError(f"deal {number + 1}: {error}") from None
    if fields.get("forfeit") is not None and g["phase"] <= SHOW:
        outcome.forfeit(g)
    _agree("forfeit", fields.get("forfeit"), _or_none(g["forfeit"]))
    for name, played in _result_json(g).items():
        _agree(name, fields.get(name, "missing"), played)
    if switch("'unfinished'", fields.get("unfinished", False)):
        if g["phase"] == OVER:
            raise CribbageError("the record says that it is unfinished, but its moves end the game")
        if g["phase"] == DEAL_OVER:
            raise CribbageError("an unfinished game must list the deal that it stops in")
    elif g["phase"] != OVER:
        raise CribbageError("the moves stop before the game ends")
    return game_from(rules, games, past)


@dataclasses.dataclass(frozen=True)
class Decision:
    """A move, and what the seat that made it could see."""

    deal: int
    bot: str
    view: View
    cards: Move


@dataclasses.dataclass(frozen=True)
class GameRecord:
    """A recorded game, every move of which has been checked."""

    line: int
    bots: tuple[str, ...]
    """One for each seat."""
    game: Game
    """As it ended or was left, with all its events."""
    _fields: Json = dataclasses.field(repr=False)

    def decisions(self) -> list[Decision]:
        """Every discard and play in order, forced ones included. Claims are in the events."""
        return [decision for decision, _, _ in positions_of(self)]


def positions_of(record: GameRecord) -> list[tuple[Decision, Games, int]]:
    """Each decision, with the kernel's record just before it and the cards that it moved."""
    found = []

    def note(g: Record, cards: int) -> None:
        view = view_of(g, int(g["turn"]), record.game.rules)
        discarder = record._fields.get("discarder") if view.phase == "discard" else None
        decision = Decision(int(g["deal"]), discarder or record.bots[view.seat], view, names(cards))
        found.append((decision, np.array([g], GAME), cards))

    _replay(record._fields, note)
    return found


def _decode(line: str) -> Any:
    if len(line) > MAX_LINE:
        raise CribbageError(f"longer than the limit of {MAX_LINE:,} characters")
    try:
        return json.loads(line.lstrip("\ufeff"))  # Files joined end to end keep their marks.
    except RecursionError:
        raise CribbageError("nested too deeply to be a record") from None
    except ValueError as error:
        where = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise CribbageError(f"not valid JSON{where}") from None


def read_records(path: str | os.PathLike[str]) -> Iterator[GameRecord]:
    """The games of a JSON Lines file, each replayed through the engine as it is read."""
    with files.open_text(as_path(path)) as file:
        for number in itertools.count(1):
            if not (line := file.readline(MAX_LINE + 1)):
                return
            if line.strip() or len(line) > MAX_LINE:
                try:
                    game = _replay(fields := _decode(line))
                except CribbageError as error:
                    raise CribbageError(f"{path}, line {number}: {error}") from None
                yield GameRecord(number, tuple(fields["bots"]), game, fields)
