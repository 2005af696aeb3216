"""One deal of a game, by itself."""

import json

from cribbage_env import records
from cribbage_env.game import Game


def deal_before(game: Game, at: int) -> Game:
    """A game that starts with the deal of this event, and stands just before it."""
    events = game.events
    opening, *earlier = (event for event in events[:at] if event.deal == events[at].deal)
    line = records.game_line(game, [""] * game.rules.players)
    cards = json.loads(line)["deals"][opening.deal]
    deal = Game(
        game.rules,
        seed=0,
        dealer=opening.seat,
        scores=opening.scores,
        hands=cards["hands"],
        crib_card=cards.get("crib_card"),
        starter=cards["starter"],
    )
    for event in earlier:
        if event.kind in ("discard", "play"):
            deal.move(event.cards)
    return deal
