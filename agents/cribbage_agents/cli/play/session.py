"""What `play` does: seat a person with bots, and keep the game's record up to date."""

import contextlib
import dataclasses
import io
import sys
from collections.abc import Sequence
from pathlib import Path

import typer
from rich.console import Console

from cribbage_agents.bots.opponent import Opponent
from cribbage_agents.bots.specs import usual_bot
from cribbage_agents.cli.output import terminal
from cribbage_agents.cli.play import prompts, saved_game
from cribbage_agents.cli.play.commentary import PERSON, Commentary
from cribbage_agents.util import outputs
from cribbage_agents.util.text import printable
from cribbage_env import files, records
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game
from cribbage_env.render import text
from cribbage_env.render.scene import scene_of
from cribbage_env.rules import Rules
from cribbage_env.view import Move


def _other_seats(bots: Sequence[str], rules: Rules) -> list[str]:
    others = rules.players - 1
    if len(bots) not in (0, 1, others):
        each = f", or one for each of the {others} other seats" * (others > 1)
        raise CribbageError(f"with {rules.players} players, name one bot{each}, not {len(bots)}")
    return list(bots) if len(bots) == others else [bots[0] if bots else usual_bot(rules)] * others


class _Session:
    def __init__(self, game: Game, bots: Sequence[str], path: Path) -> None:
        self.game, self.bots, self.path = game, bots, path
        self._commentary = Commentary(game.rules, bots)
        self._opponents: list[Opponent] = []  # From seat 1.
        self._before_choices: list[Game] = []

    def seat_the_bots(self) -> None:
        self.close()
        for seat, bot in enumerate(self.bots, 1):
            self._opponents.append(Opponent(bot, self.game.rules, seat))

    def close(self) -> None:
        while self._opponents:
            self._opponents.pop().close()

    def save(self) -> None:
        line = records.game_line(self.game, [saved_game.YOU, *self.bots])
        files.write(self.path, line if self.game.over else records.concealed(line))

    def _show_board(self) -> None:
        console = Console()
        colour = console.color_system is not None and not console.no_color
        # The commentary has given the news already, and the prompt says whose turn it is.
        scene = dataclasses.replace(scene_of(self.game, PERSON), news=(), status="")
        print(f"\n{text.draw(scene, colour, self._commentary.board_names()).rstrip()}\n")

    def _undo(self) -> None:
        if not self._before_choices:
            print("There is no move to take back.")
            return
        self.game = self._before_choices.pop()
        self._commentary.skip_to(len(self.game.events))
        self.seat_the_bots()  # A stateful bot cannot forget what it has been shown.
        print("Your last choice is taken back.")

    def _ask_the_person(self) -> Move | str:
        self.save()
        if self.game.phase != "claim":
            self._show_board()
        move = prompts.ask(self.game, self._commentary.crib(self.game.dealer))
        if len(self.game.legal_moves()) > 1:
            self._before_choices.append(self.game)
        return move

    def _move(self) -> None:
        game, seat = self.game.copy(), self.game.turn  # So Ctrl-C cannot leave half a move.
        assert seat is not None
        if seat == PERSON:
            game.move(self._ask_the_person())
        elif len(legal := game.legal_moves()) == 1:  # The protocol asks for no forced move.
            game.move(legal[0])
        else:
            game.move(self._opponents[seat - 1].move(game))
        self.game = game

    def play(self) -> None:
        commentary, events = self._commentary, self.game.events
        print(commentary.opening(), prompts.HELP, sep="\n")
        # A game that is carried on is told from the start of its last deal.
        commentary.skip_to(sum(event.deal < events[-1].deal for event in events))
        while True:
            for line in commentary.news(self.game):
                print(line)
            if self.game.over:
                break
            try:
                self._move()
            except prompts.Undo:
                self._undo()
        self._show_board()
        print(commentary.result(self.game))
        for opponent in self._opponents:
            opponent.observe(self.game)


def _play(game: Game, bots: Sequence[str], path: Path) -> None:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # Bytes that are not text are one more slip.
    with contextlib.closing(_Session(game, bots, path)) as session:
        session.seat_the_bots()
        try:
            session.play()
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
    others = _other_seats(bots, game.rules)
    with (
        outputs.claim(path, advice="choose another file, or carry its game on with --resume")
        if path
        else outputs.claim_in_runs("play", ".jsonl")
    ) as claimed:
        _play(game, others, claimed)


def resume(path: Path, bots: Sequence[str], seed: int | None) -> None:
    with outputs.claim(path, resume=True):
        _play(*saved_game.load(path, bots, seed), path)
