"""`greedy` as a Python bot: python evaluate.py examples/greedy_bot.py:Greedy expert"""

import cribbage_env as ce

RANKS = "A23456789TJQK"
DECK = [rank + suit for rank in RANKS for suit in "CDHS"]


class Greedy:
    def discard(self, view: ce.View) -> tuple[str, ...]:
        def show(thrown: tuple[str, ...]) -> int:
            kept = [card for card in view.hand if card not in thrown]
            starters = [card for card in DECK if card not in view.hand]
            return sum(ce.score_hand(kept, card, rules=view.rules).total for card in starters)

        return max(view.legal, key=show)

    def play(self, view: ce.View) -> tuple[str, ...]:
        def points_then_rank(move: tuple[str, ...]) -> tuple[int, int]:
            return ce.score_play(view.pile + move, rules=view.rules).total, RANKS.index(move[0][0])

        return max(view.legal, key=points_then_rank)

    def claim(self, view: ce.View) -> int:
        return ce.score_hand(view.showing, view.starter, view.showing_crib, rules=view.rules).total
