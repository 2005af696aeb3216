"""A slow, plain second copy of the rules, which shares no code with the kernel."""

from itertools import combinations

RANKS = "A23456789TJQK"
DECK = [rank + suit for rank in RANKS for suit in "CDHS"]


def rank(card):
    return RANKS.index(card[0]) + 1


def total(cards):
    return sum(min(rank(card), 10) for card in cards)


def rises(cards):
    return [rank(card) for card in cards] == list(
        range(rank(cards[0]), rank(cards[0]) + len(cards))
    )


def is_run(cards):
    return rises(sorted(cards, key=rank))


def show(hand, starter, crib, flushes=True):
    cards = [*hand, starter]
    points = sum(2 for n in range(2, 6) for some in combinations(cards, n) if total(some) == 15)
    points += sum(2 for a, b in combinations(cards, 2) if rank(a) == rank(b))
    for length in (5, 4, 3):
        if runs := sum(is_run(some) for some in combinations(cards, length)):
            points += runs * length
            break
    if flushes and len({card[1] for card in cards}) == 1:
        points += 5
    elif flushes and not crib and len({card[1] for card in hand}) == 1:
        points += 4
    return points + ("J" + starter[1] in hand)


def peg(pile, ordered=False):
    points = 2 if total(pile) in (15, 31) else 0
    for length, worth in ((4, 12), (3, 6), (2, 2)):
        if len(pile) >= length and len({rank(card) for card in pile[-length:]}) == 1:
            points += worth
            break
    for length in range(len(pile), 2, -1):
        top = pile[-length:]
        if (rises(top) or rises(top[::-1])) if ordered else is_run(top):
            return points + length
    return points


class Won(Exception):
    pass


class Deal:
    """One deal. `choose(seat, legal, scores)` makes each move, and each claim under muggins."""

    def __init__(self, rules, dealer, scores, choose):
        self.rules, self.dealer, self.scores, self.choose = rules, dealer, list(scores), choose
        self.order = [(dealer + 1 + i) % rules.players for i in range(rules.players)]
        self.winner = None
        self.gos = []

    def score(self, seat, points):
        side = seat % len(self.scores)
        self.scores[side] = min(self.scores[side] + points, self.rules.target)
        if self.scores[side] == self.rules.target:
            self.winner = side
            raise Won

    def skunk(self):
        if self.winner is None:
            return 0
        behind = self.rules.target - sorted(self.scores)[-2]
        return 2 if behind > 60 else 1 if behind > 30 else 0

    def run(self, hands, crib_card, starter):
        kept, crib = [list(hand) for hand in hands], [crib_card] if crib_card else []
        try:
            for seat in self.order:
                legal = list(combinations(kept[seat], len(kept[seat]) - 4))
                for card in self.choose(seat, legal, self.scores):
                    kept[seat].remove(card)
                    crib.append(card)
            if starter[0] == "J":
                black = 1 if starter[1] in "CS" else 0
                self.score(self.dealer, {"any": 2, "black": black, "none": 0}[self.rules.heels])
            self.the_play([list(hand) for hand in kept])
            for seat in self.order:
                self.count(seat, show(kept[seat], starter, False, self.rules.flushes))
            self.count(self.dealer, show(crib, starter, True, self.rules.flushes))
        except Won:
            pass

    def count(self, seat, worth):
        claimed = worth
        if self.rules.muggins:
            claimed = int(self.choose(seat, [(str(n),) for n in range(30)], self.scores)[0])
        self.score(seat, min(claimed, worth))
        self.score((seat + 1) % self.rules.players, max(worth - claimed, 0))
        if self.rules.overclaim_penalty:
            self.score((seat + 1) % self.rules.players, max(claimed - worth, 0))

    def the_play(self, hands):
        seat, rules = self.order[0], self.rules
        while any(hands):
            pile, said_go, last = [], set(), None
            while total(pile) < 31 and any(h and s not in said_go for s, h in enumerate(hands)):
                legal = [(card,) for card in hands[seat] if total([*pile, card]) <= 31]
                if legal:
                    (card,) = self.choose(seat, legal, self.scores)
                    hands[seat].remove(card)
                    pile.append(card)
                    last = seat
                    self.score(seat, peg(pile, rules.ordered_runs))
                elif hands[seat] and seat not in said_go:
                    said_go.add(seat)
                    self.gos.append(seat)
                    if rules.go_on_call and len(said_go) == 1:
                        self.score(last, 1)
                seat = (seat + 1) % rules.players
            short = total(pile) < 31
            if short and (not rules.go_on_call if said_go else rules.last_card):
                self.score(last, 1)
            seat = last if short and rules.go_scorer_leads else (last + 1) % rules.players
