"""Asking a person for a move until they give a legal one."""

import io
import sys

from cribbage_agents.bots.bot import Bot
from cribbage_agents.cli.play.commentary import PERSON, count_lines
from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game
from cribbage_env.notation import MAX_TEXT, parse
from cribbage_env.score import score_hand, score_play
from cribbage_env.view import Move, View

HELP = "Type cards like 5H or 10s, or their ranks alone. You can also type hint, help or quit."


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


def _question(view: View, crib: str) -> str:
    if view.phase == "claim":
        shown = f"{'crib' if view.showing_crib else 'hand'} {' '.join(view.showing)}"
        return f"Claim for your {shown} with {view.starter}:"
    if view.phase == "discard":
        return f"Discard {len(view.legal[0])} of {' '.join(view.hand)} to {crib}:"
    cards = " ".join(card for (card,) in view.legal)
    if len(view.legal) == 1:
        return f"The count is {view.count}. Press Enter to play {cards}:"
    return f"The count is {view.count}. Play one of {cards}:"


def _hint(view: View, adviser: str, move: Move) -> str:
    if view.phase == "claim":
        score = score_hand(view.showing, view.starter, view.showing_crib, rules=view.rules)
        return "\n".join([f"Hint: claim {score.total}.", *count_lines(score.items)])
    if view.phase == "discard":
        kept = [card for card in view.hand if card not in move]
        points = score_hand(kept, rules=view.rules).total
        why = f", keeping {' '.join(kept)}, worth {points} before the starter"
    else:
        points = score_play(view.pile + move, rules=view.rules).total
        why = f", for {points}" if points else ""
    return f"Hint: {adviser} would {view.phase} {' '.join(move)}{why}."


def _meant(view: View, typed: str) -> Move | str:
    """The move that an answer stands for. Ranks will do where only one discard fits them."""
    if view.phase != "discard":
        return typed or view.legal[0]
    faces = [str(face) for face in parse(typed)]
    ranks, suited = sorted(face[0] for face in faces), {face for face in faces if face[1:]}
    fits = [m for m in view.legal if sorted(card[0] for card in m) == ranks and suited <= set(m)]
    return fits[0] if len(fits) == 1 else typed


def ask(game: Game, crib: str, adviser: str, advice: Bot) -> Move | str:
    """A legal move for the person. Raises `EOFError` if they leave."""
    view = game.view(PERSON)
    while True:
        typed = _read_line(_question(view, crib))
        word = typed.lower()
        if word in ("quit", "exit"):
            raise EOFError
        if word in ("hint", "h"):
            print(_hint(view, adviser, advice.move(game)))
        elif word in ("help", "?"):
            print(HELP)
        elif word == "go" and view.phase == "play":
            print("You have a card that fits, so you must play. Go is said for you.")
        elif typed or len(view.legal) == 1:
            try:
                game.copy().move(move := _meant(view, typed))
                return move
            except CribbageError as slip:
                print(f"Try again: {printable(str(slip))}.")
