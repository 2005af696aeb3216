"""What both seats know of a two-player play, put as the rank game needs it."""

import dataclasses
from typing import NamedTuple

from cribbage_agents.engine.evaluator import Position
from cribbage_agents.rank_game.hands import DEALER, PONE
from cribbage_agents.rank_game.start import Start, plays_of
from cribbage_env.kernel.cards import RANKS, SUITS, of_rank, of_suit, rank_of
from cribbage_env.kernel.state import HIS_HEELS, TASKS, WHOLE_GAME, Record, is_play_alone
from cribbage_env.rules import Rules
from cribbage_env.view import read_log


class PublicState(NamedTuple):
    """Each pair is the pone's and then the dealer's."""

    start: Start
    task: str
    dealt_at: tuple[int, int] | None
    """The scores at which the seats discarded, or None if they had no choice."""
    flush_evidence: tuple[int, int]
    """How many times as likely the suits that it has shown are with a flush as without."""

    def after(self, cards: int) -> "PublicState":
        """As it was after so many cards, if nobody looked at their suits."""
        start = dataclasses.replace(self.start, plays=self.start.plays[:cards])
        return self._replace(start=start, flush_evidence=(1, 1))


def role_of(g: Record, seat: int) -> int:
    return DEALER if seat == g["dealer"] else PONE


def _scores_before(g: Record, with_heels: bool) -> tuple[int, int]:
    """The scores without what the log says was pegged in this deal."""
    dealer = int(g["dealer"])
    scores = g["scores"].tolist()
    for kind, seat, _, points in read_log(g):
        if kind != HIS_HEELS or not with_heels:
            scores[seat] -= points
    return max(scores[1 - dealer], 0), max(scores[dealer], 0)


def _flush_evidence(position: Position, seat: int) -> int:
    g = position.game[0]
    shown = int(g["kept"][seat] & g["played"]) & ~position.suitless
    if not any(shown & ~of_suit(suit) == 0 for suit in range(SUITS)):
        return 0
    return int(SUITS ** max(shown.bit_count() - 1, 0))


def public_state(position: Position, rules: Rules) -> PublicState:
    """Only a whole game is played for the board."""
    g = position.game[0]
    dealer = int(g["dealer"])
    on_the_board = g["task"] == WHOLE_GAME
    starter_counts = position.knows_starter and not is_play_alone(g) and not g["left_out"]
    start = Start(
        rules=rules,
        ranks=tuple(rank for rank in range(RANKS) if not g["left_out"] & of_rank(rank)),
        scores=_scores_before(g, with_heels=True) if on_the_board else None,
        starter=rank_of(int(g["starter"])) if starter_counts else None,
        plays=plays_of(g),
    )
    chose_discards = not g["blind_discards"] and not g["left_out"]
    return PublicState(
        start=start,
        task=TASKS[g["task"]],
        dealt_at=_scores_before(g, with_heels=False) if chose_discards else None,
        flush_evidence=(_flush_evidence(position, 1 - dealer), _flush_evidence(position, dealer)),
    )
