"""A stateful bot: python evaluate.py examples/adaptive_bot.py:Adaptive greedy --games 2000

It learns two habits of its opponent: which ranks it keeps, and how often it pairs a lead when it
can. It plays each card for its points, less what it expects the reply to score. Two players only.
"""

import collections
import functools

import cribbage_env as ce

RANKS = "A23456789TJQK"


@functools.cache
def pegs(ranks: str) -> int | None:
    """What the last of these ranks scores, or None if it would pass 31."""
    if sum(min(RANKS.index(rank) + 1, 10) for rank in ranks) > 31:
        return None
    return ce.score_play(list(ranks)).total


class Adaptive:
    stateful = True

    def __init__(self) -> None:
        self.kept = collections.Counter(RANKS)  # One of each, until it knows better.
        self.paired, self.could_pair = 1, 2
        self.plays: list[ce.Event] = []  # In this deal.

    def start_game(self, seat: int, rules: ce.Rules) -> None:
        self.seat = seat

    def observe(self, event: ce.Event) -> None:
        if event.kind == "deal":
            self.plays = []
        elif event.kind == "play":
            self.plays.append(event)
        elif event.kind == "hand" and event.seat != self.seat:
            # The show tells what it held, and so whether it could have paired our lead.
            ranks = [card[0] for card in event.cards]
            self.kept.update(ranks)
            lead, reply = (play.cards[0][0] for play in self.plays[:2])
            if self.plays[0].seat == self.seat and lead in ranks:
                self.could_pair += 1
                self.paired += reply == lead

    def discard(self, view: ce.View) -> tuple[str, ...]:
        def shows(thrown: tuple[str, ...]) -> int:
            return ce.score_hand([card for card in view.hand if card not in thrown]).total

        return max(view.legal, key=shows)

    def play(self, view: ce.View) -> tuple[str, ...]:
        held = 4 - sum(seat != view.seat and card != "go" for seat, card in view.plays)
        seen = [card[0] for card in (*view.hand, *view.discards, view.starter)]
        seen += [card[0] for _, card in view.plays if card != "go"]

        def reply_points(pile: str, rank: str) -> float:
            if seen.count(rank) == 4:
                return 0
            holds = held * self.kept[rank] / self.kept.total() * (4 - seen.count(rank)) / 4
            takes = self.paired / self.could_pair if rank == pile[-1] else 1
            return min(holds, 1) * takes * (pegs(pile + rank) or 0)

        def worth(move: tuple[str, ...]) -> float:
            pile = "".join(card[0] for card in view.pile + move)
            return (pegs(pile) or 0) - sum(reply_points(pile, rank) for rank in RANKS)

        return max(view.legal, key=worth)
