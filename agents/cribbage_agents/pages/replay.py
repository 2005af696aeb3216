"""A recorded game as a page. The engine works out every step here; the page only shows them."""

import dataclasses
from collections.abc import Iterator, Sequence

from cribbage_agents.pages import page
from cribbage_agents.pages.page import Json
from cribbage_agents.util.text import printable
from cribbage_env.events import SHOWS, SKUNKS, Event, sentence
from cribbage_env.game import Game
from cribbage_env.render.scene import Scene, forfeiter, recorded_history
from cribbage_env.replay import GameRecord
from cribbage_env.rules import Rules
from cribbage_env.unknown import UNSEEN

_NOTES = {
    "heels": "The starter is a jack, which scores for the dealer.",
    "go": "Every card left in this hand would take the count past 31.",
    "go_point": "The go belongs to whoever played last.",
    "last_card": "The last card of a count that stops short of 31.",
    "reset": "The count starts again from 0.",
    "muggins": "Points that a claim missed go to the next side.",
    "penalty": "Points that were claimed but are not there go to the next side.",
}


def _seat_names(bots: Sequence[str]) -> list[str]:
    """A name that is blank or repeated gets its seat's number."""
    names = []
    for seat, bot in enumerate(bots):
        is_distinct = bots.count(bot) == 1 and bot.strip()
        names.append(printable(bot if is_distinct else f"{bot} ({seat})"))
    return names


def _is_unseen(event: Event) -> bool:
    return UNSEEN in (*event.cards, event.starter)


def _points(event: Event) -> int | None:
    """A show that was counted has its points even if they are 0."""
    is_counted_show = event.kind in SHOWS and not _is_unseen(event)
    return event.points if event.points or is_counted_show else None


def _score_note(event: Event, record: GameRecord) -> str:
    side = " and ".join(record.bots[event.seat :: len(event.scores)])
    for wrong in record.miscounts:
        if (wrong.deal, wrong.player) == (event.deal, side):
            return f"A miscount: {wrong.written} is written, but {wrong.reason}."
    return "These points came from cards or suits that are not known."


def _worth(show: Event) -> int:
    return sum(item.points for item in show.items if item.points > 0)


def is_wrong_claim(event: Event) -> bool:
    return event.kind in SHOWS and event.claimed not in (None, _worth(event))


def event_note(event: Event) -> str:
    if event.kind == "play":
        return f"The count is {event.count}."
    if event.kind not in SHOWS:
        return _NOTES.get(event.kind, "")
    if _is_unseen(event):
        return "Not all of these cards are known, so they cannot be counted."
    worth = _worth(event)
    if event.claimed is None:
        return "" if worth else "Nothing scores."
    if event.claimed == worth:
        return f"Claimed {worth}, which is right."
    return f"Claimed {event.claimed}, but it is worth {worth}."


def table_data(scene: Scene) -> Json:
    shown = ("dealer", "pegs", "held", "played", "crib", "starter", "pile", "count")
    return {name: getattr(scene, name) for name in shown}


def _ending(game: Game, names: Sequence[str]) -> Json:
    scores = " to ".join(map(str, sorted(game.scores, reverse=True)))
    if not game.over:
        return {"headline": "The record stops here", "note": f"Unfinished at {scores}."}
    if game.winner is None:
        return {"headline": "A tie", "note": f"The score is {scores}."}
    seat = forfeiter(game)
    winners = names[game.winner :: game.rules.sides]
    return {
        "seat": game.winner,
        "headline": sentence(winners, "win{s}") + SKUNKS[game.skunk],
        "note": f"The score is {scores}." if seat is None else f"{names[seat]} forfeited.",
    }


def _steps(record: GameRecord, names: Sequence[str]) -> Iterator[Json]:
    step: Json = {}
    for event, scene in recorded_history(record):
        step = {
            "deal": event.deal,
            "kind": event.kind,
            "seat": event.seat,
            "headline": event.headline(names[event.seat]),
            "cards": (*event.cards, event.starter) if event.starter else event.cards,
            "points": _points(event),
            "items": [dataclasses.asdict(item) for item in event.items],
            "note": _score_note(event, record) if event.kind == "score" else event_note(event),
            "table": table_data(scene),
        }
        yield step
    blank: Json = {"kind": "end", "seat": None, "cards": [], "points": None, "items": []}
    yield step | blank | _ending(record.game, names)


def rules_in_brief(rules: Rules) -> str:
    standard = vars(Rules(rules.players, rules.target))
    said = [f"To {rules.target}"]
    for rule, value in vars(rules).items():
        if value == standard[rule]:
            continue
        if isinstance(value, bool):
            value = "on" if value else "off"
        said.append(f"{rule.replace('_', ' ')}: {value}")
    return ", ".join(said)


def replay_data(record: GameRecord) -> Json:
    rules = record.game.rules
    names = _seat_names(record.bots)
    return {
        "names": names,
        "rules": rules_in_brief(rules),
        "layouts": page.layouts(rules.target, rules.sides),
        "steps": list(_steps(record, names)),
    }


def title(record: GameRecord) -> str:
    sides = record.game.rules.sides
    teams = (dict.fromkeys(record.bots[side::sides]) for side in range(sides))
    return printable(" vs ".join(map(" and ".join, teams)))


def to_html(record: GameRecord) -> str:
    return page.fill("replay.html", title(record), replay_data(record))
