"""One game, move by move."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cribbage_env import position
from cribbage_env.errors import IllegalMove, whole_number
from cribbage_env.events import Event, deal_events
from cribbage_env.kernel import deal, outcome, single
from cribbage_env.kernel.state import GAME, NOBODY, Games
from cribbage_env.moves import read_move
from cribbage_env.notation import Cards
from cribbage_env.rules import Rules, as_rules
from cribbage_env.view import Move, View, legal_moves, phase_name, view_of


class Game:
    """A game of cribbage. Gos, resets and the next deal are automatic, as is the show unless
    the rules have muggins.

    `dealer`, `scores`, `hands`, `crib_card` and `starter` set the first deal. The seed decides
    whatever they leave out, and every later deal.
    """

    def __init__(
        self,
        rules: Rules | str | None = None,
        seed: int | None = None,
        *,
        task: str = "game",
        ranks: Cards | None = None,
        dealer: int | None = None,
        scores: Sequence[int] | None = None,
        hands: Sequence[Cards] | None = None,
        crib_card: str | None = None,
        starter: str | None = None,
    ) -> None:
        rules = as_rules(rules)
        games = position.blank(
            rules,
            task,
            ranks=ranks,
            dealer=dealer,
            scores=scores,
            hands=hands,
            crib_card=crib_card,
            starter=starter,
        )
        deal.start_all(games, position.kernel_seed(seed), 0)
        self._rules, self._games = rules, games
        self._past: list[bytes] = []  # The record at the end of each earlier deal.

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def phase(self) -> str:
        """`discard`, `play`, `claim` or `over`."""
        return phase_name(self._games[0])

    @property
    def over(self) -> bool:
        return self.phase == "over"

    @property
    def turn(self) -> int | None:
        """The seat that must move, or None when the game is over."""
        return None if self.over else int(self._games[0]["turn"])

    @property
    def dealer(self) -> int:
        return int(self._games[0]["dealer"])

    @property
    def scores(self) -> tuple[int, ...]:
        """One for each side."""
        return tuple(self._games[0]["scores"][: self.rules.sides].tolist())

    @property
    def winner(self) -> int | None:
        """The side that has won, if one has."""
        side = int(self._games[0]["winner"])
        return None if side == NOBODY else side

    @property
    def skunk(self) -> int:
        """1 for a skunk, 2 for a double skunk, else 0."""
        return outcome.skunk(self._games[0])

    @property
    def match_points(self) -> tuple[int, ...]:
        """What each side takes from this game."""
        won = outcome.match_points(self._games[0])
        return tuple(won if side == self.winner else 0 for side in range(self.rules.sides))

    @property
    def events(self) -> list[Event]:
        """All that has happened, hidden discards included. A bot should get `view` instead."""
        events: list[Event] = []
        scores = tuple(self._games[0]["first_scores"][: self.rules.sides].tolist())
        for g in deals_of(self):
            events += deal_events(g, self.rules, scores)
            scores = events[-1].scores
        return events

    def view(self, seat: int) -> View:
        """What this seat can see."""
        seat = whole_number("seat", seat, 0, self.rules.players - 1)
        return view_of(self._games[0], seat, self.rules)

    def legal_moves(self) -> list[Move]:
        """The moves open to the seat in turn, each a tuple of cards or of one claim."""
        return list(legal_moves(self._games[0]))

    def move(self, cards: Cards | int) -> None:
        """Discard, play or claim, whichever is due."""
        finished = np.zeros(1, GAME)
        if single.try_move(self._games, read_move(self._games[0], cards), finished) == single.DEALT:
            self._past.append(finished.tobytes())

    def discard(self, cards: Cards) -> None:
        """Put cards from the hand of the seat in turn into the crib."""
        if self.phase == "play":
            raise IllegalMove(f"the discards are in: seat {self.turn} must play a card")
        self._check_no_claim_is_due()
        self.move(cards)

    def play(self, card: Cards) -> None:
        """Play a card from the hand of the seat in turn. Its rank alone will do."""
        if self.phase == "discard":
            raise IllegalMove(f"the play has not begun: seat {self.turn} must discard")
        self._check_no_claim_is_due()
        self.move(card)

    def claim(self, points: int) -> None:
        """Under muggins, say what the hand or the crib of the seat in turn is worth."""
        if not self.rules.muggins:
            raise IllegalMove("there are no claims without muggins: use Rules(muggins=True)")
        if self.phase in ("discard", "play"):
            raise IllegalMove(f"the show has not begun: seat {self.turn} must {self.phase}")
        self.move(points)

    def _check_no_claim_is_due(self) -> None:
        if self.phase == "claim":
            raise IllegalMove(f"the play is over: seat {self.turn} must claim")

    def copy(self) -> "Game":
        """An independent game from here, with the same cards to come."""
        return game_from(self.rules, self._games, self._past)

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self.copy()

    def __repr__(self) -> str:
        status = f"winner={self.winner}" if self.over else f"seat {self.turn} to {self.phase}"
        return f"<Game scores={self.scores} {status}>"


def game_from(rules: Rules, games: Games, past: Sequence[bytes] = ()) -> Game:
    """A game that goes on from a copy of a kernel record, given as an array of one."""
    game = Game.__new__(Game)
    game._rules, game._games, game._past = rules, games.copy(), list(past)
    return game


def deals_of(game: Game) -> Games:
    """Copies of the kernel's record at the end of each deal, and last as it stands."""
    return np.frombuffer(bytearray().join([*game._past, game._games.tobytes()]), GAME)


def position_of(game: Game) -> Games:
    """A copy of the kernel's record as it stands, as an array of one."""
    return game._games.copy()
