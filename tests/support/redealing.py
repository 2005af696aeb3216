import reference


def redeal(rng, rules, cards, moves, view):
    """The same deal as the seat saw it, with every card that it has not seen shuffled."""
    seen = {*cards["hands"][view.seat], *(card for _, card in view.plays), view.starter}
    hidden = [card for card in reference.DECK if card not in seen]
    swap = dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))
    hands = [[swap.get(card, card) for card in hand] for hand in cards["hands"]]
    others = {key: swap.get(cards[key], cards[key]) for key in ("crib_card", "starter")}
    return {"hands": hands, **others}, [[swap.get(card, card) for card in move] for move in moves]
