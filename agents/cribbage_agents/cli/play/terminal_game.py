"""What `play` does: seat a person with bots, and keep the game's record up to date."""

import contextlib
import dataclasses
import io
import sys
from collections.abc import Sequence
from pathlib import Path

import typer
from rich.console import Console

from cribbage_agents.cli.output import terminal
from cribbage_agents.cli.play import prompts
from cribbage_agents.lab.play import saved_game
from cribbage_agents.lab.play.commentary import PERSON, Commentary, result_sentence
from cribbage_agents.lab.play.session import Session, other_seats
from cribbage_agents.util import outputs
from cribbage_agents.util.text import printable
from cribbage_env.game import Game
from cribbage_env.render import text
from cribbage_env.render.scene import scene_of
from cribbage_env.rules import Rules


class _TerminalGame:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._commentary = Commentary(session.game.rules, session.bots)

    def _show_board(self) -> None:
        console = Console()
        colour = console.color_system is not None and not console.no_color
        # The commentary has given the news already, and the prompt says whose turn it is.
        scene = dataclasses.replace(scene_of(self._session.game, PERSON), news=(), status="")
        print(f"\n{text.draw(scene, colour, self._commentary.board_names()).rstrip()}\n")

    def _undo(self) -> None:
        if not self._session.can_undo:
            print("There is no move to take back.")
            return
        self._session.undo()
        self._commentary.skip_to(len(self._session.game.events))
        print("Your last choice is taken back.")

    def _ask_the_person(self) -> None:
        game = self._session.game
        self._session.save()
        if game.phase != "claim":
            self._show_board()
        try:
            move = prompts.ask(game, self._commentary.crib(game.dealer))
        except prompts.Undo:
            self._undo()
        else:
            self._session.move_the_person(move)

    def play(self) -> None:
        session = self._session
        commentary = self._commentary
        events = session.game.events
        print(commentary.opening(), prompts.HELP, sep="\n")
        # A game that is carried on is told from the start of its last deal.
        commentary.skip_to(sum(event.deal < events[-1].deal for event in events))
        while True:
            for line in commentary.news(session.game):
                print(line)
            if session.game.over:
                break
            if session.game.turn == PERSON:
                self._ask_the_person()
            else:
                session.move_a_bot()
        self._show_board()
        print(result_sentence(session.game, commentary.names))
        session.tell_the_bots_the_result()


def _play(game: Game, bots: Sequence[str], path: Path) -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # Bytes that are not text are one more slip.
    with contextlib.closing(Session(game, bots, path)) as session:
        session.seat_the_bots()
        try:
            _TerminalGame(session).play()
        except EOFError:
            pass
        except KeyboardInterrupt:
            print()
            raise typer.Exit(terminal.INTERRUPTED) from None
        finally:
            session.save()
            over = session.game.over
            if not over:
                print(printable(saved_game.how_to_carry_on(path, bots)))
            print(printable(f"The {'game' if over else 'unfinished game'} is saved in {path}"))


def start(bots: Sequence[str], rules: Rules | None, seed: int | None, path: Path | None) -> None:
    game = Game(rules, seed)
    others = other_seats(bots, game.rules)
    with (
        outputs.claim(path, advice="choose another file, or carry its game on with --resume")
        if path
        else outputs.claim_in_runs("play", ".jsonl")
    ) as claimed:
        _play(game, others, claimed)


def resume(path: Path, bots: Sequence[str], seed: int | None) -> None:
    with outputs.claim(path, resume=True):
        _play(*saved_game.load(path, bots, seed), path)
