"""The rank game on a cut-down deck, by brute force over the plain reference rules."""

import contextlib
import math
from collections import Counter, defaultdict
from itertools import combinations_with_replacement

import numpy as np
from scipy import optimize, sparse

import reference


class Undecided(Exception):
    pass


def suited(ranks):
    return [rank + suit for rank, suit in zip(ranks, "CDHS", strict=True)]


def plays_out(rules, hands, script=(), scores=(0, 0)):
    """Every way to play two hands: each seat's (what it knew, rank) in order, and the deal."""
    told, choices, waiting = [], ([], []), list(script)

    def choose(seat, legal, scores):
        if not waiting:
            raise Undecided({card[0] for (card,) in legal})
        rank = waiting.pop(0)
        told.append((seat, len(deal.gos)))
        choices[seat].append(((hands[seat], tuple(told)), rank))
        told.append(rank)
        return next(move for move in legal if move[0][0] == rank)

    deal = reference.Deal(rules, 1, scores, choose)
    try:
        with contextlib.suppress(reference.Won):
            deal.the_play([suited(hand) for hand in hands])
    except Undecided as undecided:
        for rank in sorted(undecided.args[0]):
            yield from plays_out(rules, hands, (*script, rank), scores)
    else:
        yield *map(tuple, choices), deal


def net_pegging(deal, hands):
    return deal.scores[1] - deal.scores[0]


def endings(rules, ranks, scores=(0, 0), payoff=net_pegging, starter=""):
    """(chance of the deal, the pone's choices, the dealer's, the dealer's payoff)."""
    hands = list(combinations_with_replacement(ranks.split(), 4))
    deck = Counter(4 * ranks.split()) - Counter(starter)
    found = []
    for pone in hands:
        for dealer in hands:
            a, b = Counter(pone), Counter(dealer)
            ways = math.prod(
                math.comb(deck[r], a[r]) * math.comb((deck - a)[r], b[r]) for r in deck
            )
            chance = ways / math.comb(deck.total(), 4) / math.comb(deck.total() - 4, 4)
            for *choices, deal in plays_out(rules, (pone, dealer), (), scores) if ways else ():
                found.append((chance, *choices, payoff(deal, (pone, dealer))))
    return found


def best_response(found, seat, chance_of):
    """The payoff when `seat` answers a seat that makes each choice with `chance_of` it."""
    sign, earned, after = 2 * seat - 1, defaultdict(float), defaultdict(lambda: defaultdict(set))
    for chance, *choices, payoff in found:
        own = choices[seat]
        earned[own] += sign * payoff * chance * math.prod(map(chance_of, choices[1 - seat]))
        for n, (known, _) in enumerate(own):
            after[own[:n]][known].add(own[: n + 1])

    def worth(made):
        return earned[made] + sum(max(map(worth, ways)) for ways in after[made].values())

    return sign * worth(())


def linear_program(found):
    """The value of the game, in Koller, Megiddo and von Stengel's sequence form."""
    numbers, flows = [], []
    for seat in (0, 1):
        made = {end[1 + seat][:n] for end in found for n in range(5)}
        number = {choices: i for i, choices in enumerate(sorted(made, key=len))}
        rows, cells = {None: 0}, {(0, 0): 1}
        for choices in filter(None, number):
            row = rows.setdefault(choices[-1][0], len(rows))
            cells[row, number[choices]], cells[row, number[choices[:-1]]] = 1, -1
        numbers.append(number)
        flows.append(sparse.coo_array((list(cells.values()), tuple(zip(*cells, strict=True)))))
    places = [[numbers[seat][end[1 + seat]] for end in found] for seat in (0, 1)]
    payoffs = sparse.coo_array(([end[0] * end[3] for end in found], tuple(places)))
    (pone_rows, _), (dealer_rows, dealer_columns) = flows[0].shape, flows[1].shape
    # The dealer's plan, then a floor on what the pone can hold it to wherever the pone chooses.
    solved = optimize.linprog(
        -np.eye(1, dealer_columns + pone_rows, dealer_columns)[0],
        A_ub=sparse.hstack([-payoffs, flows[0].T]),
        b_ub=np.zeros(payoffs.shape[0]),
        A_eq=sparse.hstack([flows[1], sparse.coo_array((dealer_rows, pone_rows))]),
        b_eq=np.eye(1, dealer_rows)[0],
        bounds=[(0, None)] * dealer_columns + [(None, None)] * pone_rows,
    )
    return -solved.fun
