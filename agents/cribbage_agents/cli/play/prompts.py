"""Asking a person for a move until they give a legal one."""

import io
import itertools
import sys
from collections.abc import Sequence

from cribbage_agents.cli.play.hints import print_hint
from cribbage_agents.lab.play.commentary import PERSON
from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game
from cribbage_env.notation import MAX_TEXT, Face, parse
from cribbage_env.view import Move, View

HELP = "Type cards like 5H or 10s, their ranks alone, or hint, quick hint, undo, help or quit."


class Undo(Exception):
    """The person wants their last move back."""


def _read_line(question: str) -> str:
    print(question, end=" ", flush=True)
    source = sys.stdin or io.StringIO()  # It is None when closed.
    line = rest = source.readline(MAX_TEXT + 1)
    while rest and not rest.endswith("\n"):  # The tail of a long line is not the next answer.
        rest = source.readline(MAX_TEXT + 1)
    if not line:
        print()
        raise EOFError
    typed = line.lstrip("\ufeff").strip()
    if not (source.isatty() and sys.stdout.isatty()):
        print(printable(typed))  # No terminal has echoed it.
    return typed


def _question(view: View, crib: str, first_card: str) -> str:
    if view.phase == "claim":
        shown = f"{'crib' if view.showing_crib else 'hand'} {' '.join(view.showing)}"
        return f"Claim for your {shown} with {view.starter}:"
    if first_card:
        return f"Discard {first_card} and which other of {' '.join(view.hand)}:"
    if view.phase == "discard":
        return f"Discard {len(view.legal[0])} of {' '.join(view.hand)} to {crib}:"
    cards = " ".join(card for (card,) in view.legal)
    if len(view.legal) == 1:
        return f"The count is {view.count}. Press Enter to play {cards}:"
    return f"The count is {view.count}. Play one of {cards}:"


def _discards_like(view: View, faces: Sequence[Face]) -> list[Move]:
    """The legal discards that have all of these cards in them."""
    return [
        move
        for move in view.legal
        if any(all(map(Face.fits, faces, order)) for order in itertools.permutations(parse(move)))
    ]


def _discard(view: View, typed: str) -> Move | None:
    """The one discard that fits what was typed, or None if another card is still to come."""
    wanted = len(view.legal[0])
    faces = parse(typed, "a discard", tuple(range(1, wanted + 1)))
    fits, spelled = _discards_like(view, faces), " ".join(face.typed for face in faces)
    if not fits:
        raise CribbageError(f"you do not hold {spelled}")
    if len(faces) < wanted:
        return None
    if len(fits) > 1:
        raise CribbageError(f"{spelled} could be {' or '.join(' '.join(move) for move in fits)}")
    return fits[0]


def _move(game: Game, typed: str) -> Move | str | None:
    view = game.view(PERSON)
    if view.phase == "discard":
        return _discard(view, typed)
    game.copy().move(move := typed or view.legal[0])
    return move


def ask(game: Game, crib: str) -> Move | str:
    """A legal move for the person. Raises `Undo`, or `EOFError` if they leave."""
    view, first_card = game.view(PERSON), ""
    while True:
        typed = _read_line(_question(view, crib, first_card))
        word = typed.lower()
        if word in ("quit", "exit"):
            raise EOFError
        if word in ("undo", "u"):
            if not first_card:
                raise Undo
            first_card = ""
        elif word in ("hint", "h"):
            print_hint(game, quick=False)
        elif word in ("quick hint", "quick"):
            print_hint(game, quick=True)
        elif word in ("help", "?"):
            print(HELP)
        elif word == "go" and view.phase == "play":
            print("You have a card that fits, so you must play. Go is said for you.")
        elif typed or len(view.legal) == 1:
            try:
                if move := _move(game, f"{first_card} {typed}".strip()):
                    return move
                first_card = parse(f"{first_card} {typed}")[0].typed
            except CribbageError as slip:
                print(f"Try again: {printable(str(slip))}.")
                first_card = ""
