"""What `play` does: seat a person with bots, and keep the game's record up to date."""

import contextlib
import dataclasses
import io
import sys
from collections.abc import Sequence
from pathlib import Path

import typer
from rich.console import Console

from cribbage_agents.bots.bot import Bot
from cribbage_agents.bots.opponent import Opponent
from cribbage_agents.bots.specs import usual_bot
from cribbage_agents.cli.output import terminal
from cribbage_agents.cli.play import prompts
from cribbage_agents.cli.play.commentary import PERSON, Commentary
from cribbage_agents.util import outputs
from cribbage_agents.util.text import printable
from cribbage_env import files, records
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game
from cribbage_env.render import text
from cribbage_env.render.scene import scene_of
from cribbage_env.rules import Rules


def _other_seats(bots: Sequence[str], rules: Rules) -> list[str]:
    others = rules.players - 1
    if len(bots) not in (0, 1, others):
        each = f", or one for each of the {others} other seats" * (others > 1)
        raise CribbageError(f"with {rules.players} players, name one bot{each}, not {len(bots)}")
    return list(bots) if len(bots) == others else [bots[0] if bots else usual_bot(rules)] * others


@dataclasses.dataclass
class _Session:
    game: Game
    others: list[str]
    opponents: list[Opponent]  # From seat 1.
    adviser: Bot
    path: Path

    def save(self) -> None:
        files.write(self.path, records.game_line(self.game, ["you", *self.others]))

    def _show_board(self) -> None:
        console = Console()
        colour = console.color_system is not None and not console.no_color
        # The commentary has given the news already, and the prompt says whose turn it is.
        scene = dataclasses.replace(scene_of(self.game, PERSON), news=(), status="")
        print(f"\n{text.draw(scene, colour).rstrip()}\n")

    def _move(self, commentary: Commentary) -> None:
        game, seat = self.game.copy(), self.game.turn  # So Ctrl-C cannot leave half a move.
        assert seat is not None
        if seat == PERSON:
            self.save()
            if game.phase != "claim":
                self._show_board()
            name = usual_bot(game.rules)
            game.move(prompts.ask(game, commentary.crib(game.dealer), name, self.adviser))
        elif len(legal := game.legal_moves()) == 1:  # The protocol asks for no forced move.
            game.move(legal[0])
        else:
            game.move(self.opponents[seat - 1].move(game))
        self.game = game

    def play(self) -> None:
        commentary = Commentary(self.game.rules, self.others)
        print(commentary.opening(), prompts.HELP, sep="\n")
        while True:
            for line in commentary.news(self.game):
                print(line)
            if self.game.over:
                break
            self._move(commentary)
        self._show_board()
        print(commentary.result(self.game))
        for opponent in self.opponents:
            opponent.observe(self.game)


def run(bots: Sequence[str], rules: Rules | None, seed: int | None, path: Path | None) -> None:
    game = Game(rules, seed)
    others = _other_seats(bots, game.rules)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # Bytes that are not text are one more slip.
    with contextlib.ExitStack() as stack:
        path = stack.enter_context(
            outputs.claim(path, advice="choose another file for the record")
            if path
            else outputs.claim_in_runs("play", ".jsonl")
        )
        opponents = [
            stack.enter_context(contextlib.closing(Opponent(name, game.rules, seat)))
            for seat, name in enumerate(others, 1)
        ]
        adviser = stack.enter_context(Bot(usual_bot(game.rules), game.rules))
        session = _Session(game, others, opponents, adviser, path)
        try:
            session.play()
        except EOFError:
            pass
        except KeyboardInterrupt:
            print()
            raise typer.Exit(terminal.INTERRUPTED) from None
        finally:
            session.save()
            saved = "game" if session.game.over else "unfinished game"
            print(printable(f"The {saved} is saved in {session.path}"))
