"""Where a rank game starts: its deck, the scores, and the cards that are already face up."""

import dataclasses
from typing import Any, NamedTuple

from cribbage_agents.rank_game.hands import DEALER, PONE
from cribbage_env import position
from cribbage_env.errors import whole_number
from cribbage_env.kernel.cards import DECK, KEPT, NO_CARD, RANKS, SUITS, of_rank, rank_of
from cribbage_env.kernel.state import NO_HEELS, PLAYED, SAID_GO, TASKS, Games, Record
from cribbage_env.position import WHOLE_DECK
from cribbage_env.rules import Rules

MOST_PEGGED = 34  # More than one of two players can peg in a deal.
_NEVER = 1000


class Play(NamedTuple):
    rank: int
    gos: int  # A bit for the pone and one for the dealer, if it said go after this card.


@dataclasses.dataclass(frozen=True)
class Start:
    rules: Rules
    ranks: tuple[int, ...] = WHOLE_DECK
    scores: tuple[int, int] | None = None
    """The pone's and the dealer's as the play began. Without them, nobody can peg out."""
    starter: int | None = None
    """Its rank, if the players have seen it."""
    plays: tuple[Play, ...] = ()

    @property
    def needs(self) -> tuple[int, int]:
        """The points that put the pone out, and the dealer."""
        if self.scores is None:
            return _NEVER, _NEVER
        return self.rules.target - self.scores[PONE], self.rules.target - self.scores[DEALER]

    def blank(self, task: str = "game") -> Games:
        """A game at these scores that has not been dealt. Seat 0 is the pone."""
        games = position.blank(self.rules, dealer=DEALER, scores=self.scores)
        games["task"] = TASKS.index(task)
        games["left_out"] = DECK - sum(map(of_rank, self.ranks))
        games["starter"] = NO_CARD if self.starter is None else SUITS * self.starter
        if self.scores is None:
            games["target"] = max(self.rules.target, position.OUT_OF_REACH)
        else:
            games["heels"] = NO_HEELS  # The scores already have them.
        return games

    def includes(self, other: "Start") -> bool:
        """Whether another game has all that this one sets: scores, a starter and first plays."""
        same_scores = self.scores is None or self.needs == other.needs
        same_starter = self.starter in (None, other.starter)
        same_opening = self.plays == other.plays[: len(self.plays)]
        return same_scores and same_starter and same_opening

    def header(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> "Start":
        rules = Rules(**header["rules"])
        ranks = tuple(sorted({_rank(rank) for rank in header["ranks"]}))
        scores, starter, plays = (header.get(name) for name in ("scores", "starter", "plays"))
        if rules.players != 2 or len(ranks) < 2 or len(plays or ()) > 2 * KEPT - 2:
            raise ValueError("it is not for the rank game")
        if scores is not None:
            pone, dealer = (whole_number("a score", n, 0, rules.target - 1) for n in scores)
            scores = pone, dealer
        return cls(
            rules=rules,
            ranks=ranks,
            scores=scores,
            starter=None if starter is None else _rank(starter),
            plays=tuple(Play(_rank(rank), whole_number("gos", n, 0, 3)) for rank, n in plays or ()),
        )


def _rank(rank: int) -> int:
    return whole_number("a rank", rank, 0, RANKS - 1)


def plays_of(g: Record) -> tuple[Play, ...]:
    """The play so far in a two-player game."""
    plays: list[Play] = []
    for event in range(g["logged"]):
        if g["log_kind"][event] == PLAYED:
            plays.append(Play(rank_of(int(g["log_card"][event])), 0))
        elif g["log_kind"][event] == SAID_GO:
            role = int(g["log_seat"][event] == g["dealer"])
            plays[-1] = plays[-1]._replace(gos=plays[-1].gos | 1 << role)
    return tuple(plays)
