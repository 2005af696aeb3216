"""Starting games and dealing. Deal k's cards depend on the seed, the game's number and k alone."""

from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import CARDS, DECK, KEPT, NO_CARD, only
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import EMPTY_PILE
from cribbage_env.kernel.rng import below, derive, uniform
from cribbage_env.kernel.state import (
    DISCARD,
    MAX_LAID,
    MAX_PLAYERS,
    NOBODY,
    Array,
    Games,
    Record,
    after,
    hand_size,
)
from cribbage_env.kernel.turns import discard

# A game's streams of random numbers. Those from 0 up are its deals.
_FIRST_DEALER, _NOISE, _START_SCORES = -2, -3, -4
_BESIDE_THE_PLAY = 5  # The cards of the crib, and the starter.


@inlined
def top_up(cards: int, wanted: int, taken: int, word: int) -> tuple[int, int, int]:
    """Draw cards that are not yet taken, until the set has as many as wanted."""
    while size(cards) < wanted:
        word = derive(word, 0)
        card = only(below(word, CARDS)) & ~taken
        cards |= card
        taken |= card
    return cards, taken, word


@compiled
def deal(g: Record) -> None:
    """Deal whatever has not been set already, and start the discards."""
    word = derive(g["key"], g["deal"])
    taken = g["crib"] | (0 if g["starter"] == NO_CARD else only(g["starter"]))
    for seat in range(g["players"]):
        taken |= g["hand"][seat]
    if g["left_out"]:  # The kept cards come first, or the discards could use up a small deck.
        for seat in range(g["players"]):
            g["hand"][seat], _, word = top_up(g["hand"][seat], KEPT, taken | g["left_out"], word)
            taken |= g["hand"][seat]
        # The discards and the starter would tell a seat which of a small deck's cards are not held.
        if size(g["left_out"]) >= _BESIDE_THE_PLAY:
            taken |= DECK & ~g["left_out"]
    for seat in range(g["players"]):
        # With blind discards, a seat keeps the first four cards that reach it.
        first, taken, word = top_up(g["hand"][seat], KEPT, taken, word)
        g["hand"][seat], taken, word = top_up(first, hand_size(g), taken, word)
        g["kept"][seat] = first if g["blind_discards"] else 0
    if g["players"] == 3:
        g["crib"], taken, word = top_up(g["crib"], 1, taken, word)
    if g["starter"] == NO_CARD:
        starter, taken, word = top_up(0, 1, taken, word)
        g["starter"] = lowest(starter)
    g["phase"] = DISCARD
    g["turn"] = after(g, g["dealer"], 1)
    while g["blind_discards"] and g["phase"] == DISCARD:
        discard(g, g["hand"][g["turn"]] & ~g["kept"][g["turn"]])


@compiled
def start(g: Record, seed: int, number: int) -> None:
    """Start a game from a blank record, which may have a set dealer, scores and cards."""
    g["key"] = derive(derive(seed, 0), number)
    if g["dealer"] == NOBODY:
        g["dealer"] = below(derive(g["key"], _FIRST_DEALER), g["players"])
    g["noise"] = derive(g["key"], _NOISE)
    deal(g)


@compiled
def draw_start_scores(g: Record, choices: Array) -> None:
    """Give a game that has just started the scores of a random row, if there are any rows.

    If they have only one column, each side draws a row of its own.
    """
    if len(choices) == 0:
        return
    stream = derive(g["key"], _START_SCORES)
    each_side_draws = choices.shape[1] == 1
    for side in range(g["sides"]):
        word = derive(stream, side if each_side_draws else 0)
        row = int(uniform(word) * len(choices))
        score = choices[row, 0 if each_side_draws else side]
        g["scores"][side] = g["first_scores"][side] = g["rewarded"][side] = score


@compiled
def gather(g: Record) -> None:
    """Take in the cards of a finished deal, and pass the deal on."""
    for seat in range(MAX_PLAYERS):
        g["hand"][seat] = g["kept"][seat] = g["discards"][seat] = 0
    for place in range(MAX_LAID):
        g["laid"][place] = g["laid_by"][place] = 0
    g["crib"] = g["played"] = 0
    g["pile"] = EMPTY_PILE
    g["starter"] = NO_CARD
    g["logged"] = g["claims"] = 0
    g["deal"] += 1
    g["dealer"] = after(g, g["dealer"], 1)


@inlined
def next_deal(g: Record) -> None:
    gather(g)
    deal(g)


@inlined
def next_deal_like(g: Record, twin: Record) -> None:
    """`next_deal`, sooner: the twin has this game's key, and has just been dealt that deal."""
    gather(g)
    for seat in range(MAX_PLAYERS):
        g["hand"][seat] = twin["hand"][seat]
    g["crib"], g["starter"], g["phase"], g["turn"] = (
        twin["crib"],
        twin["starter"],
        DISCARD,
        twin["turn"],
    )


@compiled
def start_all(games: Games, seed: int, first_number: int) -> None:
    for i in range(len(games)):
        start(games[i], seed, first_number + i)
