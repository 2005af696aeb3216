"""A person in seat 0, the bots in the other seats, and the file that holds their game."""

from collections.abc import Sequence
from pathlib import Path

from cribbage_agents.bots.opponent import Opponent
from cribbage_agents.bots.specs import usual_bot
from cribbage_agents.lab.play.commentary import PERSON
from cribbage_agents.lab.play.saved_game import YOU
from cribbage_env import files, records
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game
from cribbage_env.notation import Cards
from cribbage_env.rules import Rules


def other_seats(bots: Sequence[str], rules: Rules) -> list[str]:
    """A bot for each seat after the person's, from none, one for all, or one for each."""
    others = rules.players - 1
    if len(bots) == others:
        return list(bots)
    if len(bots) > 1:
        each = f", or one for each of the {others} other seats" if others > 1 else ""
        raise CribbageError(f"with {rules.players} players, name one bot{each}, not {len(bots)}")
    return [bots[0] if bots else usual_bot(rules)] * others


class Session:
    """Each move is made on a copy of the game, so Ctrl-C or a fault cannot leave half a move."""

    def __init__(self, game: Game, bots: Sequence[str], path: Path) -> None:
        self.game = game
        self.bots = bots
        self.path = path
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
        line = records.game_line(self.game, [YOU, *self.bots])
        files.write(self.path, line if self.game.over else records.concealed(line))

    @property
    def can_undo(self) -> bool:
        return bool(self._before_choices)

    def undo(self) -> None:
        """Go back to the person's last choice."""
        self.game = self._before_choices.pop()
        self.seat_the_bots()  # A stateful bot cannot forget what it has been shown.

    def move_the_person(self, move: Cards) -> None:
        assert self.game.turn == PERSON
        game = self.game.copy()
        game.move(move)
        if len(self.game.legal_moves()) > 1:
            self._before_choices.append(self.game)
        self.game = game

    def move_a_bot(self) -> None:
        game = self.game.copy()
        assert game.turn is not None
        legal = game.legal_moves()
        if len(legal) == 1:  # The protocol asks for no forced move.
            game.move(legal[0])
        else:
            game.move(self._opponents[game.turn - 1].move(game))
        self.game = game

    def tell_the_bots_the_result(self) -> None:
        for opponent in self._opponents:
            opponent.observe(self.game)
