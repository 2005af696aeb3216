"""What the seat in turn has seen of a position, and what follows for its own hand."""

import numpy as np

from cribbage_agents.engine.evaluator import Position
from cribbage_env.kernel.cards import CARDS, JACK, SUITS, of_rank, only, rank_of
from cribbage_env.kernel.show import MAX_SHOW, RANK_POINTS, rank_index, show_points
from cribbage_env.kernel.state import PLAY, Array, starter_is_up


def own_discards(position: Position) -> int:
    g = position.game[0]
    return int(g["discards"][g["turn"]]) if position.knows_discards else 0


def starter_card(position: Position) -> int:
    """As a set, which is empty if the seat has not seen it."""
    g = position.game[0]
    return only(int(g["starter"])) if position.knows_starter and starter_is_up(g) else 0


def seen_cards(position: Position) -> int:
    g = position.game[0]
    return int(g["hand"][g["turn"]] | g["played"]) | own_discards(position) | starter_card(position)


def other_holders(position: Position) -> list[int]:
    """The other seats that have cards to play."""
    g = position.game[0]
    if g["phase"] != PLAY:
        return []
    return [seat for seat in range(g["players"]) if seat != g["turn"] and g["hand"][seat]]


def show_chances(position: Position, kept: int) -> Array:
    """By points: the chance that four of the dealt cards show so many, over every starter."""
    flushes = bool(position.game[0]["flushes"])
    seen = seen_cards(position)
    chances = np.zeros(MAX_SHOW + 1)
    for starter in range(CARDS):
        if seen & only(starter):
            continue
        if not kept & position.suitless:
            chances[show_points(kept, starter, False, flushes)] += 1
            continue
        points = RANK_POINTS[rank_index(kept), rank_of(starter)]
        jacks = 0 if rank_of(starter) == JACK else (kept & of_rank(JACK)).bit_count()
        chances[points] += 1 - jacks / SUITS
        if jacks:
            chances[points + 1] += jacks / SUITS
    return chances / chances.sum()
