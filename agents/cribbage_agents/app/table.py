"""The table and a game's events for the page, with only what the person's seat may see."""

import dataclasses
from collections.abc import Sequence

from cribbage_agents.lab.play.commentary import PERSON
from cribbage_agents.pages.page import Json
from cribbage_agents.pages.replay import event_note, is_wrong_claim, table_data
from cribbage_agents.util.text import printable
from cribbage_env.events import SHOWS, Event
from cribbage_env.game import Game
from cribbage_env.render.scene import Scene, history, scene_of


def seat_names(bots: Sequence[str]) -> list[str]:
    """`bots` are those after the person's seat. One that has several seats is numbered."""
    numbered = [f"{bot} {seat}" if bots.count(bot) > 1 else bot for seat, bot in enumerate(bots, 1)]
    return ["You", *map(printable, numbered)]


def _as_seen(scene: Scene, event: Event) -> Scene:
    held = tuple(
        cards if seat == PERSON else (None,) * len(cards) for seat, cards in enumerate(scene.held)
    )
    crib = event.cards if event.kind == "crib" else (None,) * len(scene.crib)
    return dataclasses.replace(scene, held=held, crib=crib)


def _step(at: int, event: Event, name: str) -> Json:
    is_hidden = event.kind == "discard" and event.seat != PERSON
    return {
        "at": at,
        "deal": event.deal,
        "kind": event.kind,
        "seat": event.seat,
        "headline": event.headline(name),
        "cards": () if is_hidden else event.cards,
        "starter": event.starter,
        "points": event.points if event.points or event.kind in SHOWS else None,
        "items": [dataclasses.asdict(item) for item in event.items],
        "note": event_note(event),
        "is_wrong_claim": is_wrong_claim(event),
        "is_own_move": event.seat == PERSON and event.kind in ("discard", "play"),
    }


def told_steps(game: Game, names: Sequence[str]) -> list[Json]:
    """Every event, without the table."""
    return [_step(at, event, names[event.seat]) for at, event in enumerate(game.events)]


def shown_steps(game: Game, names: Sequence[str], since: int) -> list[Json]:
    """The events from this one on, each with the table just after it."""
    return [
        _step(at, event, names[event.seat]) | {"table": table_data(_as_seen(scene, event))}
        for at, (event, scene) in enumerate(history(game, since), since)
    ]


def table_now(game: Game) -> Json:
    scene = scene_of(game, PERSON)
    if None in scene.crib:  # One's own discards lie face down too.
        scene = dataclasses.replace(scene, crib=(None,) * len(scene.crib))
    return table_data(scene)


def _whose_crib(game: Game) -> str:
    if game.dealer == PERSON:
        return "your crib"
    return "your partner's crib" if game.dealer % game.rules.sides == PERSON else "their crib"


def choice_now(game: Game) -> Json | None:
    """What the person is asked for, if it is their turn."""
    if game.turn != PERSON:
        return None
    view = game.view(PERSON)
    choice: Json = {"phase": view.phase, "is_forced": len(view.legal) == 1}
    if view.phase == "claim":
        shown = "crib" if view.showing_crib else "hand"
        question = f"Count your {shown}"
        return choice | {"question": question, "cards": view.showing, "most": len(view.legal) - 1}
    wanted = len(view.legal[0])
    if view.phase == "discard":
        question = f"Throw {'two' if wanted == 2 else 'one'} to {_whose_crib(game)}"
    else:
        question = "Your play" if view.pile else "Your lead"
    cards = [card for card in view.hand if any(card in move for move in view.legal)]
    return choice | {"question": question, "cards": cards, "wanted": wanted}
